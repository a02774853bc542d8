/// @file
/// `Future`, through which the host gets the answer to an ask.
#pragma once

#include <atomic>
#include <coroutine>
#include <memory>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/error.hpp>
#include <ringlet/packed.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace ringlet {

namespace detail {

/// Reads the result of an ask that has ended as an `R`, or throws the ask's error.
template <class R>
struct Answers {
  static R read(Ask& ask) {
    return filled_by<R>([&](std::span<std::byte> value) { read_answers(ask, value); });
  }
};
template <>
struct Answers<void> {
  static void read(Ask& ask) { read_answers(ask, {}); }
};
template <class R>
struct Answers<Packed<R>> {
  static Packed<R> read(Ask& ask) { return Packed<R>{take_answer(ask)}; }
};
template <class R>
struct Answers<std::vector<R>> {
  static std::vector<R> read(Ask& ask) {
    std::vector<R> values(answer_count(ask));
    if constexpr (std::is_same_v<R, bool>) {
      std::vector<unsigned char> bytes = Answers<std::vector<unsigned char>>::read(ask);
      values.assign(bytes.begin(), bytes.end());
    } else {
      read_answers(ask, std::as_writable_bytes(std::span{values}));
    }
    return values;
  }
};

/// The awaiter of a Future. It shares the ask with the callback that resumes the coroutine, so that
/// a suspended coroutine may be destroyed; the callback then resumes nothing.
template <class R>
class Awaiter {
 public:
  explicit Awaiter(AskHandle ask) : shared_(std::make_shared<Shared>()) {
    shared_->ask = std::move(ask);
  }
  Awaiter(Awaiter&&) noexcept = default;
  ~Awaiter() {
    if (shared_) shared_->wanted = false;
  }

  bool await_ready() { return wait_for(*shared_->ask, Duration::zero()); }
  void await_suspend(std::coroutine_handle<> waiting) {
    when_ended(*shared_->ask, Task<>::of([shared = shared_, waiting] {
      if (shared->wanted) waiting.resume();
    }));
  }
  R await_resume() { return Answers<R>::read(*shared_->ask); }

 private:
  struct Shared {
    AskHandle ask;
    std::atomic<bool> wanted = true;
  };

  std::shared_ptr<Shared> shared_;
};

/// Lets the library reach the ask inside a Future.
struct FutureAccess {
  template <class Future>
  static Ask& ask_of(Future& future) {
    return future.ask();
  }
  template <class Future>
  static AskHandle take_ask(Future& future) {
    return std::move(future.ask_);
  }
};

}  // namespace detail

/// The outcome of an ask: an answer or an error, which may not have come yet.
///
/// A future always ends: with the answer, with `Timeout` once the ask's timeout has passed, or with
/// another error. Take the outcome once, with `get`, `then` or `co_await`. The future is then
/// empty, and every call but `valid` throws `InvalidArgument`.
///
/// A future can be moved and not copied. It may be dropped at any time, which does not take the
/// message back, and it may outlive its `System`. See [Sending](docs/sending.md).
///
/// @code
/// ringlet::Future<std::int64_t> total = system.ask(counters[42], Total{});
/// std::cout << total.get() << '\n';
/// @endcode
///
/// @tparam R The type of the answer, or `void` if the ask is only acknowledged.
/// @threads One thread may use it at a time.
template <class R>
class Future {
 public:
  /// Makes an empty future.
  Future() = default;

  /// Returns whether the future has an outcome to take, now or later, and so is not empty.
  bool valid() const noexcept { return ask_ != nullptr; }

  /// Returns whether the future has ended, so that `get` would not wait.
  bool ready() const { return wait_for(Duration::zero()); }

  /// Waits for the future to end, without taking its outcome.
  ///
  /// @param timeout The longest time to wait.
  /// @return Whether the future has ended, with an answer or with an error.
  bool wait_for(Duration timeout) const { return detail::wait_for(ask(), timeout); }

  /// Waits for the future to end, and returns the answer. The future is then empty, even if it
  /// throws.
  ///
  /// If a service was asked and its handler threw, that exception is thrown here.
  ///
  /// @throws Timeout if the ask's timeout passed first. The message may still be handled.
  /// @throws Undeliverable if the message became a dead letter. For MessagePack that could not be
  ///   read, it is a `MalformedMessage`.
  /// @throws ActorFailed if the handler failed, or its promise was refused.
  /// @throws Closed if the system shut down before the answer came.
  /// @throws DeviceFault if the backend has failed.
  R get() {
    wait_for(forever);
    const detail::AskHandle ended = std::move(ask_);
    return detail::Answers<R>::read(*ended);
  }

  /// Waits for a limited time, and then returns or throws as `get()` does.
  ///
  /// @param timeout The longest time to wait. It does not change the ask's own timeout.
  /// @throws Timeout if the future has not ended in that time. It then stays valid, unlike one
  ///   whose ask timed out.
  R get(Duration timeout) {
    if (!wait_for(timeout)) throw Timeout{"the answer did not come within the time given to get"};
    return get();
  }

  /// Waits for a bulk ask to end, and copies its answers into your array, with no allocation. The
  /// future is then empty, even if it throws what `get()` would.
  ///
  /// @code
  /// std::array<std::int64_t, 3> totals;
  /// system.ask_many(counters.slice(0, 3), Total{}).get_into(totals);
  /// @endcode
  ///
  /// @param answers A span, a vector or another contiguous range, with one element for each message
  ///   that was asked. After an error, its elements are unspecified.
  /// @throws InvalidArgument if `answers` has another length. The future then stays valid.
  template <class Range>
  void get_into(Range&& answers) {
    const std::span to{answers};
    static_assert(std::is_same_v<R, std::vector<typename decltype(to)::element_type>>,
                  "get_into takes a writable range whose elements have exactly the type of an "
                  "ask_many's answers");
    detail::check_answer_count(ask(), to.size());
    wait_for(forever);
    const detail::AskHandle ended = std::move(ask_);
    detail::read_answers(*ended, std::as_writable_bytes(to));
  }

  /// Has a callback called with this future once it has ended, and leaves this object empty.
  ///
  /// The callback may send, ask and wait, but later callbacks wait for it. What it throws is
  /// logged.
  ///
  /// @code
  /// system.ask(counters[42], Total{}).then([](ringlet::Future<std::int64_t> total) {
  ///   std::cout << total.get() << '\n';
  /// });
  /// @endcode
  ///
  /// @param callback A callable that takes the `Future<R>`, and calls `get` on it.
  /// @threads The callback runs on the system's one callback thread, or on the calling thread if
  ///   the system has already shut down.
  template <class F>
  void then(F callback) && {
    static_assert(std::is_invocable_v<F&, Future>,
                  "the callback takes the Future<R>, and calls get() on it");
    detail::Ask& pending = ask();
    detail::when_ended(pending, detail::Task<>::of([future = std::move(*this),
                                                    callback = std::move(callback)]() mutable {
                         callback(std::move(future));
                       }));
  }

  /// Lets a coroutine await the future, which gives or throws what `get` would.
  ///
  /// @threads A coroutine that has to wait resumes on the thread where `then` would call back. Use
  ///   a `Sender` in it to keep its messages in order.
  detail::Awaiter<R> operator co_await() {
    ask();
    return detail::Awaiter<R>{std::move(ask_)};
  }

 private:
  friend struct detail::Access;
  friend struct detail::FutureAccess;
  explicit Future(detail::AskHandle ask) : ask_(std::move(ask)) {}

  detail::Ask& ask() const {
    if (!ask_) throw InvalidArgument{"this future is empty: its outcome was already taken"};
    return *ask_;
  }

  detail::AskHandle ask_;
};

}  // namespace ringlet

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
  static Packed<R> read(Ask& ask) { return Packed<R>{take_packed_answer(ask)}; }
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

/// It shares the ask with the callback, so that a suspended coroutine may be destroyed.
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

struct FutureAccess {
  template <class Future>
  static Ask& ask_of(Future& future) {
    return future.ask();
  }
};

}  // namespace detail

/// The outcome of an ask. It always ends: with the answer, with Timeout once the ask's timeout has
/// passed, or with another Error. One thread uses it at a time. It may be dropped at any point, and
/// may outlive its System.
template <class R>
class Future {
 public:
  Future() = default;

  /// False once the outcome has been taken, by `get`, `then` or `co_await`.
  bool valid() const noexcept { return ask_ != nullptr; }

  /// Whether it has ended, so that `get` would not wait.
  bool ready() const { return wait_for(Duration::zero()); }

  /// Whether it ended within the timeout.
  bool wait_for(Duration timeout) const { return detail::wait_for(ask(), timeout); }

  /// Waits for the end, and returns the answer or throws.
  R get() {
    wait_for(forever);
    const detail::AskHandle ended = std::move(ask_);
    return detail::Answers<R>::read(*ended);
  }

  /// The same, but throws Timeout if it has not ended in time, and then stays valid.
  R get(Duration timeout) {
    if (!wait_for(timeout)) throw Timeout{"the answer did not come within the time given to get"};
    return get();
  }

  /// Calls `callback(Future<R>)` with this future once it has ended. That happens on the system's
  /// one callback thread, or on the calling thread if the system has already shut down.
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

  /// `co_await` gives what `get` would. If it has to wait, it resumes where `then` calls back.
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

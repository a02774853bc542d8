#pragma once

#include <memory>
#include <ringlet/detail/host/signal_calls.hpp>

namespace ringlet {

namespace detail {

struct Input;

u64 offset_of(const Input& input);
void begin_feed(Input& input);
void end_feed(Input& input, std::optional<u64> offset) noexcept;

}  // namespace detail

/// Has the sending calls of System, on a lane of its own. It is the fastest way to send, and keeps
/// its messages in order when it moves between threads. One thread uses it at a time.
class Sender : public detail::Signalling<Sender> {
 public:
  Sender(Sender&&) noexcept = default;
  Sender& operator=(Sender&&) noexcept = default;

  // For a Sender with a name.

  /// Runs `send()`, and then makes `next_offset` the offset. A checkpoint has both or neither.
  template <class Send>
  void feed(std::uint64_t next_offset, Send&& send) {
    detail::Input& fed = input();
    detail::begin_feed(fed);
    try {
      std::forward<Send>(send)();
    } catch (...) {
      detail::end_feed(fed, {});
      throw;
    }
    detail::end_feed(fed, next_offset);
  }

  /// Where its input goes on: zero at first, and as it was at the cut after a restore.
  std::uint64_t offset() const { return detail::offset_of(input()); }

 private:
  friend struct detail::Access;
  friend class detail::Sending<Sender>;

  explicit Sender(std::shared_ptr<detail::LaneFront> lane,
                  std::shared_ptr<detail::Input> input = nullptr)
      : lane_(std::move(lane)), input_(std::move(input)) {}

  detail::Input& input() const {
    if (!input_) throw InvalidArgument{"only a Sender with a name has an offset"};
    return *input_;
  }

  detail::LaneFront& front() const {
    if (!lane_) throw InvalidArgument{"this Sender was moved from"};
    return *lane_;
  }
  detail::Mailbox& mailbox() const;

  std::shared_ptr<detail::LaneFront> lane_;
  std::shared_ptr<detail::Input> input_;
};

/// The one sender on a dedicated actor's own lane. It has Sender's calls without their receiver.
template <class A>
class DirectSender {
 public:
  template <class M>
  void tell(const M& message) {
    sender_.tell(actor_, message);
  }

  template <class M>
  [[nodiscard]] bool try_tell(const M& message) {
    return sender_.try_tell(actor_, message);
  }

  template <detail::Contiguous Messages>
  void tell_many(const Messages& messages) {
    sender_.tell_many(actor_, messages);
  }

  template <class M>
  [[nodiscard]] detail::FutureOf<Ref<A>, M> ask(const M& message,
                                                std::optional<Duration> timeout = {}) {
    return sender_.ask(actor_, message, timeout);
  }

  template <detail::Contiguous Messages>
  [[nodiscard]] Future<detail::RepliesOf<Ref<A>, Messages>> ask_many(
      const Messages& messages, std::optional<Duration> timeout = {}) {
    return sender_.ask_many(actor_, messages, timeout);
  }

 private:
  friend struct detail::Access;
  DirectSender(Sender sender, Ref<A> actor) : sender_(std::move(sender)), actor_(actor) {}

  Sender sender_;
  Ref<A> actor_;
};

}  // namespace ringlet

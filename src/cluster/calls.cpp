#include "cluster/calls.hpp"

#include <fmt/format.h>

namespace ringlet::detail {
namespace {

Fault fault_of(const std::exception& error) {
  if (dynamic_cast<const InvalidArgument*>(&error) != nullptr) return Fault::invalid_argument;
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) return Fault::out_of_memory;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return Fault::out_of_memory;
  if (dynamic_cast<const BackendUnavailable*>(&error) != nullptr) return Fault::unavailable;
  if (dynamic_cast<const CompileError*>(&error) != nullptr) return Fault::compile_error;
  if (dynamic_cast<const Cancelled*>(&error) != nullptr) return Fault::cancelled;
  if (dynamic_cast<const Timeout*>(&error) != nullptr) return Fault::timeout;
  if (dynamic_cast<const Closed*>(&error) != nullptr) return Fault::closed;
  if (dynamic_cast<const CheckpointError*>(&error) != nullptr) return Fault::checkpoint;
  if (dynamic_cast<const ActorFailed*>(&error) != nullptr) return Fault::actor_failed;
  return Fault::device;
}

/// An ActorFailed whose whole text has come from another rank.
struct RelayedFailure : ActorFailed {
  RelayedFailure(const std::string& what, std::int32_t code, std::string_view text)
      : ActorFailed({}, code, text) {
    static_cast<Error&>(*this) = Error{what};
  }
};

[[noreturn]] void throw_fault(Fault fault, Frame& rest, u32 rank) {
  const auto text = rest.get<std::string>();
  // What the leader runs is the whole system's work.
  const std::string named = rank == leader ? text : fmt::format("on rank {}: {}", rank, text);
  switch (fault) {
    case Fault::invalid_argument:
      throw InvalidArgument{named};
    case Fault::out_of_memory:
      throw OutOfMemory{named};
    case Fault::unavailable:
      throw BackendUnavailable{named};
    // The rank goes last, because `CompileError::file` parses the log's lines from their start.
    case Fault::compile_error:
      throw CompileError{rank == leader ? text : fmt::format("{}\n(on rank {})", text, rank)};
    case Fault::cancelled:
      throw Cancelled{named};
    case Fault::timeout:
      throw Timeout{named};
    case Fault::closed:
      throw Closed{named};
    case Fault::checkpoint:
      throw CheckpointError{named};
    case Fault::actor_failed: {
      const auto code = rest.get<std::int32_t>();
      throw RelayedFailure{named, code, rest.get<std::string_view>()};
    }
    default:
      throw DeviceFault{named};
  }
}

std::exception_ptr cluster_has_ended() {
  return std::make_exception_ptr(
      DeviceFault{"cluster::run has returned, and the other ranks are gone"});
}

class EndpointChannel final : public CallChannel {
 public:
  EndpointChannel(Endpoint endpoint, Call call) : endpoint_(std::move(endpoint)), call_(call) {}

  std::function<Frame()> start(const Frame& call) override {
    return [reply = std::make_shared<Caller::Reply>(endpoint_.call(call_, call))] {
      return reply->get();
    };
  }
  void tell(const Frame& call) override { endpoint_.tell(call_, call); }

 private:
  Endpoint endpoint_;
  Call call_;
};

}  // namespace

Frame with_outcome(const Frame& head, const std::function<void(Frame&)>& work) {
  Frame frame = head;
  try {
    frame.put(Fault::none);
    work(frame);
    Exchange::check_size(frame);
  } catch (const std::exception& error) {
    frame = head;
    frame.put(fault_of(error), std::string{error.what()});
    if (const auto* failed = dynamic_cast<const ActorFailed*>(&error))
      frame.put(failed->code(), failed->text());
  }
  return frame;
}

void throw_any_error(Frame& outcome, u32 rank) {
  if (const auto fault = outcome.get<Fault>(); fault != Fault::none)
    throw_fault(fault, outcome, rank);
}

std::function<void()> job_for(Exchange& exchange, u32 rank, const CallHead& head, Frame arguments,
                              std::function<void(Frame&, Frame&)> work) {
  return [&exchange, rank, number = head.number, work = std::move(work),
          in = std::move(arguments)]() mutable {
    Frame reply = with_outcome(Frame::of(number), [&](Frame& out) { work(in, out); });
    if (number != 0) exchange.send(rank, FrameKind::reply, std::move(reply));
  };
}

std::shared_ptr<CallChannel> Endpoint::channel(Call call) const {
  return std::make_shared<EndpointChannel>(*this, call);
}

Frame Caller::Reply::get() {
  Frame frame = frame_.get();
  throw_any_error(frame, rank_);
  return frame;
}

bool Caller::send(u32 rank, CallHead head, const Frame& arguments) {
  Frame frame = Frame::of(head);
  frame.append(arguments);
  return exchange_->send(rank, FrameKind::call, std::move(frame));
}

Caller::Reply Caller::call(u32 rank, CallHead head, const Frame& arguments) {
  std::promise<Frame> promise;
  Reply reply{rank, promise.get_future()};
  const std::lock_guard lock{mutex_};
  head.number = ++calls_;
  if (send(rank, head, arguments)) {
    pending_.emplace(head.number, std::move(promise));
  } else {
    promise.set_exception(cluster_has_ended());
  }
  return reply;
}

void Caller::tell(u32 rank, CallHead head, const Frame& arguments) { send(rank, head, arguments); }

void Caller::take_reply(Frame& frame) {
  const std::lock_guard lock{mutex_};
  auto call = pending_.extract(frame.get<u64>());
  call.mapped().set_value(std::move(frame));
}

Frame news_frame(SystemId system, const NodeNews& news) {
  Frame frame = Frame::of(system, news.node, news.obeyed, news.running, news.stopped, news.failure);
  if (news.report) frame.put(*news.report);
  return frame;
}

void Caller::listen(SystemId system, u32 first, u32 count, LaunchListener& listener) {
  const std::lock_guard lock{listeners_mutex_};
  listeners_[{system, first}] = {count, &listener};
}

void Caller::stop_listening(SystemId system, u32 first) {
  const std::lock_guard lock{listeners_mutex_};
  listeners_.erase({system, first});
}

void Caller::take_news(Frame& frame) {
  const auto system = frame.get<SystemId>();
  NodeNews news{frame.get<u32>(), frame.get<u64>(), frame.get<bool>(), frame.get<bool>()};
  frame.get(news.failure);
  if (!frame.ended()) news.report = frame.get<LeaseReport>();
  const std::lock_guard lock{listeners_mutex_};
  const auto next = listeners_.upper_bound({system, news.node});
  if (next == listeners_.begin()) return;
  if (const auto found = std::prev(next); found->first.first == system)
    found->second.listener->receive(news);
}

void Caller::close() {
  {
    const std::lock_guard lock{mutex_};
    for (auto& [number, promise] : std::exchange(pending_, {}))
      promise.set_exception(cluster_has_ended());
  }
  const std::lock_guard lock{listeners_mutex_};
  for (const auto& [key, listening] : listeners_) {
    for (u32 i = 0; i < listening.count; ++i)
      listening.listener->receive({.node = key.second + i, .stopped = true});
  }
}

}  // namespace ringlet::detail

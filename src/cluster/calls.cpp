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
  return Fault::device;
}

[[noreturn]] void throw_fault(Fault fault, const std::string& text, u32 rank) {
  const std::string named = fmt::format("on rank {}: {}", rank, text);
  switch (fault) {
    case Fault::invalid_argument:
      throw InvalidArgument{named};
    case Fault::out_of_memory:
      throw OutOfMemory{named};
    case Fault::unavailable:
      throw BackendUnavailable{named};
    // The rank goes last, because `CompileError::file` parses the log's lines from their start.
    case Fault::compile_error:
      throw CompileError{fmt::format("{}\n(on rank {})", text, rank)};
    case Fault::cancelled:
      throw Cancelled{named};
    default:
      throw DeviceFault{named};
  }
}

std::exception_ptr cluster_has_ended() {
  return std::make_exception_ptr(
      DeviceFault{"cluster::run has returned, and the other ranks are gone"});
}

}  // namespace

Frame reply_with_error(u64 number) {
  try {
    throw;
  } catch (const std::exception& error) {
    return Frame::of(number, fault_of(error), std::string{error.what()});
  }
}

Frame Caller::Reply::get() {
  Frame frame = frame_.get();
  if (const auto fault = frame.get<Fault>(); fault != Fault::none)
    throw_fault(fault, frame.get<std::string>(), rank_);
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

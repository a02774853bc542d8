#include "cluster/calls.hpp"

#include <fmt/format.h>

namespace ringlet::detail {
namespace {

using Texts = std::vector<std::string>;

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
    // Its first line is read for the file.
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

bool Caller::send(u32 rank, CallHead head, Frame arguments) {
  Frame frame = Frame::of(head);
  frame.append(arguments.bytes());
  return exchange_->send(rank, FrameKind::call, std::move(frame));
}

Caller::Reply Caller::call(u32 rank, CallHead head, Frame arguments) {
  std::promise<Frame> promise;
  Reply reply{rank, promise.get_future()};
  const std::lock_guard lock{mutex_};
  head.number = ++calls_;
  if (send(rank, head, std::move(arguments))) {
    pending_.emplace(head.number, std::move(promise));
  } else {
    promise.set_exception(cluster_has_ended());
  }
  return reply;
}

void Caller::tell(u32 rank, CallHead head, Frame arguments) {
  send(rank, head, std::move(arguments));
}

void Caller::take_reply(Frame& frame) {
  const std::lock_guard lock{mutex_};
  auto call = pending_.extract(frame.get<u64>());
  call.mapped().set_value(std::move(frame));
}

void Caller::close() {
  const std::lock_guard lock{mutex_};
  for (auto& [number, promise] : std::exchange(pending_, {}))
    promise.set_exception(cluster_has_ended());
}

void put(Frame& frame, const ReloadOptions& options) {
  frame.put(Texts{options.headers.begin(), options.headers.end()});
  frame.put(Texts{options.include_paths.begin(), options.include_paths.end()});
  frame.put(options.defines.size());
  for (const auto& [name, value] : options.defines) frame.put(Texts{name, value});
}

ReloadOptions get_reload_options(Frame& frame) {
  ReloadOptions options;
  for (const std::string& path : frame.get<Texts>()) options.headers.emplace_back(path);
  for (const std::string& path : frame.get<Texts>()) options.include_paths.emplace_back(path);
  for (const Texts& define : frame.get<std::vector<Texts>>())
    options.defines[define.at(0)] = define.at(1);
  return options;
}

void put(Frame& frame, const NewCode& code) {
  frame.put(code.declared);
  frame.put(code.changes_channels);
  for (const ActorInterface& actor : code.actors) {
    frame.put(actor.parts.size());
    for (const auto& [type, dispatch_flags] : actor.parts)
      frame.append(Frame::of(type.stored(), dispatch_flags).bytes());
  }
}

void get(Frame& frame, NewCode& code) {
  code.declared = frame.get<Texts>();
  code.changes_channels = frame.get<bool>();
  while (!frame.ended()) {
    ActorInterface& actor = code.actors.emplace_back();
    actor.parts.resize(frame.get<std::size_t>());
    for (ActorInterface::Part& part : actor.parts)
      part = {TypeDescription::from_stored(frame.get<std::vector<std::byte>>()),
              frame.get<DispatchFlags>()};
  }
}

void put(Frame& frame, const std::vector<WorkerSnapshot>& worker_snapshots) {
  for (const WorkerSnapshot& snapshot : worker_snapshots)
    frame.append(Frame::of(snapshot.queue, snapshot.mark, snapshot.handlers).bytes());
}

std::vector<WorkerSnapshot> get_worker_snapshots(Frame& frame) {
  std::vector<WorkerSnapshot> worker_snapshots;
  while (!frame.ended()) {
    WorkerSnapshot& snapshot =
        worker_snapshots.emplace_back(WorkerSnapshot{frame.get<u32>(), frame.get<u64>(), {}});
    for (std::string& handler : frame.get<Texts>()) snapshot.handlers.insert(std::move(handler));
  }
  return worker_snapshots;
}

void put(Frame& frame, const Options& options) {
  frame.append(Frame::of(options.backend, options.device, options.gpu_share, options.cpu_threads,
                         options.nodes, options.peer_access, options.debug, options.recursion_bytes)
                   .bytes());
}

Options get_options(Frame& frame) {
  return {.backend = frame.get<Backend>(),
          .device = frame.get<int>(),
          .gpu_share = frame.get<double>(),
          .cpu_threads = frame.get<unsigned>(),
          .nodes = frame.get<std::vector<NodeSpec>>(),
          .peer_access = frame.get<bool>(),
          .debug = frame.get<bool>(),
          .recursion_bytes = frame.get<std::size_t>()};
}

}  // namespace ringlet::detail

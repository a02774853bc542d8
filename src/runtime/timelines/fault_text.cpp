#include "runtime/timelines/fault_text.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/losses/key_text.hpp"
#include "support/printable.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

std::string name_of_message(Header to, const ReceiverName& group) {
  return to.message() < group.messages.size() ? group.messages[to.message()] : "an event";
}

}  // namespace

std::exception_ptr error_for(const EventFault& fault, u64 lookahead, const ReceiverNames& names,
                             const Options& options) {
  const auto own = names.of(fault.actor);
  const std::string actor =
      fmt::format("{}[{}]", own->type,
                  own->key == KeyKind::none ? std::to_string(fault.index)
                                            : printable(key_text(own->key, fault.key)));
  const std::string handler =
      fmt::format("{}, {} at tick {},", actor,
                  fault.actor.signal() ? "in on_start or on_stop"
                                       : "handling " + name_of_message(fault.actor, *own),
                  fault.tick);
  const auto other = names.of(fault.to);
  const std::string sent =
      fmt::format("{} for {}", name_of_message(fault.to, *other), other->whole);
  const auto invalid = [&](const std::string& problem) {
    return std::make_exception_ptr(InvalidArgument{
        fmt::format("{} scheduled {} at tick {}, {}", handler, sent, fault.wanted_tick, problem)});
  };
  const auto no_room = [&](const std::string& where) {
    return std::make_exception_ptr(OutOfMemory{
        fmt::format("an event for {} at tick {} found no room: {}", actor, fault.tick, where)});
  };
  switch (fault.kind) {
    case EventFault::Kind::failed:
      return std::make_exception_ptr(
          ActorFailed{handler + " failed", fault.failure.code, fault.failure.text});
    case EventFault::Kind::past:
      return invalid("which is in the past");
    case EventFault::Kind::lookahead:
      return invalid(fmt::format("which is sooner than the lookahead of {} allows", lookahead));
    case EventFault::Kind::endless:
      return invalid("which is ringlet::end_of_time");
    case EventFault::Kind::outside:
      if (!fault.to.signal()) return invalid("but that is not on its timeline");
      return std::make_exception_ptr(InvalidArgument{fmt::format(
          "{} spawned into {}, but that is not on its timeline", handler, other->whole)});
    case EventFault::Kind::unfit:
      return std::make_exception_ptr(InvalidArgument{fmt::format(
          "{} sent {}, which cannot be an event: it is packed, or has over 1 KiB", handler, sent)});
    case EventFault::Kind::queues:
      return std::make_exception_ptr(OutOfMemory{fmt::format(
          "{} could not send: the queues were full at {}, or a packed message was too long",
          handler, queue_limit_text(options))});
    case EventFault::Kind::memory:
      return no_room("the heap was full at " + heap_limit_text(options));
    case EventFault::Kind::keys:
      return no_room(own->capacity != 0
                         ? fmt::format("its keyed group was at its capacity of {}", own->capacity)
                         : "its keyed group could grow no further");
    case EventFault::Kind::spawn:
      return std::make_exception_ptr(OutOfMemory{fmt::format(
          "{} could not spawn into {}: that had no room on the same node, or the queues were full",
          handler, other->whole)});
    default:
      return std::make_exception_ptr(InvalidArgument{fmt::format(
          "an event for {} at tick {} came when the timeline had reached tick {}; while a run is "
          "under way, schedule events through a Source",
          actor, fault.tick, fault.wanted_tick)});
  }
}

}  // namespace ringlet::detail

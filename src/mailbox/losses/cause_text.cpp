#include "mailbox/losses/cause_text.hpp"

#include <fmt/format.h>

#include <ringlet/detail/node/group_details.hpp>

#include "mailbox/registry/ports.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

/// Names what was dropped, in the singular.
std::string noun_for(const DroppedWork& work) {
  const Header header = work.header;
  if (work.cause == Cause::timers) return "timer";
  if (work.cause == Cause::addresses) return "Ref";
  if (header.signal()) {
    switch (signal_of(header)) {
      case Signal::monitor:
        return "monitor";
      case Signal::subscribe:
        return "subscription";
      case Signal::create:
      case Signal::create_default:
        return "spawn";
      case Signal::event:
        return "event";
      default:
        return "signal";
    }
  }
  const auto& messages = work.receiver->messages;
  if (messages.size() == 1) return messages.front() + " message";
  return header.message() < messages.size() ? messages[header.message()] + " message" : "message";
}

std::string reason_for(const DroppedWork& work, const Options& options) {
  const u64 capacity = work.receiver->capacity;
  std::string full = capacity != 0 ? fmt::format("it was at its capacity of {}", capacity)
                                   : "it could grow no further";
  switch (work.cause) {
    case Cause::timers:
      return fmt::format(
          "timers and requests were used up: memory was short, or they had reached "
          "Options::max_timers, {}, which the nodes share",
          options.max_timers);
    case Cause::monitors:
      return fmt::format(
          "the monitors were used up: memory was short, or they had reached "
          "Options::max_monitors, {}",
          options.max_monitors);
    case Cause::keys:
    case Cause::subscribers:
      return full;
    case Cause::pool:
      return fmt::format(
          "{}, and {}", full,
          work.header.signal() ? "nobody checked the null Ref" : "a spawn had given a null Ref");
    case Cause::heap:
      return "the heap was full at " + heap_limit_text(options);
    case Cause::bodies:
      return fmt::format(
          "a packed message over {} bytes was broadcast or published, or found no room in "
          "Options::body_bytes, {}",
          max_inline_bytes, options.body_bytes);
    case Cause::addresses:
      return "one bucket of its keys has given out all its Refs; use KeyRefs in place of self()";
    case Cause::backlog:
      return fmt::format(
          "it was over {} bytes past its capacity, which is 8 times Options::queue_bytes and "
          "lane_bytes",
          most_excess(options, 0));
    case Cause::long_key:
      return "the key was longer than 63 bytes, or was a Text that had been cut short";
    case Cause::bad_index:
      return "an index given to gpu::tell_many or gpu::ask_many was outside the group";
    case Cause::no_receiver:
      return "no_receiver: it had ended, been destroyed or stopped waiting, or never existed";
    case Cause::inbox_full:
      return fmt::format("inbox_full: its policy drops at its capacity of {}", capacity);
    case Cause::cancelled:
      return "cancelled: the system was shut down first";
    case Cause::malformed:
      return "malformed: the MessagePack could not be read";
    default:
      return "the queues were full at " + queue_limit_text(options);
  }
}

}  // namespace

std::string DroppedWork::kind() const {
  return fmt::format("{} {} {} {}", static_cast<u32>(cause), header.selector(), receiver->capacity,
                     receiver->whole);
}

std::string DroppedWork::describe(u64 count, bool lost, const Options& options) const {
  if (cause == Cause::released_buffer)
    return fmt::format("a handler in {} viewed a buffer that was released", receiver->whole);
  if (cause == Cause::container_memory) {
    return fmt::format(
        "a handler in {} failed: a container could not grow, as the heap was full at {}",
        receiver->whole, heap_limit_text(options));
  }
  if (cause == Cause::bad_element || cause == Cause::full_spawn || cause == Cause::no_event)
    return fmt::format("a handler in {} failed: {}", receiver->whole, failure_text(cause));
  if (cause == Cause::remote_buffer) {
    return fmt::format(
        "a handler in {} viewed a buffer that is on another rank; make it with System::replicate, "
        "or on the rank that has its users",
        receiver->whole);
  }
  if (cause == Cause::reports) {
    return fmt::format(
        "reports of losses were lost: the actor in {} that report_dead_letters named has ended",
        receiver->whole);
  }
  const bool one = count == 1;
  if (cause == Cause::exception) {
    return fmt::format("{} handler{} in {} raised an exception that no asker received", count,
                       one ? "" : "s", receiver->whole);
  }
  if (cause == Cause::late || cause == Cause::late_dropped) {
    return fmt::format(
        "{} event{} for {} came after a source's watermark had passed, and {} {}", count,
        one ? "" : "s", receiver->whole, one ? "was" : "were",
        lost ? "lost; if that is expected, open the source with LateEvents::drop" : "dropped");
  }
  const char* fate = lost ? (one ? "was lost" : "were lost")
                          : (one ? "became a dead letter" : "became dead letters");
  return fmt::format("{} {}{} for {} {}: {}", count, noun_for(*this), one ? "" : "s",
                     receiver->whole, fate, reason_for(*this, options));
}

}  // namespace ringlet::detail

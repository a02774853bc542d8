// What a handler or a hook asks to happen once it returns: to stop, or to fail.
#pragma once

#include <ringlet/detail/node/log_line.hpp>
#include <ringlet/detail/node/timers.hpp>

namespace ringlet::detail {

/// The failure of the handler that a thread has last run. Each thread has one in the node's memory.
///
/// If the handler kept a Failure of its own, a GPU would give each byte of the text a register. The
/// record also outlives a type's entry, so that the scheduler can report the failure. A type
/// without a lifecycle then needs no call to fail, and saves no return address for each message.
struct FailureRecord {
  std::int32_t code;
  u32 size;
  /// It has one byte more than a Failure's text, so that a longer text is cut between characters.
  char text[decltype(Failure::text)::capacity + 1];
  bool is_for_question;  ///< Whether the handler was answering a reduction.
  bool is_uncaught;      ///< What `fails_uncaught` gave for the actor.
  ActorLocation site;
  u64 token;  ///< The asker's, or zero.

  RINGLET_DETAIL_INLINE static FailureRecord& own(const Batch& batch) {
    return batch.node.queues
        .failures[batch.queue * (on_gpu ? large_block_threads : 1) + Batch::own_thread()];
  }

  RINGLET_DETAIL_INLINE void set(std::int32_t new_code, std::string_view new_text) {
    const auto kept =
        static_cast<u32>(new_text.size() < sizeof text ? new_text.size() : sizeof text);
    code = new_code;
    size = kept;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < kept; ++i) text[i] = new_text[i];
  }

  RINGLET_DETAIL_OUT_OF_LINE Failure failure() const {
    return {code, std::string_view{text, size}};
  }
};

/// What a handler or a hook has asked for, once it has returned.
struct HandlerOutcome {
  bool stop;
  bool failed;
  Failure failure;
};

/// What a running handler or hook has asked for so far. A failure is in the thread's FailureRecord.
struct HandlerEnding {
  bool stop = false;
  bool failed = false;
  SpareTimer spare{};  ///< Set before the handler runs. What it leaves here is freed.

  RINGLET_DETAIL_INLINE HandlerOutcome outcome(const Batch& batch) const {
    return {stop, failed, failed ? FailureRecord::own(batch).failure() : Failure{}};
  }
};

/// Whether that actor's failure counts as a loss if no asker gets it. It does for an actor written
/// in Python, where a failure is an exception, unless the group's Supervision provides for it.
template <class A>
RINGLET_DETAIL_INLINE bool fails_uncaught([[maybe_unused]] const Node& node,
                                          [[maybe_unused]] ActorLocation site) {
  if constexpr (!requires { typename A::RingletFailuresAreExceptions; }) {
    return false;
  } else if constexpr (traits_of<A>().lifecycle) {
    const Supervision& policy = node.groups.details_of(site.self).supervision;
    return policy.on_failure == OnFailure::resume && policy.log_failures;
  } else {
    return true;
  }
}

/// Counts an exception that no asker gets as a loss.
RINGLET_DETAIL_OUT_OF_LINE void note_uncaught(Worker& worker, ActorLocation site,
                                              const Failure& failure) {
  if (failure.code == -1) return;  // Ringlet's own failures are counted as losses elsewhere.
  record_failure(worker, site, LineKind::uncaught, failure);
  worker.node().note(Cause::exception, site.self);
}

}  // namespace ringlet::detail

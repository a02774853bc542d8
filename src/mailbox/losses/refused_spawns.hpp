// A host thread that spawns into a full pool gets a null Ref. If the thread tests that Ref, it has
// handled the refusal. If it has not done so when one of the `count` calls below is made for it, or
// when it ends, the spawn is reported as a loss.
#pragma once

#include <memory>
#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

class DeadLetterLog;

/// Records that the calling thread has just been given the null Ref `refusal`.
void note_refused_spawn(const std::shared_ptr<DeadLetterLog>& log, Header refusal);

/// Reports the calling thread's untested Refs, from any system.
void count_own_refused_spawns();
/// Reports the calling thread's untested Refs from the system of that log.
void count_own_refused_spawns(const DeadLetterLog& log);
/// Reports every thread's untested Refs from the system of that log.
void count_all_refused_spawns(const DeadLetterLog& log);

}  // namespace ringlet::detail

#include "mailbox/losses/refused_spawns.hpp"

#include <pthread.h>

#include <map>
#include <mutex>
#include <ringlet/detail/wire/refused_spawns.hpp>
#include <set>

#include "mailbox/losses/dead_letter_log.hpp"
#include "support/per_thread.hpp"

namespace ringlet::detail {
namespace {

using SharedLog = std::shared_ptr<DeadLetterLog>;

/// A thread's null Refs from one system, since it last tested one.
struct UntestedRefs {
  Header last;
  u64 count = 0;
};

/// The untested Refs of one thread that has been given a null Ref. One lock guards those of all
/// threads. A report is made under that lock, so a shutdown cannot miss one that another thread has
/// begun.
class ThreadRefusals {
 public:
  ThreadRefusals() {
    const std::lock_guard lock{all().mutex};
    all().threads.insert(this);
  }
  ~ThreadRefusals() {
    count(nullptr);
    const std::lock_guard lock{all().mutex};
    all().threads.erase(this);
  }
  ThreadRefusals(const ThreadRefusals&) = delete;
  ThreadRefusals& operator=(const ThreadRefusals&) = delete;

  void note(const SharedLog& log, Header refusal) {
    const std::lock_guard lock{all().mutex};
    if (!untested_.exchange(true)) refs_.clear();
    std::erase_if(refs_, [](const auto& entry) { return entry.first.expired(); });
    UntestedRefs& refs = refs_[log];
    refs = {refusal, refs.count + 1};
  }

  /// Reports to `log`, or to every log if that is null.
  void count(const DeadLetterLog* log) {
    std::vector<SharedLog> held;
    const std::lock_guard lock{all().mutex};
    report(log, held);
  }

  static void count_all(const DeadLetterLog& log) {
    std::vector<SharedLog> held;
    const std::lock_guard lock{all().mutex};
    for (ThreadRefusals* thread : all().threads) thread->report(&log, held);
  }

 private:
  struct All {
    std::mutex mutex;
    std::set<ThreadRefusals*> threads;
  };

  /// It is never destroyed, since a System may have static storage.
  static All& all() {
    static auto* const instance = [] {
      pthread_atfork([] { all().mutex.lock(); }, [] { all().mutex.unlock(); }, forget_inherited);
      return new All;
    }();
    return *instance;
  }

  /// Runs in a forked child, which drops the untested Refs because its parent reports them.
  static void forget_inherited() {
    for (ThreadRefusals* thread : all().threads) thread->refs_.clear();
    all().mutex.unlock();
  }

  /// Reports this thread's untested Refs to `wanted`, or to every log if that is null. The logs go
  /// into `held`, which the caller destroys after unlocking, since that may destroy a mailbox.
  void report(const DeadLetterLog* wanted, std::vector<SharedLog>& held) {
    std::erase_if(refs_, [&](const auto& entry) {
      const SharedLog& log = held.emplace_back(entry.first.lock());
      if (!log || !untested_) return true;
      if (wanted != nullptr && wanted != log.get()) return false;
      log->count_refused_spawns(entry.second.last, entry.second.count);
      return true;
    });
  }

  std::atomic<bool>& untested_ = refusal_is_unchecked();
  std::map<std::weak_ptr<DeadLetterLog>, UntestedRefs, std::owner_less<>> refs_;
};

}  // namespace

void note_refused_spawn(const SharedLog& log, Header refusal) {
  per_thread<ThreadRefusals>().note(log, refusal);
}

void count_own_refused_spawns() {
  if (refusal_is_unchecked()) per_thread<ThreadRefusals>().count(nullptr);
}

void count_own_refused_spawns(const DeadLetterLog& log) {
  if (refusal_is_unchecked()) per_thread<ThreadRefusals>().count(&log);
}

void count_all_refused_spawns(const DeadLetterLog& log) { ThreadRefusals::count_all(log); }

}  // namespace ringlet::detail

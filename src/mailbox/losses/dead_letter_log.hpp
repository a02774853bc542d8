#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "mailbox/common/status.hpp"
#include "mailbox/losses/losses.hpp"
#include "mailbox/registry/ports.hpp"

namespace ringlet::detail {

/// Collects all dropped work, from the nodes' reports and from the host. It logs all of it, and
/// counts the host's dead letters. What the user has not chosen to handle is kept as a loss. Any
/// thread may call it.
class DeadLetterLog {
 public:
  DeadLetterLog(Status& status, const ReceiverNames& names, const Ports& ports)
      : status_(status), names_(names), ports_(ports), losses_(status.options) {}

  /// Counts dead letters that arise on the host. `port` is their receiver.
  void count(Cause cause, Header port, u64 count = 1);
  /// Takes a lease's dead letters. `before` is the same node's previous report.
  void add(const LeaseReport& before, const LeaseReport& report);
  /// Takes the losses among the causes of a report that another rank's host has logged.
  /// `nodes_losses` is that host's `reported_losses`.
  void add_losses(const CauseTable& causes, u32 nodes_losses);
  /// Every lease that was under way when `cut_leases_short` returned that number has been added.
  void note_reported(u64 number);

  /// Gives the number of dead letters that arose on the host.
  u64 counted(DeadLetterReason reason) const { return counted_[place_of(reason)]; }

  /// A full pool has answered that many of the host's spawns with that null Ref, and nobody has
  /// tested it.
  void count_refused_spawns(Header refusal, u64 count);
  /// Reports a timeline's late events, which are no dead letters either.
  void count_late_events(Cause cause, Header timeline, u64 count) {
    record(Source::host, cause, timeline, count);
  }

  /// The sum of the nodes' `NodeCounters::losses` in their last reports.
  u32 reported_losses() const { return nodes_losses_; }
  /// Waits for the reports of the leases that have been launched, and so for every loss that a node
  /// has had by now. It waits for at most `Options::pause_timeout`.
  void await_reports();
  void note_exception(const Failure& failure) { losses_.note_exception(failure); }
  /// Throws the losses that have not been thrown yet. It is for calls such as `wait_idle`, whose
  /// return says that the work was done.
  void throw_losses();
  /// Gives the system's health, assuming that it is running.
  Health health() const { return losses_.health(); }

  /// The receiver that `System::report_dead_letters` chose, or a null address.
  Header receiver() const { return {receiver_.load()}; }
  void set_receiver(Header to) { receiver_ = to.bits; }

  /// Calls `queue(notice)` for each reason with dead letters that the host has yet to report to
  /// that receiver. Returns whether there were any.
  template <class Queue>
  bool take_unreported(Queue queue) {
    bool any = false;
    for (u32 i = 0; i < reason_count; ++i) {
      if (unreported_[i] == 0) continue;
      const std::lock_guard lock{reporting_};
      const DeadLetter notice{{}, unreported_[i], static_cast<DeadLetterReason>(i)};
      if (notice.count == 0) continue;
      any = true;
      queue(notice);
      // This comes last, so that a thread which finds nothing left also finds the queued job.
      unreported_[i] -= notice.count;
    }
    return any;
  }

 private:
  /// Where the news of dropped work has come from. Rank 0's host has logged what it passes on.
  enum class Source { host, node, other_host };

  static std::size_t place_of(DeadLetterReason reason) { return static_cast<std::size_t>(reason); }

  void add_causes(const CauseTable& causes, Source source);
  void record(Source source, Cause cause, Header to, u64 count);
  /// Stops reporting to an actor that has ended. Returns whether any loss had been reported to it
  /// instead of being thrown.
  bool forget_receiver(Header ended);
  void note_unreported(DeadLetterReason reason, u64 count);
  bool is_handled_by_user(Source source, Cause cause, Header to) const;

  Status& status_;
  const ReceiverNames& names_;
  const Ports& ports_;
  Losses losses_;

  std::array<std::atomic<u64>, reason_count> counted_{};
  std::array<std::atomic<u64>, reason_count> unreported_{};
  std::mutex reporting_;
  std::atomic<u64> receiver_ = 0;
  std::atomic<bool> receiver_has_losses_ = false;

  std::atomic<u32> nodes_losses_ = 0;
  std::atomic<u64> reported_ = 0;
  std::atomic<u32> report_waiters_ = 0;
};

constexpr DeadLetterReason reason_for(Cause cause) {
  return is_limit(cause)              ? DeadLetterReason::out_of_memory
         : cause == Cause::inbox_full ? DeadLetterReason::inbox_full
         : cause == Cause::cancelled  ? DeadLetterReason::cancelled
         : cause == Cause::malformed  ? DeadLetterReason::malformed
                                      : DeadLetterReason::no_receiver;
}

/// Stands for the receiver when an answer becomes a dead letter.
inline constexpr Header any_asker = Header::address(host_group, answers_port);

}  // namespace ringlet::detail

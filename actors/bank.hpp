// A bank whose tellers may fail in the middle of a transfer. A branch keeps each transfer until it
// is done and hands it to its restarted teller again, and the accounts ignore a repeated step.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// An account remembers the last credit from each branch.
inline constexpr std::uint32_t max_branches = 256;

/// Where a teller is to fail on its first attempt, to exercise recovery.
enum class TellerFault : std::uint8_t { none, after_debit, after_credit };

/// All transfers from one account must go to one branch, with ids that rise from 1. A day must
/// start only once the day before has all its receipts. Balances then do not depend on timing.
struct Transfer {
  std::uint64_t id;
  std::uint64_t from;
  std::uint64_t to;
  std::uint32_t amount;
  std::uint32_t day;
  TellerFault fault;
};

enum class TransferResult : std::uint8_t { paid, no_funds, branch_full };

struct Receipt {
  std::uint64_t id;
  TransferResult result;
};

/// Answers whether the account paid.
struct Debit {
  std::uint64_t id;
  std::uint32_t amount;
  std::uint32_t day;
};

struct Credit {
  std::uint64_t id;
  std::uint32_t amount;
  std::uint32_t day;
  std::uint32_t branch;
};

struct GetStatement {};

struct Statement {
  std::int64_t balance;
  std::int64_t lowest;  ///< The least that the account has ever had to spend.
};

/// A credit can be spent from the next day on. Otherwise a debit's fate would depend on its race
/// with the credits from other branches.
class Account {
 public:
  static constexpr Traits traits{.key = KeyKind::integer};

  explicit Account(std::int64_t opening = 0) : cleared_(opening), lowest_(opening) {}

  bool on(Debit debit) {
    if (debit.id == last_debit_) return last_paid_;
    start_day(debit.day);
    last_debit_ = debit.id;
    last_paid_ = cleared_ >= debit.amount;
    if (last_paid_) cleared_ -= debit.amount;
    lowest_ = std::min(lowest_, cleared_);
    return last_paid_;
  }

  void on(Context<Account>& ctx, Credit credit) {
    if (credit.branch >= max_branches) return ctx.fail(1, "the branch is past max_branches");
    if (credit.id == last_credit_[credit.branch]) return;
    start_day(credit.day);
    last_credit_[credit.branch] = credit.id;
    uncleared_ += credit.amount;
  }

  Statement on(GetStatement) const { return {cleared_ + uncleared_, lowest_}; }

 private:
  void start_day(std::uint32_t day) {
    if (day <= day_) return;
    day_ = day;
    cleared_ += uncleared_;
    uncleared_ = 0;
  }

  std::int64_t cleared_;
  std::int64_t lowest_;
  std::int64_t uncleared_ = 0;
  std::uint32_t day_ = 0;
  bool last_paid_ = false;
  // A branch has one transfer under way at a time, so only its last one can come again.
  std::uint64_t last_debit_ = 0;
  std::array<std::uint64_t, max_branches> last_credit_{};
};
RINGLET_ACTOR(Account, Debit, Credit, GetStatement);

class Teller;

struct TellerStarted {
  Ref<Teller> teller;
};

/// The part of a branch that must survive a failure: its transfers, which it does in order.
class Branch {
 public:
  static constexpr std::uint32_t capacity = 128;

  explicit Branch(Recipient<Receipt> receipts = {}) : receipts_(receipts) {}

  void on(Context<Branch>& ctx, Transfer transfer) {
    if (held_ == capacity) {
      return ctx.tell(receipts_, Receipt{transfer.id, TransferResult::branch_full});
    }
    queue_[(oldest_ + held_++) % capacity] = transfer;
    if (held_ == 1) hand_over(ctx);
  }

  void on(Context<Branch>& ctx, TellerStarted started) {
    if (teller_) ++restarts_;
    teller_ = started.teller;
    hand_over(ctx);
  }

  void on(Context<Branch>& ctx, Receipt receipt) {
    ctx.tell(receipts_, receipt);
    oldest_ = (oldest_ + 1) % capacity;
    --held_;
    hand_over(ctx);
  }

  std::uint64_t restarts() const { return restarts_; }

 private:
  void hand_over(Context<Branch>& ctx);

  Recipient<Receipt> receipts_;
  Ref<Teller> teller_;
  std::uint64_t restarts_ = 0;
  std::uint32_t oldest_ = 0;
  std::uint32_t held_ = 0;
  std::array<Transfer, capacity> queue_{};
};
RINGLET_ACTOR(Branch, Transfer, TellerStarted, Receipt);

/// Works for the branch with its own index. Spawn it with `OnFailure::restart`, which makes it
/// forget the transfer in hand.
class Teller {
 public:
  static constexpr Traits traits{.lifecycle = true, .timers = true};
  static constexpr int injected_fault = 1;
  static constexpr int account_error = 2;

  Teller() = default;
  Teller(Keyed<Account> accounts, Group<Branch> branches)
      : accounts_(accounts), branches_(branches) {}

  void on_start(Context<Teller>& ctx) {
    ctx.tell(branches_[ctx.index()], TellerStarted{ctx.self()});
  }

  // No request times out, so none is still under way when its transfer is tried again.
  void on(Context<Teller>& ctx, Transfer transfer) {
    transfer_ = transfer;
    ctx.ask(accounts_[transfer.from], Debit{transfer.id, transfer.amount, transfer.day}, forever);
  }

  void on(Context<Teller>& ctx, const Answer<bool>& paid) {
    if (!paid) return ctx.fail(account_error, "the debit was not answered");
    if (transfer_.fault == TellerFault::after_debit) return ctx.fail(injected_fault, "after debit");
    if (!paid.value) return finish(ctx, TransferResult::no_funds);
    ctx.ask(accounts_[transfer_.to],
            Credit{transfer_.id, transfer_.amount, transfer_.day, ctx.index()}, forever);
  }

  void on(Context<Teller>& ctx, const Answer<void>& credited) {
    if (!credited) return ctx.fail(account_error, "the credit was not answered");
    if (transfer_.fault == TellerFault::after_credit) {
      return ctx.fail(injected_fault, "after credit");
    }
    finish(ctx, TransferResult::paid);
  }

 private:
  void finish(Context<Teller>& ctx, TransferResult result) const {
    ctx.tell(branches_[ctx.index()], Receipt{transfer_.id, result});
  }

  Keyed<Account> accounts_;
  Group<Branch> branches_;
  Transfer transfer_{};
};
RINGLET_ACTOR(Teller, Transfer, Answer<bool>, Answer<void>);

inline void Branch::hand_over(Context<Branch>& ctx) {
  if (!teller_ || held_ == 0) return;
  ctx.tell(teller_, queue_[oldest_]);
  queue_[oldest_].fault = TellerFault::none;  // So that a second attempt gets through.
}

}  // namespace ringlet::actors

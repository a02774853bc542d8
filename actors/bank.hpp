/// @file
/// A bank whose tellers may fail in the middle of a transfer.
///
/// A branch keeps each transfer until it is done, and hands it to its teller again after a restart.
/// The accounts ignore a repeated step. See [Bank](docs/examples-services.md#bank).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// The most branches in a bank. Each account remembers the last credit from each of them.
inline constexpr std::uint32_t max_branches = 256;

/// Where a teller is to fail on its first attempt at a transfer, to exercise recovery.
enum class TellerFault : std::uint8_t {
  none,         ///< The teller does not fail.
  after_debit,  ///< It fails once the debit has been answered.
  after_credit  ///< It fails once the credit has been answered.
};

/// Tells a `Branch` to move money between two accounts. Its listener gets a `Receipt`.
///
/// All transfers from one account must go to one branch, with ids that rise from 1. A day must
/// start only once the day before has all its receipts. Balances then do not depend on timing.
struct Transfer {
  std::uint64_t id;      ///< Identifies the transfer, and comes back in its receipt.
  std::uint64_t from;    ///< The key of the account that pays.
  std::uint64_t to;      ///< The key of the account that is paid.
  std::uint32_t amount;  ///< How much to move.
  std::uint32_t day;     ///< The day of the transfer. The money can be spent from the next day on.
  TellerFault fault;     ///< Where the teller is to fail, if anywhere.
};

/// How a transfer ended.
enum class TransferResult : std::uint8_t {
  paid,        ///< The money was moved.
  no_funds,    ///< The paying account could not cover it.
  branch_full  ///< The branch already held `Branch::capacity` transfers.
};

/// Reports the end of a `Transfer`.
struct Receipt {
  std::uint64_t id;       ///< The transfer's id.
  TransferResult result;  ///< How it ended.
};

/// Takes money from an `Account`. An ask learns whether the account paid.
struct Debit {
  std::uint64_t id;      ///< The transfer's id, by which the account recognises a repeat.
  std::uint32_t amount;  ///< How much to take.
  std::uint32_t day;     ///< The transfer's day.
};

/// Pays money into an `Account`.
struct Credit {
  std::uint64_t id;      ///< The transfer's id, by which the account recognises a repeat.
  std::uint32_t amount;  ///< How much to pay in.
  std::uint32_t day;     ///< The transfer's day.
  std::uint32_t branch;  ///< The index of the sending branch, below `max_branches`.
};

/// Asks an `Account` for its `Statement`.
struct GetStatement {};

/// The answer to `GetStatement`.
struct Statement {
  std::int64_t balance;  ///< All the account's money, including credits that cannot be spent yet.
  std::int64_t lowest;   ///< The lowest that the account's spendable money has ever been.
};

/// An actor that holds one account's money, keyed by the account's number.
///
/// A credit can be spent from the next day on. Otherwise a debit's fate would depend on its race
/// with the credits from other branches.
class Account {
 public:
  /// An account has an integer key.
  static constexpr Traits traits{.key = KeyKind::integer};

  /// Makes an account.
  /// @param opening The opening balance, which can be spent at once.
  explicit Account(std::int64_t opening = 0) : cleared_(opening), lowest_(opening) {}

  /// Pays if the spendable money covers the debit, and answers whether it did. A repeat of the last
  /// debit gets the same answer, and changes nothing.
  bool on(Debit debit) {
    if (debit.id == last_debit_) return last_paid_;
    start_day(debit.day);
    last_debit_ = debit.id;
    last_paid_ = cleared_ >= debit.amount;
    if (last_paid_) cleared_ -= debit.amount;
    lowest_ = std::min(lowest_, cleared_);
    return last_paid_;
  }

  /// Adds a credit, unless it repeats its branch's last one. It fails for a branch past the limit.
  void on(Context<Account>& ctx, Credit credit) {
    if (credit.branch >= max_branches) return ctx.fail(1, "the branch is past max_branches");
    if (credit.id == last_credit_[credit.branch]) return;
    start_day(credit.day);
    last_credit_[credit.branch] = credit.id;
    uncleared_ += credit.amount;
  }

  /// Answers with the account's statement.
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
  // A branch has one transfer under way at a time, so only its last one can be repeated.
  std::uint64_t last_debit_ = 0;
  std::array<std::uint64_t, max_branches> last_credit_{};
};
RINGLET_ACTOR(Account, Debit, Credit, GetStatement);

class Teller;

/// Tells a `Branch` that its teller has started or restarted.
struct TellerStarted {
  Ref<Teller> teller;  ///< The teller's address.
};

/// An actor that queues transfers, and hands them to its `Teller` one at a time, in order.
///
/// It holds the state that must survive a teller's failure.
class Branch {
 public:
  /// The most transfers that a branch holds, including the one under way.
  static constexpr std::uint32_t capacity = 128;

  /// Makes a branch with no transfers.
  /// @param receipts The listener that gets a `Receipt` for each transfer.
  explicit Branch(Recipient<Receipt> receipts = {}) : receipts_(receipts) {}

  /// Queues a transfer, or refuses it with `TransferResult::branch_full`.
  void on(Context<Branch>& ctx, Transfer transfer) {
    if (held_ == capacity) {
      return ctx.tell(receipts_, Receipt{transfer.id, TransferResult::branch_full});
    }
    queue_[(oldest_ + held_++) % capacity] = transfer;
    if (held_ == 1) hand_over(ctx);
  }

  /// Notes the teller's address, and hands it the oldest unfinished transfer.
  void on(Context<Branch>& ctx, TellerStarted started) {
    if (teller_) ++restarts_;
    teller_ = started.teller;
    hand_over(ctx);
  }

  /// Passes the teller's receipt on to the listener, and starts the next transfer.
  void on(Context<Branch>& ctx, Receipt receipt) {
    ctx.tell(receipts_, receipt);
    oldest_ = (oldest_ + 1) % capacity;
    --held_;
    hand_over(ctx);
  }

  /// How often the teller has restarted.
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

/// An actor that carries out the transfers of the `Branch` whose index is the same as its own.
///
/// Spawn it with `OnFailure::restart`. A restart makes it forget its transfer, which the branch
/// then sends again.
class Teller {
 public:
  /// A teller restarts, and asks the accounts.
  static constexpr Traits traits{.lifecycle = true, .timers = true};
  /// The failure code for a `TellerFault`.
  static constexpr int injected_fault = 1;
  /// The failure code for a request that an account did not answer.
  static constexpr int account_error = 2;

  /// Makes a teller with no accounts and no branch.
  Teller() = default;

  /// Makes a teller for a bank.
  /// @param accounts All the accounts.
  /// @param branches The branches, one for each teller.
  Teller(Keyed<Account> accounts, Group<Branch> branches)
      : accounts_(accounts), branches_(branches) {}

  /// Tells the branch that this teller is ready.
  void on_start(Context<Teller>& ctx) {
    ctx.tell(branches_[ctx.index()], TellerStarted{ctx.self()});
  }

  /// Starts a transfer by asking for the debit. No request times out, so none is still under way
  /// when its transfer is tried again.
  void on(Context<Teller>& ctx, Transfer transfer) {
    transfer_ = transfer;
    ctx.ask(accounts_[transfer.from], Debit{transfer.id, transfer.amount, transfer.day}, forever);
  }

  /// Takes the debit's answer, and asks for the credit if the account paid.
  void on(Context<Teller>& ctx, const Answer<bool>& paid) {
    if (!paid) return ctx.fail(account_error, "the debit was not answered");
    if (transfer_.fault == TellerFault::after_debit) return ctx.fail(injected_fault, "after debit");
    if (!paid.value) return finish(ctx, TransferResult::no_funds);
    ctx.ask(accounts_[transfer_.to],
            Credit{transfer_.id, transfer_.amount, transfer_.day, ctx.index()}, forever);
  }

  /// Takes the credit's answer, and sends the branch the receipt.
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

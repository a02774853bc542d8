// Moves money between accounts while the tellers fail and restart, and audits the result.
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <future>
#include <random>
#include <ringlet/actors/bank.hpp>
#include <ringlet/ringlet.hpp>
#include <stdexcept>
#include <vector>

#include "../common/command_line.hpp"

namespace {

using namespace ringlet::actors;
using Clock = std::chrono::steady_clock;

constexpr const char* usage =
    "usage: bank [--seed N] [--no-faults] [--checkpoint FILE]\n"
    "\n"
    "Makes generated transfers while tellers fail, and checks them against a sequential replay.\n"
    "\n"
    "  --seed N           chooses the transfers; 1 by default\n"
    "  --no-faults        makes the same transfers with no failures\n"
    "  --checkpoint FILE  goes on from that file if it exists, and keeps replacing it\n";

constexpr std::uint32_t account_count = 8192;
constexpr std::uint32_t branch_count = max_branches;
constexpr std::uint32_t days = 16;
constexpr std::uint32_t transfers_per_day = 32 * branch_count;
constexpr std::uint32_t opening_balance = 1000;
constexpr std::uint32_t max_amount = 600;  // High enough that accounts run dry.
constexpr std::uint32_t fault_odds = 50;   // One in so many, for each of the two faults.
constexpr std::chrono::seconds patience{30};
constexpr std::chrono::milliseconds checkpoint_interval{5};

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

/// The transfer with the id n is at n - 1.
std::vector<Transfer> generate(std::uint64_t seed, bool faults) {
  std::mt19937_64 random{seed};
  std::vector<Transfer> transfers;
  for (std::uint32_t i = 0; i < days * transfers_per_day; ++i) {
    const std::uint64_t luck = random() % fault_odds;
    const TellerFault fault = luck == 0   ? TellerFault::after_debit
                              : luck == 1 ? TellerFault::after_credit
                                          : TellerFault::none;
    transfers.push_back({.id = i + 1,
                         .from = random() % account_count,
                         .to = random() % account_count,
                         .amount = static_cast<std::uint32_t>(1 + random() % max_amount),
                         .day = i / transfers_per_day,
                         .fault = faults ? fault : TellerFault::none});
  }
  return transfers;
}

struct Books {
  std::vector<TransferResult> results;
  std::vector<std::int64_t> balances;
  std::uint64_t restarts = 0;
};

/// What must come out, from the transfers alone.
Books replay(const std::vector<Transfer>& transfers) {
  Books books{{}, std::vector<std::int64_t>(account_count, opening_balance)};
  std::vector<std::int64_t> spendable;
  for (const Transfer& transfer : transfers) {
    if (books.results.size() % transfers_per_day == 0) spendable = books.balances;
    const bool paid = spendable[transfer.from] >= transfer.amount;
    books.results.push_back(paid ? TransferResult::paid : TransferResult::no_funds);
    books.restarts += transfer.fault == TellerFault::after_debit;
    if (!paid) continue;
    books.restarts += transfer.fault == TellerFault::after_credit;
    spendable[transfer.from] -= transfer.amount;
    books.balances[transfer.from] -= transfer.amount;
    books.balances[transfer.to] += transfer.amount;
  }
  return books;
}

struct Run {
  std::uint64_t seed;
  bool faults;
  std::filesystem::path checkpoint;  ///< Empty for none.
};

/// What a restored run needs besides the actors.
struct Bank {
  ringlet::Keyed<Account> accounts;
  ringlet::Group<Branch> branches;
  std::uint64_t seed;
  bool faults;
};

Bank open_bank(ringlet::System& system, ringlet::Recipient<Receipt> receipts, const Run& run) {
  if (!run.checkpoint.empty() && exists(run.checkpoint)) {
    system.restore<Account, Branch, Teller>(run.checkpoint);
    const auto bank = system.recall<Bank>("bank");
    require(bank.seed == run.seed && bank.faults == run.faults,
            "the checkpoint is of a run with other options");
    return bank;
  }
  const Bank bank{system.keyed<Account>(account_count, Account{opening_balance}),
                  system.spawn<Branch>(branch_count, Branch{receipts}), run.seed, run.faults};
  // Far more restarts than a teller's share of the faults, yet a lasting error still ends the run.
  system.spawn<Teller>(branch_count, Teller{bank.accounts, bank.branches},
                       {.on_failure = ringlet::OnFailure::restart,
                        .max_restarts = days * Branch::capacity,
                        .escalate_at_limit = true,
                        .log_failures = false});
  system.remember("bank", bank);
  return bank;
}

/// Checks each receipt that this process sees against `expected`.
Books operate(ringlet::System& system, const Run& run, const std::vector<Transfer>& transfers,
              const Books& expected) {
  ringlet::Inbox<Receipt> receipts{system, {.name = "receipts"}};
  ringlet::Sender log = system.sender("transfers");
  const auto [accounts, branches, seed, faults] = open_bank(system, receipts.recipient(), run);
  if (log.offset() != 0) {
    std::printf("restored   %lu transfers sent, %lu without a receipt\n", log.offset(),
                log.offset() - receipts.offset());
    std::fflush(stdout);
  }

  std::future<void> checkpoints;
  // Destroying it ends the checkpoints.
  std::promise<void> running;
  if (!run.checkpoint.empty()) {
    checkpoints = std::async(std::launch::async, [&, ended = running.get_future()] {
      while (ended.wait_for(checkpoint_interval) == std::future_status::timeout)
        system.checkpoint(run.checkpoint);
    });
  }

  std::vector<bool> seen(transfers.size());
  for (std::uint64_t sent = log.offset(), done = receipts.offset(); done < transfers.size();) {
    // A day starts once the day before has all its receipts.
    if (sent < transfers.size() && (sent % transfers_per_day != 0 || done == sent)) {
      const Transfer& transfer = transfers[sent];
      const auto branch = branches[transfer.from % branch_count];
      log.feed(++sent, [&] { log.tell(branch, transfer); });
      continue;
    }
    const auto receipt = receipts.receive(patience);
    if (!receipt) system.wait_idle();  // Throws the cause, such as an escalated failure.
    require(receipt.has_value(), "a transfer has no receipt");
    require(receipt->result == expected.results.at(receipt->id - 1),
            "a receipt differs from the replay");
    require(!seen[receipt->id - 1], "a transfer has two receipts");
    seen[receipt->id - 1] = true;
    ++done;
  }
  running.set_value();
  if (checkpoints.valid()) checkpoints.get();
  system.wait_idle();
  require(!receipts.try_receive(), "a transfer has two receipts");

  Books books;
  std::vector<ringlet::KeyRef<Account>> everyone;
  for (std::uint64_t key = 0; key < account_count; ++key) everyone.push_back(accounts[key]);
  const std::vector<GetStatement> requests(account_count);
  for (const Statement& statement : system.ask_many(everyone, requests).get()) {
    require(statement.lowest >= 0, "an account was overdrawn");
    books.balances.push_back(statement.balance);
  }
  for (const Branch& branch : system.states(branches)) books.restarts += branch.restarts();
  return books;
}

void audit(const Run& run) {
  const std::vector<Transfer> transfers = generate(run.seed, run.faults);
  const Books expected = replay(transfers);
  ringlet::System system;
  const auto start = Clock::now();
  const Books books = operate(system, run, transfers, expected);
  const std::chrono::duration<double> elapsed = Clock::now() - start;

  std::int64_t total = 0;
  std::int64_t checksum = 0;  // Weighted by account, so that it shows where the money is.
  for (std::uint32_t key = 0; key < account_count; ++key) {
    total += books.balances[key];
    checksum += books.balances[key] * (key + 1);
  }
  std::printf("device     %s\n", system.device_name().c_str());
  std::printf(
      "transfers  %zu in %.3f s, of which %td lacked funds\n", transfers.size(), elapsed.count(),
      std::count(expected.results.begin(), expected.results.end(), TransferResult::no_funds));
  std::printf("restarts   %lu\n", books.restarts);
  std::printf("balances   %ld in %u accounts, checksum %ld\n", total, account_count, checksum);

  require(total == std::int64_t{opening_balance} * account_count, "the total has changed");
  require(books.balances == expected.balances, "the balances differ from the replay");
  require(books.restarts == expected.restarts, "the restarts differ from the injected faults");
  require(!run.faults || books.restarts > 0, "no teller restarted");
  require(system.dead_letters().total() == 0, "there were dead letters");
  std::puts("check      equal to a sequential replay");
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"bank", usage, {"--seed N", "--no-faults", "--checkpoint FILE"}}, argc,
                          argv, [](const example::Arguments& arguments) {
                            audit({arguments.seed(), !arguments.given.contains("--no-faults"),
                                   arguments.file("--checkpoint")});
                          });
}

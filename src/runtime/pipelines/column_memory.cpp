#include "runtime/pipelines/column_memory.hpp"

#include <fmt/format.h>

#include <ringlet/detail/node/columns.hpp>
#include <ringlet/error.hpp>
#include <thread>

#include "mailbox/common/shrinking.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

bool is_in_use(const ColumnMemory::Block& block) {
  return block.is_lent || !block.used.happened() ||
         std::ranges::any_of(block.signals, [](const auto& signal) {
           return signal.first->has_waiting(signal.second);
         });
}

/// Leaves room to grow, so that slowly growing sends seldom allocate.
constexpr std::size_t with_headroom(std::size_t bytes) { return bytes + bytes / 4; }

}  // namespace

ColumnMemory::~ColumnMemory() {
  try {
    for (const Block& block : blocks_) block.used.synchronize();
  } catch (const Error& error) {
    log().error("a stream was left with a bulk send: {}", error.what());
  }
}

void ColumnMemory::GiveBack::operator()(Block* block) const noexcept {
  try {
    block->used.record(stream);
  } catch (const Error&) {
    // Nothing tells when the stream is done with the block, so it is never used again.
    return;
  }
  const std::lock_guard lock{memory->mutex_};
  block->is_lent = false;
}

ColumnMemory::Block* ColumnMemory::try_lend(std::size_t device_bytes, std::size_t pinned_bytes) {
  const std::lock_guard lock{mutex_};
  std::size_t sends = 0;
  std::size_t bytes = 0;
  Block* chosen = nullptr;
  // The best is the smallest block that fits, or else the largest.
  const auto cost = [&](const Block& block) {
    const bool fits = block.device_bytes >= device_bytes && block.pinned_bytes >= pinned_bytes;
    const std::size_t size = block.device_bytes + block.pinned_bytes;
    return std::pair{!fits, fits ? size : ~size};
  };
  for (Block& block : blocks_) {
    if (is_in_use(block)) {
      ++sends;
      bytes += block.device_bytes + block.pinned_bytes;
      continue;
    }
    block.signals.clear();
    if (chosen == nullptr || cost(block) < cost(*chosen)) chosen = &block;
  }
  if (sends >= most_sends || (sends >= 2 && bytes >= most_bytes)) return nullptr;
  if (chosen == nullptr) chosen = &blocks_.emplace_back(context_);
  chosen->is_lent = true;
  std::atomic<std::size_t>& peak = status_.pending_columns.peak_bytes;
  peak = std::max(peak.load(), bytes + device_bytes);
  return chosen;
}

ColumnMemory::Loan ColumnMemory::lend(CUstream stream, std::size_t device_bytes,
                                      std::size_t pinned_bytes) {
  Block* block = nullptr;
  // Nothing signals that a stream has got further, so this polls.
  const auto wait = [&](Deadline deadline) {
    while ((block = try_lend(device_bytes, pinned_bytes)) == nullptr && Clock::now() < deadline) {
      status_.check_sender();
      std::this_thread::sleep_for(std::chrono::microseconds{20});
    }
    return block != nullptr;
  };
  const Duration timeout = status_.options.tell_timeout;
  if (!wait_while_shrinking(status_.event_count, timeout, wait,
                            [&] { return status_.senders_backlog(); })) {
    throw MailboxFull{fmt::format("no room within {} s: earlier bulk sends from device memory are "
                                  "still waiting for their streams or for the actors",
                                  seconds(timeout)),
                      0};
  }

  Loan loan{block, {this, stream}};
  std::unique_lock lock{mutex_};
  const bool grows_device = block->device_bytes < device_bytes;
  const bool grows_pinned = block->pinned_bytes < pinned_bytes;
  if (grows_device) block->device_bytes = 0;
  if (grows_pinned) block->pinned_bytes = 0;
  lock.unlock();
  if (grows_device) {
    block->device = {};
    block->device =
        cuda::allocate_device(context_, with_headroom(device_bytes), "a bulk send's messages");
    // The node may read `ColumnJob::ready` before the user's stream has started on the job.
    const cuda::Stream own{context_};
    own.zero({block->device.get(), sizeof(ColumnJob)});
    own.synchronize();
  }
  if (grows_pinned) {
    block->pinned = {};
    block->pinned =
        cuda::allocate_pinned(context_, with_headroom(pinned_bytes), "a bulk ask's answers");
  }
  lock.lock();
  if (grows_device) block->device_bytes = with_headroom(device_bytes);
  if (grows_pinned) block->pinned_bytes = with_headroom(pinned_bytes);
  return loan;
}

}  // namespace ringlet::detail

// The memory in which bulk sends from device memory wait for the actors. It is kept for later
// sends, since freeing device memory waits for all of the GPU's work.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "mailbox/send/lane.hpp"
#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// Any thread may call it.
class ColumnMemory {
 public:
  /// A further send waits while this many are unfinished, or while two or more hold `most_bytes`.
  static constexpr std::size_t most_sends = 16;
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  /// What one send uses.
  struct Block {
    explicit Block(const cuda::ContextRef& context) : used(context, cuda::EventUse::sleeping) {}

    Memory device;
    Memory pinned;
    std::size_t device_bytes = 0;
    std::size_t pinned_bytes = 0;
    cuda::Event used;  ///< It follows the stream's last use of the block.
    /// The lanes with the send's signal, and where it ends in each.
    std::vector<std::pair<const Lane*, u32>> signals;
    Memory homes;  ///< The table that the stream's kernels read.
    bool is_lent = false;
  };

  /// Gives a block back once the work that is then in the stream, and the node, are done with it.
  struct GiveBack {
    ColumnMemory* memory;
    CUstream stream;
    void operator()(Block* block) const noexcept;
  };
  using Loan = std::unique_ptr<Block, GiveBack>;

  ColumnMemory(Status& status, cuda::ContextRef context)
      : status_(status), context_(std::move(context)) {}
  /// Waits until the streams are done with the blocks.
  ~ColumnMemory();

  /// Lends a block of at least those sizes. Its device memory starts with zeros or an earlier job.
  /// Throws MailboxFull if earlier sends hold all that they may for `Options::tell_timeout`.
  Loan lend(CUstream stream, std::size_t device_bytes, std::size_t pinned_bytes);

 private:
  /// Returns null if the caller must wait.
  Block* try_lend(std::size_t device_bytes, std::size_t pinned_bytes);

  Status& status_;
  cuda::ContextRef context_;
  std::mutex mutex_;
  std::list<Block> blocks_;
};

}  // namespace ringlet::detail

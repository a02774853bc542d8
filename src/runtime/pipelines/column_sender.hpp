// The host's side of a bulk send from device memory. columns.hpp describes the whole path.
//
// Two things may pass through the host instead:
// - The messages do unless the first node is on a GPU, and each node that may get any of them can
//   read that GPU's memory.
// - The answers do unless every handler can store them in this GPU's memory. They then come to
//   ordinary reply cells, and the stream copies them to the user's array.
#pragma once

#include <ringlet/detail/node/columns.hpp>

#include "runtime/pipelines/column_memory.hpp"
#include "runtime/pipelines/stream_waits.hpp"

namespace ringlet::detail {

/// Any thread may call it, with the device's context current. It sends on that thread's lanes.
class ColumnSender {
 public:
  /// The most slots that the messages or the answers of one send may take.
  static constexpr u64 most_words = u64{1} << 31;

  ColumnSender(Host& host, const gpu::Device& device);

  void tell(gpu::StreamRef stream, const Columns& columns);
  /// Each of the answers has `size` bytes.
  AskHandle ask(gpu::StreamRef stream, StreamWaits& waits, Columns columns,
                std::span<std::byte> answers, u32 size, std::optional<Duration> timeout);

 private:
  /// The way that one send takes. No move changes it while this lives.
  struct Path {
    std::shared_lock<std::shared_timed_mutex> unmoved;
    LaneSet& lanes;
    std::shared_ptr<GroupRoute> route{};
    Places places = 1;
    bool is_on_gpu = false;  ///< Whether the messages stay in device memory.
  };

  /// Checks the columns, and finds their path.
  Path path_for(const Columns& columns) const;
  void check_reachable(std::span<const std::byte> memory, const char* what) const;
  bool answers_on_gpu(AnswerPath path) const;
  /// Has the stream sort the plan's columns, and puts the job's signal into the lanes.
  void start(gpu::StreamRef stream, const Path& path, const ColumnPlan& plan,
             ColumnMemory::Block& block);

  Host& host_;
  cuda::ContextRef context_;
  ColumnMemory memory_;
  std::atomic<u32> serial_ = 0;
};

}  // namespace ringlet::detail

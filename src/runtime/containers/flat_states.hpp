// States together with the elements of their containers, as bytes that mean the same anywhere.
//
// In *flat* states, the address in a RawStorage is an offset into a second array of bytes, the
// *contents*. Checkpoints hold that form, and states pass through it on every way between a node
// and the host, or between two nodes.
#pragma once

#include <functional>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/device/common/copy_runs.cuh>

#include "support/state_parts.hpp"

namespace ringlet::detail {

struct FlatStates {
  std::vector<std::byte> states;
  std::vector<std::byte> contents{};

  RINGLET_FIELDS(states, contents);
};

/// Fills `to` with runs of elements, whose `from` is the address that their container has. It is
/// first called with no `to`, so that it can refuse the runs before there is memory for them.
using GatherElements = std::function<void(std::span<std::byte> to, std::span<const CopyRun> runs)>;

/// Reads the elements of the host's own containers.
void gather_from_host(std::span<std::byte> to, std::span<const CopyRun> runs);
/// Reads the contents of flat states, which may come from a file. It throws CheckpointError if a
/// run lies outside them, or if they are read more than once in all.
GatherElements gather_from_contents(Bytes contents);

FlatStates flatten(const ContainerLayout& layout, std::vector<std::byte> states,
                   const GatherElements& gather);

/// Lists the blocks that the states' containers own, at any depth.
std::vector<HeapBlock> blocks_of(const ContainerLayout& layout, std::vector<std::byte> states,
                                 const GatherElements& gather);

/// Has `take` fill in a block for each container of a result of `flatten`, and points the
/// containers at those. Returns the runs of the contents that the caller must then copy to their
/// addresses.
std::vector<CopyRun> assign_blocks(const ContainerLayout& layout, FlatStates& flat,
                                   const std::function<void(std::span<HeapBlock>)>& take);

/// States whose containers are the host's own. It frees those unless they are released.
class HostStates {
 public:
  /// Makes that many states of zeros, for the caller to construct objects in.
  HostStates(ContainerLayout layout, std::size_t count);
  /// `flat` must be a result of `flatten`.
  HostStates(ContainerLayout layout, FlatStates flat);
  ~HostStates();
  HostStates(const HostStates&) = delete;
  HostStates& operator=(const HostStates&) = delete;

  std::byte* at(std::size_t i) { return &bytes_[i * layout_.size()]; }
  FlatStates flattened() const { return flatten(layout_, bytes_, gather_from_host); }
  /// The caller must put the bytes into objects, which then own the containers.
  std::vector<std::byte> release() { return std::exchange(bytes_, {}); }

 private:
  ContainerLayout layout_;
  std::vector<std::byte> bytes_;
};

}  // namespace ringlet::detail

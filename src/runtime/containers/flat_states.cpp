#include "runtime/containers/flat_states.hpp"

#include <cstring>
#include <ringlet/detail/wire/raw_storage.hpp>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

/// Calls `visit(storage, element_type)` for each RawStorage, a level of nesting at a time. That may
/// change the RawStorage, and returns the offset in the contents at which its elements will be once
/// `end_level()` has returned. Levels take the place of recursion, since containers may
/// be nested to any depth.
template <class Visit, class EndLevel>
void for_each_storage(const ContainerLayout& layout, FlatStates& flat, Visit visit,
                      EndLevel end_level) {
  struct Elements {
    u32 type;
    u64 offset;
    u64 count;
  };
  if (!layout.has_containers()) return;
  std::vector<Elements> level{{0, 0, flat.states.size() / layout.size()}};
  for (auto* bytes = &flat.states; !level.empty(); bytes = &flat.contents) {
    for (const Elements& elements : std::exchange(level, {})) {
      const ContainerLayout::Type& type = layout.types[elements.type];
      for (u64 i = 0; i < elements.count; ++i) {
        for (const auto [offset, element] : type.places) {
          std::byte* at = bytes->data() + elements.offset + i * type.size + offset;
          RawStorage storage;
          std::memcpy(&storage, at, sizeof storage);
          const u64 in_contents = visit(storage, layout.types[element]);
          std::memcpy(at, &storage, sizeof storage);
          if (storage.size != 0 && !layout.types[element].places.empty())
            level.push_back({element, in_contents, storage.size});
        }
      }
    }
    end_level();
  }
}

/// Flattens states. `wants(storage, element_type)` says whether to gather a container's elements.
template <class Wants>
FlatStates gather_levels(const ContainerLayout& layout, std::vector<std::byte> states,
                         const GatherElements& gather, Wants wants) {
  FlatStates flat{std::move(states)};
  std::vector<CopyRun> runs;
  u64 added = 0;
  const auto visit = [&](RawStorage& storage, const ContainerLayout::Type& element) {
    const u32 size = wants(storage, element) ? storage.size : 0;
    const u64 offset = size != 0 ? flat.contents.size() + added : 0;
    if (size != 0) runs.push_back({added, storage.address, size * element.size});
    added += size * element.size;
    storage = {offset, size, size};
    return offset;
  };
  for_each_storage(layout, flat, visit, [&] {
    if (runs.empty()) return;
    gather({}, runs);
    flat.contents.resize(flat.contents.size() + added);
    gather(std::span{flat.contents}.last(std::exchange(added, 0)), std::exchange(runs, {}));
  });
  return flat;
}

std::byte* host_address(u64 address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void gather_from_host(std::span<std::byte> to, std::span<const CopyRun> runs) {
  if (to.empty()) return;
  for (const CopyRun& run : runs) std::memcpy(&to[run.to], host_address(run.from), run.bytes);
}

GatherElements gather_from_contents(Bytes contents) {
  return [contents, left = contents.size()](std::span<std::byte> to,
                                            std::span<const CopyRun> runs) mutable {
    for (const CopyRun& run : runs) {
      if (!to.empty()) {
        std::memcpy(&to[run.to], &contents[run.from], run.bytes);
      } else if (run.bytes > left || run.from > contents.size() - run.bytes) {
        throw CheckpointError{"its checksum holds, but the elements of a container are wrong"};
      } else {
        left -= run.bytes;
      }
    }
  };
}

FlatStates flatten(const ContainerLayout& layout, std::vector<std::byte> states,
                   const GatherElements& gather) {
  return gather_levels(layout, std::move(states), gather,
                       [](RawStorage, const ContainerLayout::Type&) { return true; });
}

std::vector<HeapBlock> blocks_of(const ContainerLayout& layout, std::vector<std::byte> states,
                                 const GatherElements& gather) {
  std::vector<HeapBlock> blocks;
  gather_levels(layout, std::move(states), gather,
                [&](RawStorage storage, const ContainerLayout::Type& element) {
                  if (storage.capacity != 0)
                    blocks.push_back({storage.as<std::byte>(),
                                      Heap::class_for(storage.capacity * element.size)});
                  return !element.places.empty();
                });
  return blocks;
}

std::vector<CopyRun> assign_blocks(const ContainerLayout& layout, FlatStates& flat,
                                   const std::function<void(std::span<HeapBlock>)>& take) {
  std::vector<HeapBlock> blocks;
  const auto list = [&](const RawStorage& storage, const ContainerLayout::Type& element) {
    if (storage.size != 0)
      blocks.push_back({nullptr, Heap::class_for(storage.size * element.size)});
    return storage.address;
  };
  for_each_storage(layout, flat, list, [] {});
  if (!blocks.empty()) take(blocks);

  std::vector<CopyRun> runs;
  runs.reserve(blocks.size());
  const auto point = [&](RawStorage& storage, const ContainerLayout::Type& element) {
    const RawStorage before = std::exchange(storage, {});
    if (before.size == 0) return before.address;
    const HeapBlock block = blocks[runs.size()];
    storage = {reinterpret_cast<u64>(block.address), before.size,
               RawStorage::capacity_of(block.size_class, element.size)};
    runs.push_back({storage.address, before.address, before.size * element.size});
    return before.address;
  };
  for_each_storage(layout, flat, point, [] {});
  return runs;
}

HostStates::HostStates(ContainerLayout layout, std::size_t count)
    : layout_(std::move(layout)), bytes_(count * layout_.size()) {}

HostStates::HostStates(ContainerLayout layout, FlatStates flat) : layout_(std::move(layout)) {
  const auto take = [](std::span<HeapBlock> blocks) {
    try {
      for (HeapBlock& block : blocks)
        block.address =
            static_cast<std::byte*>(::operator new (std::size_t{1} << block.size_class));
    } catch (const std::bad_alloc&) {
      for (const HeapBlock& block : blocks) ::operator delete(block.address);
      throw;
    }
  };
  for (const CopyRun& run : assign_blocks(layout_, flat, take))
    std::memcpy(host_address(run.to), &flat.contents[run.from], run.bytes);
  bytes_ = std::move(flat.states);
}

// NOLINTNEXTLINE(bugprone-exception-escape): it needs memory only for a list of the blocks
HostStates::~HostStates() {
  for (const HeapBlock& block : blocks_of(layout_, release(), gather_from_host))
    ::operator delete(block.address);
}

}  // namespace ringlet::detail

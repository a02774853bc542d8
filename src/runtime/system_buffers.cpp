// System's members about buffers that are not templates.
#include <fmt/format.h>

#include <ringlet/system.hpp>

#include "runtime/coordinator.hpp"
#include "runtime/hosts/argument_digest.hpp"
#include "runtime/hosts/flush.hpp"

namespace ringlet {
namespace detail {
namespace {

/// The most of a buffer that one call between ranks carries.
constexpr u64 buffer_piece_bytes = u64{64} << 20;

// These are what one rank may ask of the Runtime by itself.

Buffers::Entry allocate_zeroed(Runtime& runtime, std::size_t bytes, u32 node) {
  return runtime.buffers().allocate(bytes, node);
}

BufferId adopt_memory(Runtime& runtime, std::byte* data, std::size_t bytes, u32 node,
                      bool is_pinned) {
  return runtime.buffers().adopt({data, bytes}, node, is_pinned);
}

std::vector<std::byte> read_piece(Runtime& runtime, BufferId piece) {
  std::vector<std::byte> values(piece.bytes);
  runtime.buffers().read(piece, values);
  return values;
}

void write_piece(Runtime& runtime, BufferId piece, Bytes values) {
  runtime.buffers().write(piece, values);
}

void release_whole(Runtime& runtime, BufferId buffer) { runtime.buffers().release(buffer); }

/// Calls `visit(piece, offset)` for each piece of a buffer, and at least once.
template <class Visit>
void for_each_piece_of(BufferId buffer, Visit visit) {
  for (u64 done = 0; done == 0 || done < buffer.bytes; done += buffer_piece_bytes) {
    visit(BufferId{buffer.place + (done << BufferId::number_bits),
                   std::min(buffer_piece_bytes, buffer.bytes - done)},
          done);
  }
}

void write_whole(const Coordinator& coordinator, BufferId buffer, Bytes values) {
  if (Runtime* runtime = coordinator.runtime()) return runtime->buffers().write(buffer, values);
  for_each_piece_of(buffer, [&](BufferId piece, u64 offset) {
    coordinator.leader().call<&write_piece>(piece, values.subspan(offset, piece.bytes));
  });
}

}  // namespace
}  // namespace detail

using detail::for_each_piece_of;
using detail::write_whole;

detail::BufferId System::allocate_buffer(std::size_t count, std::size_t size, detail::Bytes initial,
                                         std::optional<NodeIndex> node) {
  const detail::Host& host = coordinator().host();
  const detail::LocalNodes local = host.routing().topology().local;
  const detail::Buffers::Entry entry = coordinator().leader().call<&detail::allocate_zeroed>(
      detail::Buffers::bytes_for(count, size), node.value_or(local.first));
  // No handler has the buffer's id yet.
  if (local.has(entry.node)) {
    detail::store<std::byte>(host.nodes().node(entry.node - local.first), entry.data, initial);
  } else if (!initial.empty()) {
    write_whole(coordinator(), entry.id, initial);
  }
  return entry.id;
}

detail::BufferId System::replicate_buffer(std::size_t count, std::size_t size, detail::Bytes values,
                                          bool has_padding) {
  const std::size_t bytes = detail::Buffers::bytes_for(count, size);
  return coordinator().together(
      [&] {
        return detail::CollectiveCall{fmt::format("replicate, of {} bytes", bytes),
                                      has_padding ? 0 : detail::digest_of(values)};
      },
      [&](detail::Runtime& runtime) { return runtime.buffers().replicate(values); });
}

detail::BufferId System::adopt_buffer(std::byte* data, std::size_t count, std::size_t size,
                                      std::size_t alignment) {
  const detail::Host& host = coordinator().host();
  detail::LocalRank& nodes = host.nodes();
  const std::size_t bytes = detail::Buffers::bytes_for(count, size);
  detail::Buffers::check_adopted(nodes, {data, bytes}, alignment);
  return coordinator().leader().call<&detail::adopt_memory>(
      data, bytes, host.routing().topology().local.first,
      bytes != 0 && nodes.node(0).is_pinned(data));
}

void System::read_buffer(detail::BufferId buffer, std::span<std::byte> values) {
  await_sends(coordinator().host());
  if (detail::Runtime* runtime = coordinator().runtime())
    return runtime->buffers().read(buffer, values);
  for_each_piece_of(buffer, [&](detail::BufferId piece, detail::u64 offset) {
    std::ranges::copy(coordinator().leader().call<&detail::read_piece>(piece),
                      values.subspan(offset).begin());
  });
}

void System::write_buffer(detail::BufferId buffer, detail::Bytes values) {
  if (values.size() != buffer.bytes) {
    throw InvalidArgument{fmt::format("{} bytes were given for a buffer of {}; write to a slice",
                                      values.size(), buffer.bytes)};
  }
  await_sends(coordinator().host());
  write_whole(coordinator(), buffer, values);
}

void System::release_buffer(detail::BufferId buffer) {
  await_sends(coordinator().host());
  coordinator().leader().call<&detail::release_whole>(buffer);
}

}  // namespace ringlet

#include <fmt/core.h>

#include <ringlet/builtins.cuh>

#include "runtime/checkpoint/messages.hpp"

namespace ringlet::detail {
namespace {

/// Only the pages that are touched take memory.
template <class T>
Memory zeroed(std::size_t count) {
  const Memory memory{static_cast<std::byte*>(std::calloc(count + 1, sizeof(T))), std::free};
  if (!memory) throw OutOfMemory{"there is no host memory for the messages of a checkpoint"};
  const auto misalignment = reinterpret_cast<std::uintptr_t>(memory.get()) % alignof(T);
  return {memory, memory.get() + (alignof(T) - misalignment) % alignof(T)};
}

}  // namespace

QueueDraft::QueueDraft(NodeParts node) : node_(node), draft_(node.memory.node()) {
  Arena& arena = draft_.arena;
  const std::size_t pages = arena.pages.capacity + 1;
  groups_ = fetch(node.backend, draft_.groups, table_entries);
  tails_ = fetch(node.backend, draft_.queues, draft_.queue_count());
  links_ = fetch(node.backend, arena.links, pages);
  credit_ = fetch(node.backend, arena.counters, 1);
  pages_ = fetch(node.backend, arena.pages.counters, 1);
  words_ = zeroed<Word>(pages * arena.page_words);
  draft_.groups = groups_.data();
  draft_.queues = tails_.data();
  arena = {as<Word>(words_),
           links_.data(),
           credit_.data(),
           {nullptr, pages_.data(), 0, arena.pages.capacity},
           arena.page_words};
}

void QueueDraft::add(const StoredMessage& message) {
  Header header{message.header};
  if (header.form() == Form::broadcast) return add_broadcast(message);
  const bool for_clerk = header.group() == clerk_group;
  if (for_clerk) header = header.with_index(header.index() % draft_.shards.count);
  if (message.body.bytes.empty()) return post(header, message.token, message.bytes.bytes);

  std::vector<u32> parts = message.bytes.values<u32>();
  const PackedHead head = place(read_as<PackedHead>(parts.data()), message.body.bytes);
  const std::span bytes = std::as_writable_bytes(std::span{parts});
  std::memcpy(bytes.data(), &head, sizeof head);
  // The host's answer has the head again, for the message that the clerk makes of it.
  if (for_clerk) std::memcpy(&bytes[sizeof head + sizeof(HostAnswer)], &head, sizeof head);
  post(header, message.token, bytes);
}

void QueueDraft::add_broadcast(const StoredMessage& message) {
  const Header first{message.header};
  if (message.shards == draft_.shards.count &&
      message.run_shift == groups_[first.group()].spread.run_shift) {
    return post(first, message.token, message.bytes.bytes);
  }
  // Its receivers no longer share a shard.
  const Shards before = Shards::of(message.shards);
  const Spread spread{~0U, 0, static_cast<u8>(message.run_shift), 0};
  for (u32 n = 0;; ++n) {
    const u64 index = before.nth_on_shard(spread, first.index(), n);
    if (index >= message.token) return;
    const Header to = first.with_index(static_cast<u32>(index));
    post(to.with_form(form_of_part(to, true)), index + 1, message.bytes.bytes);
  }
}

void QueueDraft::post(Header header, u64 token, Bytes bytes) {
  Worker worker{draft_};
  const bool posted =
      post_bytes(worker, header, token, bytes.data(), static_cast<u32>(bytes.size()));
  draft_.arena.refund(worker.surrender());
  if (posted) return;
  throw CheckpointError{fmt::format("its messages do not fit in Options::queue_bytes, {}",
                                    node_.mailbox.status.options.queue_bytes)};
}

PackedHead QueueDraft::place(PackedHead head, Bytes body) {
  node_.memory.provide_bodies(node_.mailbox.bodies);
  const u32 capacity = node_.memory.node().ring_for(head.route()).capacity;
  BodyDraft& draft = bodies_.at(static_cast<u32>(head.route()) - 1);
  if (!draft.units) draft.units = zeroed<BodyLabel>(capacity);
  const BodyRing ring{as<BodyLabel>(draft.units), &draft.cursors, capacity};
  const u32 unit = ring.reserve(body.size());
  if (unit == BodyRing::no_room) {
    throw CheckpointError{fmt::format("its packed messages do not fit in Options::body_bytes, {}",
                                      node_.mailbox.status.options.body_bytes)};
  }
  std::copy(body.begin(), body.end(), ring.bytes(unit));
  return PackedHead::at(head.size, head.route(), unit);
}

void QueueDraft::upload() const {
  NodeBackend& backend = node_.backend;
  const Node& node = node_.memory.node();
  const std::size_t pages = pages_.front().fresh + 1;
  store<Word>(backend, node.arena.words, {as<Word>(words_), pages * node.arena.page_words});
  store<PageLinks>(backend, node.arena.links, links_);
  store<ArenaCounters>(backend, node.arena.counters, credit_);
  store<FreeCounters>(backend, node.arena.pages.counters, pages_);
  store<QueueTail>(backend, node.queues, tails_);
  for (std::size_t route = 0; route < bodies_.size(); ++route) {
    const BodyDraft& draft = bodies_[route];
    if (!draft.units) continue;
    store<BodyLabel>(backend, node.bodies[route].units,
                     {as<BodyLabel>(draft.units), draft.cursors.used});
    store<BodyCursors>(backend, node.bodies[route].cursors, {&draft.cursors, 1});
  }
}

}  // namespace ringlet::detail

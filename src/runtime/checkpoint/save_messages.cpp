#include "runtime/checkpoint/encoding.hpp"
#include "runtime/checkpoint/messages.hpp"

namespace ringlet::detail {
namespace {

/// What is for the host's own waiters or its log, and what a phase starts afresh.
bool ends_with_the_process(Header header) {
  if (header.group() == host_group) return header.index() <= journal_port;
  return header.group() == flush_group ||
         (header.signal() &&
          (signal_of(header) == Signal::wave || signal_of(header) == Signal::wave_done));
}

class MessageSaver {
 public:
  explicit MessageSaver(NodeParts node)
      : node_(node),
        layout_(node.memory.node()),
        encode_([this](Bytes bytes) { saved_.insert(saved_.end(), bytes.begin(), bytes.end()); }) {}

  Blob save() {
    const auto tails = fetch(node_.backend, layout_.queues, layout_.queue_count());
    const auto consumers = fetch(node_.backend, layout_.consumers, layout_.queue_count());
    for (u32 queue = 0; queue < layout_.queue_count(); ++queue) {
      const ConsumerState& consumer = consumers[queue];
      if (consumer.solo.header.bits != 0) add_solo(queue, consumer.solo);
      std::vector<Word> words;
      if (queue >= layout_.actor_queues)
        words = node_.mailbox.outlets.unfinished(queue - layout_.actor_queues);
      fetch_queue(consumer.queue, tails[queue].tail, words);
      add_words(words, consumer.batch.words != 0 ? consumer.batch.done : 0, consumer.batch.words);
    }
    // What a sender has in its lane is newer than what it has in the queues.
    for (const RingBuffer& lane : node_.mailbox.lanes.rings()) {
      std::vector<Word> words;
      // A GPU may have taken words whose tail is not yet published.
      for (u32 at = lane.head(), end = lane.tail(); ahead(end, at) > 0; ++at)
        words.push_back(lane.peek(at));
      add_words(words, 0, 0);
    }
    encode_.flush();
    return Blob::of(std::move(saved_));
  }

 private:
  void fetch_queue(QueueHead from, u32 tail, std::vector<Word>& words) {
    const Arena& arena = layout_.arena;
    for (u32 ticket = from.head; ticket != tail;) {
      if (arena.page_start(ticket) != from.page.first()) {
        if (links_.empty()) links_ = fetch(node_.backend, arena.links, arena.pages.capacity + 1);
        from.page = {links_[from.page.id() >> 1].next};
      }
      const u32 count = std::min(tail - ticket, from.page.first() + arena.page_words - ticket);
      const std::vector<Word> page = fetch(node_.backend, &arena.slot(from.page, ticket), count);
      words.insert(words.end(), page.begin(), page.end());
      ticket += count;
    }
  }

  /// Of the first `batch` words, those whose bits are in `done` have been handled.
  void add_words(const std::vector<Word>& words, u32 done, u32 batch) {
    std::vector<u32> parts;
    for (std::size_t head = 0, count = 0; head < words.size(); head += count) {
      for (count = 1; header_of(words[head + count - 1]).more();) ++count;
      if (head < batch && (done >> head & 1) != 0) continue;
      parts.resize(3 * count);
      for (u32 i = 0; i < count; ++i) unpack(parts.data(), i, words[head + i]);
      add(header_of(words[head]), std::span{parts}.subspan(1));
    }
  }

  void add_solo(u32 queue, Solo solo) {
    auto held =
        fetch(node_.backend, layout_.scratch_of(queue).base, layout_.scratch_bytes / sizeof(u32));
    const Scratch scratch{held.data()};
    const u32* body = scratch.body(solo.header);
    // What outgrew the scratch was for no actor.
    const auto room = static_cast<std::size_t>(held.data() + held.size() - body);
    const std::span parts{body, std::min<std::size_t>(3 * scratch.words() - 1, room)};
    if (solo.header.form() != Form::broadcast) {
      if (solo.served == 0) add(solo.header, parts);
      return;
    }
    const u64 next =
        layout_.shards.nth_on_shard(spread_of(solo.header), solo.header.index(), solo.served);
    if (next < token_of(body)) add(solo.header.with_index(static_cast<u32>(next)), parts);
  }

  Spread spread_of(Header header) const { return node_.mailbox.spreads[header.group()]; }

  void add(Header header, std::span<const u32> body) {
    header.bits &= ~(lap_bit | more_bit);
    if (ends_with_the_process(header)) return;
    const std::span message = body.subspan(header.has_token() ? 2 : 0);
    StoredMessage stored{
        header.bits, header.has_token() ? token_of(body.data()) : 0, 0, 0, {std::as_bytes(message)},
        {}};
    if (header.form() == Form::ask && !is_request(stored.token)) stored.token = 0;
    if (header.form() == Form::broadcast) {
      stored.run_shift = spread_of(header).run_shift;
      stored.shards = layout_.shards.count;
    }
    if (header.packed()) {
      const auto head = read_as<PackedHead>(message.data());
      if (head.route() != BodyRoute::in_slots) {
        stored.body = {{layout_.ring_for(head.route()).bytes(head.unit()), head.size},
                       nullptr,
                       &node_.backend};
      }
    }
    encode_(stored);
  }

  NodeParts node_;
  const Node& layout_;
  std::vector<PageLinks> links_;
  std::vector<std::byte> saved_;
  Encoder encode_;
};

}  // namespace

Blob save_messages(NodeParts node) { return MessageSaver{node}.save(); }

void for_each_message(const Blob& messages, const std::function<void(StoredMessage&)>& visit) {
  for (Decoder decode{{messages.bytes}}; !decode.ended();) {
    StoredMessage message{};
    decode(message);
    visit(message);
  }
}

}  // namespace ringlet::detail

#include "cluster/mpi_transport.hpp"

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// Once a frame is this large, no further channel's words are added to it.
constexpr std::size_t full_frame_bytes = std::size_t{4} << 20;
/// A copy between two nodes' memories crosses in blocks of this size.
constexpr std::size_t block_bytes = std::size_t{16} << 20;

/// The byte offset of a packed message's PackedHead within its words.
std::size_t packed_head_offset(Header header) {
  return header.has_token() ? 2 * sizeof(Word) - continuation_bytes : sizeof(Word) - head_bytes;
}

/// Returns the PackedHead of the message at `position`, if that message has a body outside its
/// words.
std::optional<PackedHead> body_of(const RingBuffer& ring, u32 position) {
  const Header header = header_of(ring.slot(position));
  if (!header.packed()) return std::nullopt;
  const Word words[] = {ring.slot(position), header.more() ? ring.slot(position + 1) : Word{}};
  PackedHead head{};
  std::memcpy(&head, bytes_of(words) + packed_head_offset(header), sizeof head);
  return head.route() != BodyRoute::in_slots ? std::optional{head} : std::nullopt;
}

std::vector<std::byte> copy_of(Binary bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

void MpiTransport::connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels,
                           std::function<void(u32)> wake) {
  wake_ = std::move(wake);
  for (const RemoteChannel& remote_channel : remote_channels) {
    const u32 from = plan.rank_of_node[remote_channel.from];
    if (from == plan.rank) {
      neighbours_[plan.rank_of_node[remote_channel.to]].out.push_back(
          {remote_channel.ring, remote_channel.from});
    } else {
      neighbours_[from].in.push_back({remote_channel.ring, remote_channel.to});
    }
  }
  exchange_->attach(channels_of(system_), *this);
}

void MpiTransport::open_bodies(BodyRing inbound) {
  const std::lock_guard lock{mutex_};
  bodies_ = inbound;
  bodies_.cursors = &cursors_;
}

std::vector<u32> MpiTransport::restart(const std::function<void()>& reset) {
  const std::lock_guard lock{mutex_};
  ++epoch_;
  cursors_ = {1, 0, 0};
  std::vector<u32> hosts_bodies;
  for (auto& [rank, neighbour] : neighbours_) {
    for (Outbound& channel : neighbour.out) {
      for (const SentBody& body : channel.bodies) {
        if (body.head.route() == BodyRoute::to_node) hosts_bodies.push_back(body.head.unit());
      }
      channel = {channel.ring, channel.node};
    }
    for (Inbound& channel : neighbour.in) channel = {channel.ring, channel.node};
  }
  reset();
  return hosts_bodies;
}

void MpiTransport::transfer(LocalBackend& node, const MemoryTransfer& transfer) {
  const bool is_on_gpu = node.kind() == Backend::cuda;
  const bool is_staged = is_on_gpu && !exchange_->is_cuda_aware();
  if (is_on_gpu && !is_staged) log().debug("MPI copies {} bytes of a GPU's memory", transfer.bytes);
  std::vector<std::byte> staging(is_staged ? std::min(transfer.bytes, block_bytes) : 0);
  // The other rank waits for every block, whatever goes wrong here.
  std::vector<std::function<void()>> steps;
  for (std::size_t done = 0; done < transfer.bytes; done += block_bytes) {
    const std::span block{transfer.data + done, std::min(block_bytes, transfer.bytes - done)};
    BlockCopy copy{transfer.other_rank, transfer.number,
                   is_staged ? std::span{staging}.first(block.size()) : block, transfer.sends};
    if (is_on_gpu && !is_staged) copy.prepare = [&node] { node.make_current(); };
    if (is_staged && transfer.sends)
      steps.emplace_back([&node, block, copy] { node.read(copy.memory, block.data()); });
    steps.emplace_back([this, copy] { exchange_->copy(copy); });
    if (is_staged && !transfer.sends)
      steps.emplace_back([&node, block, copy] { node.write(block, copy.memory.data()); });
  }
  await_all(steps);
}

bool MpiTransport::poll() {
  const std::lock_guard lock{mutex_};
  bool any = false;
  Frame frame;
  for (auto& [rank, neighbour] : neighbours_) {
    if (exchange_->is_behind(rank)) continue;
    if (frame.size() == 0) frame = Frame::of(channels_of(system_), epoch_, exchange_->rank());
    const std::size_t empty = frame.size();
    for (u32 i = 0; i < neighbour.in.size(); ++i) acknowledge(neighbour.in[i], i, frame);
    // Each frame starts with a different channel, so that the others' bodies starve none.
    const auto count = static_cast<u32>(neighbour.out.size());
    for (u32 i = 0; i < count && frame.size() < full_frame_bytes; ++i) {
      const u32 index = (neighbour.first_channel + i) % count;
      collect(neighbour.out[index], index, frame);
    }
    if (frame.size() == empty) continue;
    ++neighbour.first_channel;
    exchange_->send_words(rank, std::exchange(frame, {}));
    any = true;
  }
  return any;
}

void MpiTransport::collect(Outbound& channel, u32 index, Frame& frame) const {
  const RingBuffer& ring = channel.ring;
  if (const u32 pressure = observe(ring.cursors->pressure); pressure != channel.pressure)
    frame.put(ChannelUpdate{ChannelUpdate::pressure, index, channel.pressure = pressure});

  // Take whole messages, up to and including the first one that has a body.
  const u32 start = channel.sent;
  u32 last_message = 0;
  std::optional<PackedHead> body;
  for (u32 at = start, limit = ring.limit(); at != limit && !body; ++at) {
    const Word word = ring.peek(at);
    if (!ring.holds(at, word)) break;
    if (header_of(word).more()) continue;
    last_message = channel.sent - start;
    body = body_of(ring, std::exchange(channel.sent, at + 1));
  }
  const u32 count = channel.sent - start;
  if (count == 0) return;
  const u32 before_wrap = std::min(count, ring.capacity - start % ring.capacity);
  frame.put(ChannelUpdate{ChannelUpdate::words, index, last_message},
            std::as_bytes(std::span{&ring.slot(start), before_wrap}),
            std::as_bytes(std::span{&ring.slot(0), count - before_wrap}),
            body ? Binary{bodies_.bytes(body->unit()), body->size} : Binary{});
  if (body) channel.bodies.push_back({channel.sent, *body});
}

void MpiTransport::acknowledge(Inbound& channel, u32 index, Frame& frame) const {
  for (; !channel.deferred.empty(); channel.deferred.pop_front()) {
    const auto& [last_message, words, wrapped_words, body] = channel.deferred.front();
    if (!write(channel, last_message, {words, wrapped_words, body})) break;
  }
  // The head is reported in steps of an eighth of the ring, which still leaves the sender room for
  // the longest message. While the sender keeps a body, every advance is reported.
  const u32 head = channel.ring.head();
  if (head - channel.reported < (channel.last_body ? 1 : channel_words / 8)) return;
  frame.put(ChannelUpdate{ChannelUpdate::head, index, channel.reported = head});
  if (channel.last_body && ahead(head, *channel.last_body) >= 0) channel.last_body.reset();
}

void MpiTransport::receive(Frame& frame) {
  const std::lock_guard lock{mutex_};
  if (frame.get<u64>() != epoch_) return;
  Neighbour& neighbour = neighbours_.at(frame.get<u32>());
  while (!frame.ended()) {
    const auto update = frame.get<ChannelUpdate>();
    if (update.kind == ChannelUpdate::head) {
      move_head(neighbour.out.at(update.channel), update.value);
      continue;
    }
    Inbound& channel = neighbour.in.at(update.channel);
    if (update.kind == ChannelUpdate::pressure) {
      publish(channel.ring.cursors->pressure, update.value);
      continue;
    }
    const Payload payload{frame.get<Binary>(), frame.get<Binary>(), frame.get<Binary>()};
    if (channel.deferred.empty() && write(channel, update.value, payload)) continue;
    channel.deferred.push_back({update.value, copy_of(payload.words),
                                copy_of(payload.wrapped_words), copy_of(payload.body)});
  }
}

bool MpiTransport::write(Inbound& channel, u32 last_message, const Payload& payload) const {
  const auto write_words = [&](Binary words) {
    const RingBuffer ring = channel.ring;
    u32 position = channel.written;
    for (std::size_t at = 0; at < words.size(); at += sizeof(Word)) {
      Word word{};
      std::memcpy(&word, &words[at], sizeof word);
      ring.write(position++, word);
    }
    ring.publish_tail(channel.written = position);
    wake_(channel.node);
  };
  if (payload.body.empty()) {
    write_words(payload.words);
    write_words(payload.wrapped_words);
    return true;
  }

  const auto body_bytes = static_cast<u32>(payload.body.size());
  const u32 unit = bodies_.reserve(body_bytes);
  if (unit == BodyRing::no_room) return false;
  std::memcpy(bodies_.bytes(unit), payload.body.data(), body_bytes);

  // The last message owns the body, so it is held back until it points at this rank's copy.
  std::vector<std::byte> owner;
  std::size_t bytes_before_owner = last_message * sizeof(Word);
  for (const Binary words : {payload.words, payload.wrapped_words}) {
    const Binary earlier = words.first(std::min(bytes_before_owner, words.size()));
    const Binary rest = words.subspan(earlier.size());
    write_words(earlier);
    owner.insert(owner.end(), rest.begin(), rest.end());
    bytes_before_owner -= earlier.size();
  }
  Header header;
  std::memcpy(&header.bits, owner.data(), sizeof header.bits);
  const PackedHead head = PackedHead::at(body_bytes, BodyRoute::from_node, unit);
  std::memcpy(&owner.at(packed_head_offset(header)), &head, sizeof head);
  write_words(owner);
  channel.last_body = channel.written;
  return true;
}

void MpiTransport::move_head(Outbound& channel, u32 head) const {
  channel.ring.publish_head(head);
  for (; !channel.bodies.empty() && ahead(head, channel.bodies.front().end) >= 0;
       channel.bodies.pop_front()) {
    bodies_.release(channel.bodies.front().head.unit());
    // A host thread that waits for the room polls only while a node runs.
    wake_(channel.node);
  }
}

}  // namespace ringlet::detail

// Splits a broadcast into parts, which go through the same queues as tells and so keep their order.
//
// There is one part for each shard of this node that has receivers, and one for each other node,
// which splits its part in turn. A shard skips the actors of its part that live on another node.
//
// While a move holds a group's messages, the homes that its parts will find are not known. So a new
// broadcast then has parts for every shard and every node, and they wait in the held queue.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

/// Returns the form for a part. A part with one receiver (`alone`) goes as a tell, with three
/// exceptions. A question or a fold must be staged. To a pool or a keyed group, a tell would be
/// read as carrying a key. With a packed message, a tell could take a long body that the other
/// receivers cannot be sent.
constexpr Form form_of_part(Header to, bool alone) {
  const bool is_staged = to.has(question_bit) || to.group() == system_actor_group;
  return alone && !is_staged && !to.pooled() && !to.packed() ? Form::tell : Form::broadcast;
}

struct BroadcastPart {
  Header header;
  u32 end;  ///< The index past the last receiver, or zero if there is nothing to send.
  u32 queue;
  u64 token;
};

/// The other nodes for which a broadcast gets parts.
enum class Peers : u32 {
  none,
  proxied,  ///< Those whose proxy this node is. The host sends the broadcast to each proxy.
  all,
};

/// The parts of one broadcast: first those for this node's shards, then those for other nodes.
class BroadcastParts {
 public:
  /// Splits a broadcast to the actors from `to` up to `end`. It covers the actors on this node and
  /// on `peers`, whose parts go through `channel`.
  RINGLET_DETAIL_INLINE BroadcastParts(const Node& node, Header to, u32 end, Peers peers,
                                       u32 channel)
      : node_(node),
        to_(to),
        end_(end),
        channel_(channel),
        peers_(peers),
        is_held_(peers == Peers::all && node.holds(to)),
        spread_(node.groups[to.group()].spread),
        here_(node.linked() ? indices_on(node.links.self) : Span{to.index(), end}) {
    if (!here_.empty()) {
      const u32 runs = ((here_.end - 1) >> spread_.run_shift) - first_run() + 1;
      local_ = runs < node.queues.shards.count ? runs : node.queues.shards.count;
    }
    size_ = local_ + (peers != Peers::none && to.index() < end ? node.links.nodes - 1 : 0);
  }

  /// Numbers a broadcast to a pool; see spawn_order.hpp. Call it once, just before sending the
  /// parts.
  RINGLET_DETAIL_INLINE void draw_number() {
    if (local_ != 0 && to_.pooled() && !is_held_ && node_.groups[to_.group()].count != 0)
      number_ = node_.groups.details_of(to_).broadcasts.next();
  }

  /// The token of the broadcast as a whole, which has its number.
  RINGLET_DETAIL_INLINE u64 token() const { return number_.in_token(end_); }
  /// Takes the number from such a token.
  RINGLET_DETAIL_INLINE void take_number(u64 token) { number_ = {static_cast<u32>(token >> 32)}; }

  RINGLET_DETAIL_INLINE u32 size() const { return size_; }

  RINGLET_DETAIL_INLINE BroadcastPart operator[](u32 i) const {
    if (i >= local_) {
      const u32 peer = i - local_ + (i - local_ >= node_.links.self ? 1 : 0);
      const Span there =
          peers_ == Peers::all || node_.links.is_proxy_of(peer) ? indices_on(peer) : Span{};
      return {to_.with_index(there.first).with_form(Form::broadcast), there.end,
              or_held(node_.queue_to(peer, channel_)), for_peer_bit | u64{peer} << 32 | there.end};
    }
    const u32 index = i == 0 ? here_.first : (first_run() + i) << spread_.run_shift;
    const bool alone =
        !node_.linked() && node_.queues.shards.nth_on_shard(spread_, index, 1) >= here_.end;
    return {to_.with_index(index).with_form(form_of_part(to_, alone)), here_.end,
            or_held(node_.queues.shards.owner(spread_, index)), number_.in_token(here_.end)};
  }

  /// Counts a part that could not be sent.
  RINGLET_DETAIL_INLINE void lose(BroadcastPart part, Cause cause) const {
    const u32 first = part.header.index();
    node_.count_lost(cause, to_,
                     to_.pooled() ? 1
                     : part.queue >= node_.queues.for_actors
                         ? part.end - first
                         : node_.queues.shards.count_on_shard(spread_, first, part.end));
  }

 private:
  RINGLET_DETAIL_INLINE u32 first_run() const { return here_.first >> spread_.run_shift; }
  RINGLET_DETAIL_INLINE u32 or_held(u32 queue) const {
    return is_held_ ? node_.held_queue() : queue;
  }
  RINGLET_DETAIL_INLINE Span indices_on(u32 node) const {
    if (is_held_) return to_.index() < end_ ? Span{to_.index(), end_} : Span{};
    return node_.links.homes[to_.group()].narrowed({to_.index(), end_}, node);
  }

  const Node& node_;
  Header to_;
  u32 end_;
  u32 channel_;
  Peers peers_;
  bool is_held_;
  Spread spread_;
  Span here_;
  u32 local_ = 0;
  u32 size_ = 0;
  BroadcastNumber number_;
};

}  // namespace ringlet::detail

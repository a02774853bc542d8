// Groups share queues, and a count for each group would cost every send another atomic. So the host
// samples a few stretches of the queues, and takes them to stand for the rest.
//
// The thread that calls `System::metrics` reads while the workers run, and writes nothing. The
// races make the result less exact, and do no other harm:
// - Heads and tails move between two copies. So the heads are read before and after the tails.
// - A page may be emptied and reused while it is read. So every link is checked against its ticket
//   and the arena's bounds, and every slot against its lap bit.
#include "runtime/metrics/backlog.hpp"

#include <optional>

#include "runtime/metrics/peeking.hpp"

namespace ringlet::detail {
namespace {

/// Each stretch costs up to five copies from the node.
constexpr u64 most_ranges = 32;

/// Slots past this many in one queue count as overflow.
u32 usual_depth(const Node& node) { return std::min(node.queues.arena.page_words, 1024U); }

struct Waiting {
  u32 queue;
  u32 head;
  u32 depth;
  Word newest;
};

// The queues move on between the copies, so a depth is the mean of the tail's distances from the
// head before and the head after.
std::vector<Waiting> measure_queues(WordSource& source, const Queues& all) {
  const u32 count = all.host_of(all.shards.count);
  const auto heads = [&] {
    return peek_each<ConsumerState>(source, &all.consumers->queue.head, count);
  };
  const std::vector<u64> before = heads();
  const std::vector<QueueTail> ends = peek_all(source, all.tails, count);
  const std::vector<u64> after = heads();
  std::vector<Waiting> queues;
  for (u32 queue = 0; queue < count; ++queue) {
    if (queue >= all.for_actors && queue < all.host_of(0)) continue;
    const u32 tail = ends[queue].tail;
    const auto twice = std::int64_t{ahead(tail, static_cast<u32>(before[queue]))} +
                       ahead(tail, static_cast<u32>(after[queue]));
    const auto depth = static_cast<u32>(std::max<std::int64_t>(twice / 2, 0));
    queues.push_back({queue, tail - depth, depth, ends[queue].newest});
  }
  return queues;
}

/// Reads slots of running queues. Pages may be reused meanwhile, so it trusts no link and no slot.
class QueueSampler {
 public:
  QueueSampler(WordSource& source, const Arena& arena)
      : source_(source),
        arena_(arena),
        links_(peek_all(
            source, arena.links,
            std::min(peek_all(source, arena.pages.counters, 1)[0].fresh, arena.pages.capacity) +
                std::size_t{1})) {}

  /// Returns the receiver of each slot from `ticket` on, for up to `count` slots within that page.
  std::vector<Header> receivers(Word newest, u32 ticket, u32 count) const {
    std::vector<Header> headers = read(newest, ticket, count);
    if (headers.empty()) return {};
    Header head = headers[0];
    if (!head.is_head()) {
      const std::vector<Header> earlier = read(newest, ticket - head.distance_to_head(), 1);
      if (!earlier.empty()) head = earlier[0];
    }
    for (Header& header : headers) {
      if (header.is_head()) head = header;
      header = head;
    }
    std::erase_if(headers, [](Header header) { return !header.is_head(); });
    return headers;
  }

  /// Returns the receivers of up to `count` of the queue's newest slots.
  std::vector<Header> latest_receivers(const QueueTail* queue, u32 count) const {
    const QueueTail end = peek_all(source_, queue, 1)[0];
    count = std::min(count, end.tail - arena_.page_start(end.tail - 1));
    return receivers(end.newest, end.tail - count, count);
  }

 private:
  /// Finds a ticket's page by walking back from the newest, since the oldest are freed first.
  std::optional<PageRef> page_of(Word newest, u32 ticket) const {
    const u32 first = arena_.page_start(ticket);
    PageRef page = page_for(arena_, newest, ticket);
    for (;;) {
      const u32 number = page.id() >> 1;
      if (number == 0 || number > arena_.pages.capacity) return {};
      if (page.first() == first) return page;
      if (number >= links_.size() || ahead(page.first(), first) < 0) return {};
      const PageRef previous{links_[number].previous};
      if (previous.first() != page.first() - arena_.page_words) return {};
      page = previous;
    }
  }

  std::vector<Header> read(Word newest, u32 ticket, u32 count) const {
    const std::optional<PageRef> page = page_of(newest, ticket);
    if (!page) return {};
    std::vector<Header> headers;
    for (const u64 control :
         peek_each<Word>(source_, &arena_.slot(*page, ticket).control,
                         std::min(count, page->first() + arena_.page_words - ticket))) {
      if (Header{control}.lap() != page->lap()) break;
      headers.push_back({control});
    }
    return headers;
  }

  WordSource& source_;
  const Arena& arena_;
  std::vector<PageLinks> links_;
};

/// Estimates each group's share. The queues are laid end to end and cut into equal spans, and the
/// start of each span is read. If that has been consumed meanwhile, the newest slots of the same
/// queue stand for it. Other queues' slots would blame slow queues for the fast ones' backlog.
void apportion(WordSource& source, const Node& node, const std::vector<Waiting>& queues,
               QueuedMessages& backlog) {
  const QueueSampler reader{source, node.queues.arena};
  const u64 spans = std::min(backlog.slots, most_ranges);
  double overflow = 0;
  u32 queue = 0;
  u64 passed = 0;
  for (u64 span = 0; span < spans; ++span) {
    const u64 start = backlog.slots * span / spans;
    const auto length = static_cast<u32>(backlog.slots * (span + 1) / spans - start);
    for (; start - passed >= queues[queue].depth; ++queue) passed += queues[queue].depth;
    const auto& [number, head, depth, newest] = queues[queue];
    const auto offset = static_cast<u32>(start - passed);
    const u32 count = std::min(length, depth - offset);
    const double overflowing = offset >= usual_depth(node) ? length : 0;
    overflow += overflowing;
    std::vector<Header> receivers = reader.receivers(newest, head + offset, count);
    if (receivers.empty()) receivers = reader.latest_receivers(node.queues.tails + number, count);
    for (const Header receiver : receivers) {
      QueuedMessages::Part& part = backlog.by_group[first_id_of(receiver)];
      part.slots += length / static_cast<double>(receivers.size());
      part.overflow += overflowing / static_cast<double>(receivers.size());
    }
  }
  if (overflow == 0) return;
  for (auto& [group, part] : backlog.by_group) {
    part.overflow *= static_cast<double>(backlog.overflow) / overflow;
  }
}

}  // namespace

QueuedMessages read_backlog(WordSource& source, const Node& node) {
  const std::vector<Waiting> queues = measure_queues(source, node.queues);
  QueuedMessages backlog;
  for (const Waiting& queue : queues) {
    backlog.slots += queue.depth;
    backlog.deepest = std::max<u64>(backlog.deepest, queue.depth);
    backlog.overflow += queue.depth - std::min(queue.depth, usual_depth(node));
  }
  if (backlog.slots != 0) apportion(source, node, queues, backlog);
  return backlog;
}

}  // namespace ringlet::detail

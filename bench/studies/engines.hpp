// The ways to serve an open loop's requests.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <functional>

#include "by_hand.hpp"
#include "open_loop.hpp"

namespace bench {

/// Asks the key's actor as soon as a request is due.
template <class A, class Request, class Answer>
class Asker {
 public:
  /// No request is sent while one that came `window` before it is unanswered. `tend()` does
  /// whatever else the thread must.
  Asker(ringlet::System& system, ringlet::Group<A> actors, const Traffic<Request>& traffic,
        std::size_t window, std::function<void()> tend)
      : sender_(system.sender()), traffic_(traffic), window_(window), tend_(std::move(tend)) {
    for (const std::uint32_t key : traffic.keys) receivers_.push_back(actors[key]);
  }

  std::size_t submit(std::size_t first, std::size_t count) {
    const std::size_t at = first % traffic_.size();
    count = std::min({count, most_at_once, traffic_.size() - at,
                      window_ - (open_.empty() ? 0 : first - open_.front().first)});
    if (count == 0 || open_.size() == most_open) return 0;
    Open& open = open_.emplace_back(first, count);
    if (count == 1) {
      open.one = sender_.ask(receivers_[at], traffic_.requests[at]);
    } else {
      open.many = sender_.ask_many(std::span{receivers_}.subspan(at, count),
                                   std::span{traffic_.requests}.subspan(at, count));
    }
    return count;
  }

  template <class Done>
  void collect(Done done) {
    for (std::size_t i = 0; i < std::min(open_.size(), polled); ++i) {
      Open& open = open_[i];
      std::size_t request = open.first;
      if (open.one.valid() && open.one.ready()) done(request, open.one.get());
      if (!open.many.valid() || !open.many.ready()) continue;
      const std::span answers{answers_.data(), open.count};
      open.many.get_into(answers);
      for (const Answer& answer : answers) done(request++, answer);
    }
    while (!open_.empty() && !open_.front().one.valid() && !open_.front().many.valid())
      open_.pop_front();
    if (tend_) tend_();
  }

 private:
  static constexpr std::size_t most_at_once = 4096;
  static constexpr std::size_t most_open = 64;
  static constexpr std::size_t polled = 8;

  struct Open {
    Open(std::size_t request, std::size_t requests) : first(request), count(requests) {}

    std::size_t first;
    std::size_t count;
    ringlet::Future<Answer> one;
    ringlet::Future<std::vector<Answer>> many;
  };

  ringlet::Sender sender_;
  const Traffic<Request>& traffic_;
  std::vector<ringlet::Ref<A>> receivers_;
  std::size_t window_;
  std::function<void()> tend_;
  std::deque<Open> open_;
  std::vector<Answer> answers_ = std::vector<Answer>(most_at_once);
};

/// Starts a reduction over all the actors as soon as a request is due, with up to `window` open.
template <class A, class Request>
class Reducer {
 public:
  Reducer(ringlet::System& system, ringlet::Group<A> actors, const Traffic<Request>& traffic,
          std::size_t window)
      : sender_(system.sender()), actors_(actors), traffic_(traffic), window_(window) {}

  std::size_t submit(std::size_t first, std::size_t /*count*/) {
    if (open_.size() == window_) return 0;
    open_.push_back(sender_.reduce(actors_, traffic_.requests[first % traffic_.size()],
                                   ringlet::Reduce::combine));
    return 1;
  }

  template <class Done>
  void collect(Done done) {
    for (; !open_.empty() && open_.front().ready(); open_.pop_front())
      done(answered_++, open_.front().get());
  }

 private:
  ringlet::Sender sender_;
  ringlet::Group<A> actors_;
  const Traffic<Request>& traffic_;
  std::size_t window_;
  std::deque<ringlet::Future<ringlet::detail::ReplyOf<ringlet::Ref<A>, Request>>> open_;
  std::size_t answered_ = 0;
};

/// Micro-batching with no waiting window: whatever is due goes into a graph unless two are under
/// way. Each size of batch has its own graph, and answers are seen as they arrive.
template <class Request, class Answer>
class Batcher {
 public:
  using Requests = std::span<RequestSlot<Request>>;

  /// `graph_for(requests, answers)` makes the graph for that many, from `least` to `most`.
  template <class GraphFor>
  Batcher(const Traffic<Request>& traffic, std::size_t least, std::size_t most, GraphFor graph_for)
      : traffic_(traffic),
        least_(least),
        most_(most),
        buffers_{Buffer{most}, Buffer{most}, Buffer{most}},
        last_of_key_(*std::max_element(traffic.keys.begin(), traffic.keys.end()) + 1) {
    for (Buffer& buffer : buffers_) {
      for (std::size_t size = least; size <= most; size *= 2) {
        buffer.graphs.push_back(
            graph_for(buffer.requests.span().first(size), buffer.answers.data()).instantiate());
        // With no request in it, to have it uploaded.
        buffer.graphs.back().run(stream_);
      }
    }
  }

  ~Batcher() { stream_.synchronize(); }

  std::size_t submit(std::size_t first, std::size_t count) {
    if (launched_ - finished_ == buffers_.size() - 1) return 0;
    Buffer& buffer = buffers_[launched_++ % buffers_.size()];
    count = std::min(count, most_);
    const std::size_t size = std::bit_ceil(std::max(count, least_));
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t at = (first + i) % traffic_.size();
      const std::size_t before = std::exchange(last_of_key_[traffic_.keys[at]], first + i + 1);
      buffer.requests[i] = {traffic_.requests[at], traffic_.keys[at], 0, before <= first};
      if (before > first) buffer.requests[before - 1 - first].next = static_cast<std::uint16_t>(i);
      buffer.answers[i].done = 0;
    }
    for (std::size_t i = count; i < buffer.count; ++i) buffer.requests[i].first = false;
    buffer.graphs[static_cast<std::size_t>(std::countr_zero(size / least_))].enqueue(stream_);
    buffer.first = first;
    buffer.count = count;
    buffer.seen = 0;
    return count;
  }

  template <class Done>
  void collect(Done done) {
    if (launched_ == finished_) return;
    Buffer& buffer = buffers_[finished_ % buffers_.size()];
    for (; buffer.seen < buffer.count; ++buffer.seen) {
      const AnswerSlot<Answer>& slot = buffer.answers[buffer.seen];
      if (__atomic_load_n(&slot.done, __ATOMIC_ACQUIRE) == 0) return;
      done(buffer.first + buffer.seen, slot.answer);
    }
    ++finished_;
  }

 private:
  struct Buffer {
    explicit Buffer(std::size_t size) : requests(size), answers(size) {}

    Pinned<RequestSlot<Request>> requests;
    Pinned<AnswerSlot<Answer>> answers;
    std::vector<ringlet::gpu::GraphInstance> graphs;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t seen = 0;
  };

  const Traffic<Request>& traffic_;
  std::size_t least_;
  std::size_t most_;
  ringlet::gpu::Stream stream_;
  /// Idle threads may read a batch after its last answer, so its buffer rests until the next has
  /// ended.
  std::array<Buffer, 3> buffers_;
  std::vector<std::size_t> last_of_key_;  ///< One past its latest request.
  std::size_t launched_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace bench

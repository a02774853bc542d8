// Exact nearest-neighbour search. A warp scans each segment of the vectors, and a searcher merges
// what the segments found.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

inline constexpr std::uint32_t embedding_size = 64;
using Embedding = std::array<float, embedding_size>;

/// The default stands for no vector, and comes after every real one.
struct Neighbour {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  float distance = std::numeric_limits<float>::infinity();  ///< Euclidean, squared.
  std::uint32_t id = none;

  /// Ids break ties, so that no result depends on the order of a merge.
  bool before(Neighbour other) const {
    return distance < other.distance || (distance == other.distance && id < other.id);
  }
};

/// The best `k` so far, nearest first.
struct Nearest {
  static constexpr std::uint32_t k = 10;
  std::array<Neighbour, k> ranks{};

  /// Whether it is among them.
  bool offer(Neighbour candidate) {
    if (!candidate.before(ranks[k - 1])) return false;
    std::uint32_t rank = k - 1;
    for (; rank > 0 && candidate.before(ranks[rank - 1]); --rank) ranks[rank] = ranks[rank - 1];
    ranks[rank] = candidate;
    return true;
  }

  Neighbour first_after(Neighbour bound) const {
    for (const Neighbour neighbour : ranks) {
      if (bound.before(neighbour)) return neighbour;
    }
    return {};
  }
};

/// Answers with the `Nearest` of all the segments.
struct Search {
  Embedding query;
};

struct ScanSegment {
  Embedding query;
  Recipient<Nearest> searcher;
};

/// Holds the vectors with the ids from `first_id` on.
struct VectorSegment {
  static constexpr Traits traits{.team = TeamSize::warp};
  static constexpr std::uint32_t members = 32;

  struct Scratch {
    std::array<Nearest, members> found;
  };

  Buffer<const float> values;  ///< Laid out by `place`.
  std::uint32_t first_id = 0;

  /// Where a segment of `count` vectors keeps one value. Dimension by dimension, so that members
  /// with neighbouring vectors read neighbouring floats.
  static constexpr std::size_t place(std::size_t vector, std::size_t dimension, std::size_t count) {
    return dimension * count + vector;
  }

  void on(Team<VectorSegment>& team, const ScanSegment& scan) const {
    const auto data = team.view(values);
    const auto count = static_cast<std::uint32_t>(data.size() / embedding_size);
    auto& found = team.scratch().found;

    team.each_member([&](std::uint32_t member) {
      found[member] = {};
      for (std::uint32_t vector = member; vector < count; vector += members) {
        float distance = 0;
        for (std::uint32_t dimension = 0; dimension < embedding_size; ++dimension) {
          const float gap = data[place(vector, dimension, count)] - scan.query[dimension];
          distance += gap * gap;
        }
        found[member].offer({distance, first_id + vector});
      }
    });

    // Each rank goes to the best that follows the rank before, so the lists need only be read.
    Nearest nearest;
    Neighbour last{.distance = -1};  // Before any real distance.
    for (Neighbour& rank : nearest.ranks) {
      rank = team.reduce([&](std::uint32_t member) { return found[member].first_after(last); },
                         [](Neighbour a, Neighbour b) { return b.before(a) ? b : a; });
      last = rank;
    }
    team.once(
        [&](VectorSegment&, Context<VectorSegment>& ctx) { ctx.tell(scan.searcher, nearest); });
  }
};
RINGLET_ACTOR(VectorSegment, ScanSegment);

/// Runs one search at a time and refuses another meanwhile. Spawn one for each search in flight.
class Searcher {
 public:
  static constexpr int busy = 1;

  explicit Searcher(Group<VectorSegment> segments = {}) : segments_(segments) {}

  void on(Context<Searcher>& ctx, const Search& search, Promise<Nearest> promise) {
    if (awaited_ != 0) return ctx.refuse(promise, busy, "this searcher has a search under way");
    if (segments_.size() == 0) return ctx.answer(promise, Nearest{});
    promise_ = promise;
    nearest_ = {};
    awaited_ = segments_.size();
    ctx.broadcast(segments_, ScanSegment{search.query, ctx.self()});
  }

  void on(Context<Searcher>& ctx, const Nearest& part) {
    for (const Neighbour neighbour : part.ranks) {
      if (!nearest_.offer(neighbour)) break;
    }
    if (--awaited_ == 0) ctx.answer(promise_, nearest_);
  }

 private:
  Group<VectorSegment> segments_;
  Promise<Nearest> promise_;
  std::uint32_t awaited_ = 0;
  Nearest nearest_;
};
RINGLET_ACTOR(Searcher, Search, Nearest);

}  // namespace ringlet::actors

/// @file
/// Exact nearest-neighbour search, in which a warp scans each segment of the vectors and a
/// reduction merges what the segments found.
///
/// See [Vector search](docs/examples-services.md#vector-search).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// The number of dimensions of a vector.
inline constexpr std::uint32_t embedding_size = 64;
/// One vector.
using Embedding = std::array<float, embedding_size>;

/// A vector's id and its distance from a query.
///
/// A default one stands for no vector, and ranks after every real one.
struct Neighbour {
  /// The id that stands for no vector.
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  float distance = std::numeric_limits<float>::infinity();  ///< The squared Euclidean distance.
  std::uint32_t id = none;                                  ///< The vector's id.

  /// Whether this neighbour ranks before another. The lower id wins a tie, so that no result
  /// depends on the order of a merge.
  /// @param other The neighbour to compare with.
  bool before(Neighbour other) const {
    return distance < other.distance || (distance == other.distance && id < other.id);
  }
};

/// The `k` nearest neighbours found so far, and the answer to a `Search`.
struct Nearest {
  /// How many neighbours a search finds.
  static constexpr std::uint32_t k = 10;
  /// The neighbours, nearest first. Unfilled ranks have the id `Neighbour::none`.
  std::array<Neighbour, k> ranks{};

  /// Inserts a candidate at its rank, and drops the last neighbour to make room.
  /// @param candidate The neighbour to insert.
  /// @return Whether it ranks among the first `k`. If not, nothing changes.
  bool offer(Neighbour candidate) {
    if (!candidate.before(ranks[k - 1])) return false;
    std::uint32_t rank = k - 1;
    for (; rank > 0 && candidate.before(ranks[rank - 1]); --rank) ranks[rank] = ranks[rank - 1];
    ranks[rank] = candidate;
    return true;
  }

  /// Finds the best neighbour that ranks after a given one.
  /// @param bound The neighbour to start after.
  /// @return That neighbour, or a default one if there is none.
  Neighbour first_after(Neighbour bound) const {
    for (const Neighbour neighbour : ranks) {
      if (bound.before(neighbour)) return neighbour;
    }
    return {};
  }

  /// Merges two results, which makes a search a reduction with `Reduce::combine`.
  /// @param a The nearest of some vectors.
  /// @param b The nearest of others.
  /// @return The nearest of them all.
  friend Nearest ringlet_combine(const Nearest& a, const Nearest& b) {
    // The better of each pair from opposite ends are the first k. Every index below is a constant
    // once the loops are unrolled, so a GPU keeps the neighbours in registers.
    Nearest both;
    for (std::uint32_t i = 0; i < k; ++i)
      both.ranks[i] = b.ranks[k - 1 - i].before(a.ranks[i]) ? b.ranks[k - 1 - i] : a.ranks[i];
    // Those rise and then fall, which a bitonic merge sorts. It is that for 16, with 6 padded in
    // front.
    for (std::uint32_t gap = 8; gap != 0; gap /= 2) {
      for (std::uint32_t i = 0; i + gap < k; ++i) {
        const Neighbour first = both.ranks[i];
        const Neighbour second = both.ranks[i + gap];
        const bool swaps = ((i + 16 - k) & gap) == 0 && second.before(first);
        both.ranks[i] = swaps ? second : first;
        both.ranks[i + gap] = swaps ? first : second;
      }
    }
    return both;
  }
};

/// Asks a `VectorSegment` or a `Searcher` for its `Nearest` vectors.
struct Search {
  Embedding query;  ///< The vector to search near.
};

/// Tells a `VectorSegment` to scan its vectors, and to send on the result.
struct ScanSegment {
  Embedding query;              ///< The vector to search near.
  Recipient<Nearest> searcher;  ///< Who gets the segment's nearest vectors.
};

/// An actor that holds vectors with consecutive ids, and scans them with a warp.
///
/// To search many, use `system.reduce(segments, Search{query}, Reduce::combine)`. A search is
/// quickest with about as many segments as the GPU has warps, which is 16 for each SM.
struct VectorSegment {
  /// A warp runs the scan.
  static constexpr Traits traits{.team = TeamSize::warp};
  /// The size of the team.
  static constexpr std::uint32_t members = 32;

  /// The team's shared memory during a scan.
  struct Scratch {
    std::array<Nearest, members> found;  ///< The nearest vectors that each member has seen.
  };

  Buffer<const float> values;  ///< The vectors' values, laid out as `place` says.
  std::uint32_t first_id = 0;  ///< The id of the first vector.

  /// Gives the index in `values` of one value of one vector.
  ///
  /// The layout is dimension by dimension, so that members with neighbouring vectors read
  /// neighbouring floats.
  /// @param vector The vector's index in the segment.
  /// @param dimension The dimension, below `embedding_size`.
  /// @param count The number of vectors in the segment.
  static constexpr std::size_t place(std::size_t vector, std::size_t dimension, std::size_t count) {
    return dimension * count + vector;
  }

  /// Scans all the segment's vectors, and answers with the nearest.
  Nearest on(Team<VectorSegment>& team, const Search& search) const {
    const auto data = team.view(values);
    const auto count = static_cast<std::uint32_t>(data.size() / embedding_size);
    auto& found = team.scratch().found;

    // A GPU thread waits once for all the values that it loads before it uses any.
    constexpr std::uint32_t together = 16;
    team.each_member([&](std::uint32_t member) {
      found[member] = {};
      for (std::uint32_t vector = member; vector < count; vector += members) {
        float distance = 0;
        for (std::uint32_t first = 0; first < embedding_size; first += together) {
          std::array<float, together> loaded;
          for (std::uint32_t i = 0; i < together; ++i)
            loaded[i] = data[place(vector, first + i, count)];
          for (std::uint32_t i = 0; i < together; ++i) {
            const float gap = loaded[i] - search.query[first + i];
            distance += gap * gap;
          }
        }
        found[member].offer({distance, first_id + vector});
      }
    });

    // Each rank takes the best neighbour that comes after the previous rank's, so the merge never
    // has to change the members' lists.
    Nearest nearest;
    Neighbour last{.distance = -1};  // Before any real distance.
    for (Neighbour& rank : nearest.ranks) {
      rank = team.reduce([&](std::uint32_t member) { return found[member].first_after(last); },
                         [](Neighbour a, Neighbour b) { return b.before(a) ? b : a; });
      last = rank;
    }
    return nearest;
  }

  /// Scans all the segment's vectors, and tells the searcher the nearest.
  void on(Team<VectorSegment>& team, const ScanSegment& scan) const {
    const Nearest nearest = on(team, Search{scan.query});
    team.once([&](Context<VectorSegment>& ctx) { ctx.tell(scan.searcher, nearest); });
  }
};
RINGLET_ACTOR(VectorSegment, ScanSegment, Search);

/// An actor that searches a group of segments, for those who need one address to ask.
///
/// Any number of its searches may be under way at once.
class Searcher {
 public:
  /// Its searches are requests.
  static constexpr Traits traits{.timers = true};

  /// Makes a searcher.
  /// @param segments The segments to search.
  explicit Searcher(Group<VectorSegment> segments = {}) : segments_(segments) {}

  /// Starts a search.
  void on(Context<Searcher>& ctx, const Search& search, Promise<Nearest> promise) const {
    if (segments_.size() == 0) return ctx.answer(promise, Nearest{});
    if (!ctx.reduce(segments_, search, Reduce::combine, forever, promise))
      ctx.refuse(promise, -1, "Options::max_timers has been reached");
  }

  /// Answers a search that has ended.
  static void on(Context<Searcher>& ctx, const Answer<Nearest, Promise<Nearest>>& found) {
    if (found) return ctx.answer(found.tag, found.value);
    ctx.refuse(found.tag, -1, "a segment could not be searched");
  }

  /// Takes one segment's result for a search that was under way in a checkpoint of format
  /// version 1.
  void on(Context<Searcher>& ctx, const Nearest& part) {
    nearest_ = ringlet_combine(nearest_, part);
    if (--awaited_ == 0) ctx.answer(promise_, nearest_);
  }

 private:
  Group<VectorSegment> segments_;
  // Checkpoints hold these three, and only such a search uses them.
  Promise<Nearest> promise_;
  std::uint32_t awaited_ = 0;
  Nearest nearest_;
};
RINGLET_ACTOR(Searcher, Search, Nearest, Answer<Nearest, Promise<Nearest>>);

}  // namespace ringlet::actors

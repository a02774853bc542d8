/// @file
/// Single-source shortest paths, with an actor for each vertex.
///
/// The algorithm is the near-far form of delta-stepping: in each round, only the vertices within a
/// horizon offer paths to their neighbours. With no horizon, most offers would be of distances that
/// are later improved. See [Shortest paths](docs/examples-graphs.md#shortest-paths).
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

class Vertex;
class Waitlist;

/// The distance of a vertex that no path has reached.
inline constexpr double no_path = std::numeric_limits<double>::infinity();

/// A directed edge, in the buffer of the vertex that it leaves.
struct Edge {
  std::uint32_t to;  ///< The index of its target in the group of vertices.
  double weight;     ///< Its length, which is not negative.
};

/// Starts the search. Ask it of the first `Waitlist`, once.
///
/// The answer is the number of rounds, and comes when every vertex has its distance.
struct FindPaths {
  Ref<Vertex> source;      ///< The vertex that the paths start from.
  Group<Vertex> vertices;  ///< All the vertices.
  Phase phase;             ///< A phase of the vertices and the waitlists.
  double reach;            ///< How far a round's horizon lies beyond the nearest waiting vertex.
};

/// Offers a `Vertex` a path from the source.
struct OfferPath {
  double distance;  ///< The path's length.
  double horizon;   ///< The current round's horizon.
};

/// A vertex's message to itself, to offer its distance to its next batch of neighbours.
struct RelaxEdges {};

/// Tells a `Waitlist` that a vertex below it waits for a later round.
struct AwaitHorizon {
  std::uint32_t node;  ///< The sender's number in the tree: the vertex, or a waitlist above it.
  double distance;     ///< The distance of the nearest vertex that waits there.
};

/// Starts a round. It goes down the tree of waitlists to the vertices that wait.
struct MoveHorizon {
  Group<Vertex> vertices;  ///< All the vertices.
  double horizon;          ///< Vertices up to this distance offer paths in the round.
};

/// An actor that remembers which vertices wait beyond the horizon, so that a round need not visit
/// the others.
///
/// The waitlists form a tree, numbered as a heap. Its nodes are the waitlists and then the
/// vertices. The root starts a round each time the phase is quiet.
class Waitlist {
 public:
  /// The waitlists are part of the search's phase.
  static constexpr Traits traits{.phases = true};
  /// The most children that a waitlist has.
  static constexpr std::uint32_t fan_out = 32;

  /// Gives the number of waitlists to spawn for a graph.
  /// @param vertices The number of vertices.
  static constexpr std::uint32_t count_for(std::uint32_t vertices) {
    return vertices / (fan_out - 1) + 1;
  }

  /// Gives the index of the waitlist above a node of the tree.
  /// @param node The node's number, which is not zero.
  static constexpr std::uint32_t parent_of(std::uint32_t node) { return (node - 1) / fan_out; }

  /// Starts the search at the root, and keeps the promise until the search ends.
  void on(Context<Waitlist>& ctx, const FindPaths& search, Promise<std::uint32_t> done) {
    search_ = search;
    done_ = done;
    ctx.tell(search.source, OfferPath{0, search.reach});
    ctx.when_quiet(search.phase);
  }

  /// Ends a round at the root. It starts the next one, or answers if no vertex waits.
  void on(Context<Waitlist>& ctx, Quiet) {
    ++rounds_;
    if (waiting_ == 0) return ctx.answer(done_, rounds_);
    on(ctx, MoveHorizon{search_.vertices, nearest_ + search_.reach});
    ctx.when_quiet(search_.phase);
  }

  /// Notes a waiting child, and tells the parent if it is the nearest so far.
  void on(Context<Waitlist>& ctx, AwaitHorizon wait) {
    waiting_ |= 1U << ((wait.node - 1) % fan_out);
    if (wait.distance >= nearest_) return;
    nearest_ = wait.distance;
    await_horizon(ctx);
  }

  /// Passes a new horizon to the waiting children, or waits again if it reaches none of them.
  void on(Context<Waitlist>& ctx, MoveHorizon move) {
    if (nearest_ > move.horizon) return await_horizon(ctx);
    // Children that are still beyond the horizon will send AwaitHorizon again.
    nearest_ = no_path;
    const std::uint32_t waitlists = ctx.group().size();
    for (; waiting_ != 0; waiting_ &= waiting_ - 1) {
      const std::uint32_t child =
          ctx.index() * fan_out + 1 + static_cast<std::uint32_t>(std::countr_zero(waiting_));
      if (child < waitlists) {
        ctx.tell(ctx.group()[child], move);
      } else {
        ctx.tell(move.vertices[child - waitlists], move);
      }
    }
  }

 private:
  void await_horizon(Context<Waitlist>& ctx) const {
    if (ctx.index() == 0 || waiting_ == 0) return;
    ctx.tell(ctx.group()[parent_of(ctx.index())], AwaitHorizon{ctx.index(), nearest_});
  }

  std::uint32_t waiting_ = 0;  ///< Has a bit set for each child that waits.
  double nearest_ = no_path;   ///< No vertex that waits under this node is nearer.
  // Only the root uses the fields below.
  FindPaths search_{};
  Promise<std::uint32_t> done_;
  std::uint32_t rounds_ = 0;
};

/// An actor that keeps the best distance that it is offered, and offers paths to its neighbours.
class Vertex {
 public:
  /// The vertices are part of the search's phase.
  static constexpr Traits traits{.phases = true};

  /// Makes a vertex with no edges.
  Vertex() = default;

  /// Makes a vertex that no path has reached.
  /// @param edges The edges that leave it.
  /// @param waitlists All the waitlists, as many as `Waitlist::count_for` gives.
  Vertex(Buffer<const Edge> edges, Group<Waitlist> waitlists)
      : edges_(edges), waitlists_(waitlists) {}

  /// The length of the shortest path found so far, or `no_path`.
  double distance() const { return distance_; }

  /// Takes a path if it is shorter. The vertex then relaxes its edges, or waits for the horizon.
  void on(Context<Vertex>& ctx, OfferPath offer) {
    if (offer.distance >= distance_) return;
    distance_ = offer.distance;
    unsent_ = static_cast<std::uint32_t>(edges_.size());
    horizon_ = offer.horizon;
    schedule(ctx);
  }

  /// Takes a new horizon. The vertex then relaxes its edges, or waits again.
  void on(Context<Vertex>& ctx, MoveHorizon move) {
    horizon_ = move.horizon;
    schedule(ctx);
  }

  /// Offers paths along up to 64 edges, and schedules the rest.
  void on(Context<Vertex>& ctx, RelaxEdges) {
    // A vertex with many edges sends in batches, because other actors wait while its handler runs.
    constexpr std::uint32_t batch = 64;
    relax(ctx, batch);
    relaxing_ = false;
    schedule(ctx);
  }

 private:
  /// Offers paths along up to that many of the edges that are left.
  void relax(Context<Vertex>& ctx, std::uint32_t most) {
    const auto edges = ctx.view(edges_);
    for (std::uint32_t sent = 0; sent < most && unsent_ != 0; ++sent) {
      const Edge edge = edges[--unsent_];
      ctx.tell(ctx.group()[edge.to], OfferPath{distance_ + edge.weight, horizon_});
    }
  }

  /// Relaxes the edges, or joins a waitlist if the vertex is beyond the horizon. A vertex with more
  /// than a few edges sends itself a RelaxEdges first. That queues behind the offers that have
  /// already arrived, so only the best of them is passed on.
  void schedule(Context<Vertex>& ctx) {
    constexpr std::uint32_t few = 8;
    if (unsent_ == 0 || relaxing_) return;
    if (distance_ <= horizon_ && edges_.size() <= few) {
      relax(ctx, few);
    } else if (distance_ <= horizon_) {
      relaxing_ = true;
      ctx.tell(ctx.self(), RelaxEdges{});
    } else {
      const std::uint32_t node = waitlists_.size() + ctx.index();
      ctx.tell(waitlists_[Waitlist::parent_of(node)], AwaitHorizon{node, distance_});
    }
  }

  Buffer<const Edge> edges_;
  Group<Waitlist> waitlists_;
  double distance_ = no_path;
  double horizon_ = 0;
  std::uint32_t unsent_ = 0;  ///< How many edges `distance_` has yet to be offered along.
  bool relaxing_ = false;     ///< Whether a RelaxEdges is on its way.
};

RINGLET_ACTOR(Waitlist, FindPaths, Quiet, AwaitHorizon, MoveHorizon);
RINGLET_ACTOR(Vertex, OfferPath, MoveHorizon, RelaxEdges);

}  // namespace ringlet::actors

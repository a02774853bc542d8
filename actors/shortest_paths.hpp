// Single-source shortest paths, with an actor for each vertex. It is the near-far form of
// delta-stepping: in each round only the vertices within a horizon offer paths to their neighbours.
// With no horizon, most offers would be of distances that are later improved.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

class Vertex;
class Waitlist;

inline constexpr double no_path = std::numeric_limits<double>::infinity();

struct Edge {
  std::uint32_t to;  ///< An index in the group of vertices.
  double weight;     ///< Not negative.
};

/// Asked of the first Waitlist, once. The answer is the number of rounds, and comes when every
/// vertex has its distance.
struct FindPaths {
  Ref<Vertex> source;
  Group<Vertex> vertices;
  Phase phase;   ///< Of the vertices and the waitlists.
  double reach;  ///< How far a round's horizon lies beyond the nearest vertex that waits.
};

struct OfferPath {
  double distance;
  double horizon;
};

struct RelaxEdges {};

/// A vertex at `distance` waits for a later round. It is the node `node`, or lies under it.
struct AwaitHorizon {
  std::uint32_t node;
  double distance;
};

struct MoveHorizon {
  Group<Vertex> vertices;
  double horizon;
};

/// Remembers which vertices wait beyond the horizon, so that a round need not visit the others.
///
/// The waitlists form a tree, numbered as a heap. Its nodes are the waitlists and then the
/// vertices. The root starts a round each time all have gone quiet.
class Waitlist {
 public:
  static constexpr Traits traits{.phases = true};
  static constexpr std::uint32_t fan_out = 32;

  static constexpr std::uint32_t count_for(std::uint32_t vertices) {
    return vertices / (fan_out - 1) + 1;
  }
  static constexpr std::uint32_t parent_of(std::uint32_t node) { return (node - 1) / fan_out; }

  void on(Context<Waitlist>& ctx, const FindPaths& search, Promise<std::uint32_t> done) {
    search_ = search;
    done_ = done;
    ctx.tell(search.source, OfferPath{0, search.reach});
    ctx.when_quiet(search.phase);
  }

  void on(Context<Waitlist>& ctx, Quiet) {
    ++rounds_;
    if (waiting_ == 0) return ctx.answer(done_, rounds_);
    on(ctx, MoveHorizon{search_.vertices, nearest_ + search_.reach});
    ctx.when_quiet(search_.phase);
  }

  void on(Context<Waitlist>& ctx, AwaitHorizon wait) {
    waiting_ |= 1U << ((wait.node - 1) % fan_out);
    if (wait.distance >= nearest_) return;
    nearest_ = wait.distance;
    await_horizon(ctx);
  }

  void on(Context<Waitlist>& ctx, MoveHorizon move) {
    if (nearest_ > move.horizon) return await_horizon(ctx);
    // Those that are still beyond the horizon will ask again.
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

  std::uint32_t waiting_ = 0;  ///< A bit for each child.
  double nearest_ = no_path;   ///< No vertex that waits under this node is nearer.
  // Only the root uses these.
  FindPaths search_{};
  Promise<std::uint32_t> done_;
  std::uint32_t rounds_ = 0;
};

class Vertex {
 public:
  static constexpr Traits traits{.phases = true};

  Vertex() = default;
  /// `edges` are those that leave it. There are Waitlist::count_for(vertices) `waitlists`.
  Vertex(Buffer<const Edge> edges, Group<Waitlist> waitlists)
      : edges_(edges), waitlists_(waitlists) {}

  double distance() const { return distance_; }

  void on(Context<Vertex>& ctx, OfferPath offer) {
    if (offer.distance >= distance_) return;
    distance_ = offer.distance;
    unsent_ = static_cast<std::uint32_t>(edges_.size());
    horizon_ = offer.horizon;
    schedule(ctx);
  }

  void on(Context<Vertex>& ctx, MoveHorizon move) {
    horizon_ = move.horizon;
    schedule(ctx);
  }

  void on(Context<Vertex>& ctx, RelaxEdges) {
    // A hub sends in batches, because other actors wait while its handler runs.
    constexpr std::uint32_t batch = 64;
    const auto edges = ctx.view(edges_);
    for (std::uint32_t sent = 0; sent < batch && unsent_ != 0; ++sent) {
      const Edge edge = edges[--unsent_];
      ctx.tell(ctx.group()[edge.to], OfferPath{distance_ + edge.weight, horizon_});
    }
    relaxing_ = false;
    schedule(ctx);
  }

 private:
  /// The message to itself queues behind the offers that have come, so only their best is passed
  /// on.
  void schedule(Context<Vertex>& ctx) {
    if (unsent_ == 0 || relaxing_) return;
    if (distance_ <= horizon_) {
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
  std::uint32_t unsent_ = 0;  ///< The edges along which `distance_` has yet to be offered.
  bool relaxing_ = false;     ///< Whether a RelaxEdges is on its way.
};

RINGLET_ACTOR(Waitlist, FindPaths, Quiet, AwaitHorizon, MoveHorizon);
RINGLET_ACTOR(Vertex, OfferPath, MoveHorizon, RelaxEdges);

}  // namespace ringlet::actors

// One rank's part in a system that has a host on every rank. ringlet::cluster implements it.
#pragma once

#include "runtime/hosts/host.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

class Runtime;

/// Names a call that every rank must make.
struct CollectiveCall {
  /// A rank that has reached a later stage waits, and the others' calls fail until they follow.
  enum class Stage : u32 { running, system_ends, program_ends };

  std::string text;
  u64 digest = 0;  ///< A hash of the arguments that the text leaves out.
  Stage stage = Stage::running;
  bool is_unwinding = false;  ///< Whether the rank's program has thrown.

  bool matches(const CollectiveCall& other) const {
    return text == other.text && digest == other.digest && stage == other.stage;
  }
  std::string describe() const { return is_unwinding ? text + " by an exception" : text; }
  RINGLET_FIELDS(text, digest, stage, is_unwinding);
};

class SpmdRank {
 public:
  virtual ~SpmdRank() = default;

  virtual u32 rank() const = 0;
  /// Waits until every rank has made the call. Rank 0 then runs `work`, whose result every rank
  /// returns or throws. Throws InvalidArgument if the ranks have made different calls.
  virtual Frame meet(const CollectiveCall& call, const std::function<Frame()>& work) = 0;

  /// Ends every system of the job with a fault. It does not wait.
  virtual void abandon_all(const std::string& reason) = 0;

  // For rank 0.

  /// Call it once, in the work of a collective call.
  virtual Ranks connect() = 0;
  /// Gives the other ranks' calls to that runtime. With null, it waits for those under way, and
  /// refuses later ones.
  virtual void serve(Runtime* runtime) = 0;

  // For the other ranks.

  virtual Host& host() = 0;
  virtual Callee<Runtime> leader() = 0;
};

}  // namespace ringlet::detail

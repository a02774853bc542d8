#pragma once

#include "runtime/nodes/fleet.hpp"

namespace ringlet::detail {

/// A process's place among those that give nodes to one system.
struct StationRole {
  bool gateway = true;
  bool alone = true;
  u32 neighbours = 1;  ///< The processes on its machine, with itself.
  u32 place = 0;       ///< Among those.
};

/// Starts the nodes that the options, RINGLET_NODES and RINGLET_BACKEND choose.
std::unique_ptr<LocalStation> start_station(const Options& options, const StationRole& role);

/// How a System starts while its process leads a cluster.
class Recruiter {
 public:
  virtual Stations start(const Options& options) = 0;

 protected:
  ~Recruiter() = default;
};

/// Null for none.
void set_recruiter(Recruiter* recruiter);

/// Checks the options, and starts all of a system's nodes.
Stations start_stations(const Options& options);
Stations start_simulation(const Options& options, u64 seed);

}  // namespace ringlet::detail

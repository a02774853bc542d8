// What the mailbox must know of the nodes. It is fixed when the system starts.
#pragma once

#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/detail/wire/homes.hpp>
#include <vector>

#include "mailbox/common/other_hosts.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// One of the nodes in the host's process.
struct HostNode {
  Allocator allocate;  ///< Gives host memory near this node, which all of them can reach.
  bool polls_doorbells;
};

/// A host's place among a system's hosts. There is one, unless every rank has its own.
struct HostPlace {
  u32 rank = 0;
  u32 hosts = 1;
  std::shared_ptr<OtherHosts> others{};  ///< Null if there are none.
};

struct Topology {
  LocalNodes local;
  std::vector<HostNode> nodes;  ///< Those of `local`.
  u32 node_count;               ///< In all processes.
  u32 lanes;                    ///< How many ordinary lanes each of `nodes` can read.
  Shards shards;                ///< The first node's.
  u32 most_parts;               ///< The most parts into which any node splits a broadcast.
  HostPlace host{};

  /// Whether there are several nodes, which then split broadcasts themselves.
  bool is_linked() const { return node_count > 1; }
  /// Whether some nodes are in other processes, and so cannot store to a reply cell.
  bool has_remote_nodes() const { return node_count > local.count; }
};

}  // namespace ringlet::detail

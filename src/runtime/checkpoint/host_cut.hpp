// What each host does for a checkpoint or a restore. Rank 0 calls these through Hosts.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/hosts/host.hpp"

namespace ringlet::detail {

// Bringing a host to rest; cut.cpp has the order of the steps.

/// Notes the jobs that are queued now and cannot be saved.
void begin_cut(Host& host);
bool has_caught_up(Host& host);
/// Keeps feeds, services and callbacks from starting. Returns false if a feed, a spawn, a stop or a
/// stream's bulk send was still under way after that time.
bool close_barriers(Host& host, Duration wait_limit);
/// Delivers what the nodes, which must be held, have sent.
void collect_for_cut(Host& host);
/// Returns whether the host has no job left that the cut could miss.
bool come_to_rest(Host& host, Duration wait_limit);
void open_barriers(Host& host);

/// What a host knows by name.
struct HostImage {
  std::map<std::string, u64> offsets;
  std::vector<StoredPort> ports;

  RINGLET_FIELDS(offsets, ports);
};

HostImage copy_host(Host& host);
/// Tells the port of that name, if it is open here, that a checkpoint is on the disk.
void mark_port(Host& host, const std::string& name, CheckpointMarker marker);

/// Throws CheckpointError unless a port that can take the stored one's place is open here.
void check_stored_port(Host& host, const StoredPort& stored);
/// Gives a named port its backlog. That of an unnamed one becomes dead letters.
void resume_port(Host& host, const StoredPort& stored, u64 checkpoint);
void set_offsets(Host& host, const std::map<std::string, u64>& offsets);

}  // namespace ringlet::detail

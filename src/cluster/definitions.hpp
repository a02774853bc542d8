#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ringlet::detail {

/// Every rank calls it. If one differs from the leader in its actors' types, their headers or its
/// Ringlet, all throw an InvalidArgument that names the rank and the first difference.
void check_definitions(MPI_Comm communicator);

// For a reload, whose headers each rank reads from its own disk.

std::vector<std::uint64_t> digests_of(const std::vector<std::filesystem::path>& headers);
/// Throws InvalidArgument unless they are the leader's.
void check_digests(const std::vector<std::filesystem::path>& headers,
                   const std::vector<std::uint64_t>& leaders);

}  // namespace ringlet::detail

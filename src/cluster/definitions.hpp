// Checks that all ranks were built from the same definitions, and that they reload the same
// headers.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ringlet::detail {

/// Every rank must call this. If any rank differs from the leader in its actor types, their headers
/// or its Ringlet, all ranks throw an InvalidArgument that names that rank and the first
/// difference.
void check_definitions(MPI_Comm communicator);

// In a reload, each rank reads the headers from its own disk.

/// Returns a hash of each header's text. A missing header counts as empty.
std::vector<std::uint64_t> digests_of(const std::vector<std::filesystem::path>& headers);
/// Throws InvalidArgument unless this rank's headers have the leader's digests.
void check_digests(const std::vector<std::filesystem::path>& headers,
                   const std::vector<std::uint64_t>& leaders);

}  // namespace ringlet::detail

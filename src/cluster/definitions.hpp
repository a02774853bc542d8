#pragma once

#include <mpi.h>

namespace ringlet::detail {

/// Every rank calls it. If one differs from the leader in its actors' types, their headers or its
/// Ringlet, all throw an InvalidArgument that names the rank and the first difference.
void check_definitions(MPI_Comm communicator);

}  // namespace ringlet::detail

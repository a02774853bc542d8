#!/usr/bin/env bash
# usage: mpirun.sh LAUNCHER ARGUMENT...
# Runs Open MPI's or MPICH's launcher as the tests need it. Each library ignores the other's
# variables.
set -euo pipefail

# The ranks outnumber a small machine's cores, and a container's user is often root. MPICH allows
# both by default.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
exec "$1" --bind-to none "${@:2}"

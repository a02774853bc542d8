#!/usr/bin/env bash
# usage: on_host.sh [SSH_OPTION...] HOST COMMAND...
# Stands in for ssh within network.sh: a shell runs the command in that host's network namespace,
# under the host's name.
set -euo pipefail
while [[ $1 == -* ]]; do shift; done
exec ip netns exec "$1" unshare --uts bash -c "hostname $1 && ${*:2}"

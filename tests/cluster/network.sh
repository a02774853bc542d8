#!/usr/bin/env bash
# usage: network.sh delay BANK MPIRUN...
#        network.sh cut MEMBER MPIRUN...
# Runs a job over TCP on three hosts, each a network namespace with one rank. The launcher is on the
# first host. With `delay`, the bank must give the same answer as it does alone. With `cut`, the last
# host loses its link, and the job must end by itself and name that rank.
# It exits with 77, for a skip, if it cannot make the namespaces.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

skip() { echo "skipped: $1" && exit 77; }
fail() { echo "$1" && exit 1; }

# usage: within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    [ $SECONDS -lt $deadline ] || return 1
    sleep 0.05
  done
}

is_up() { [[ $(ip -n "$1" link show dev eth0) == *'state UP'* ]]; }
is_empty() { [ -z "$(ip netns pids "$1")" ]; }

# The test runs as the first process of its own namespaces. However it ends, the kernel then kills
# its other processes, and removes its links and mounts.
if [ "$1" != --inside ]; then
  isolate=(unshare --net --mount --pid --fork --kill-child --mount-proc)
  if [ "$(id -u)" != 0 ]; then isolate+=(--user --map-root-user); fi
  for tool in ip python3; do command -v $tool > /dev/null || skip "$tool is not installed"; done
  "${isolate[@]}" true || skip 'cannot make namespaces'
  exec timeout --foreground --signal=KILL 150 "${isolate[@]}" "$0" --inside "$@"
fi
[ $$ = 1 ] || fail '--inside is only for the script itself'
# The first process ignores any signal that it has no handler for.
trap 'exit 1' INT TERM
scenario=$2
program=$3
shift 3

# Each host is named by its address, so that no name has to be resolved.
hosts=(192.0.2.1 192.0.2.2 192.0.2.3)
ports=(port0 port1 port2)
# The bank waits for about 4,000 crossings in turn, so each millisecond costs it 4 s.
delay_ms=1

# `ip netns` keeps its names under /run.
mount -t tmpfs tmpfs /run || skip 'cannot mount a tmpfs'
mount -t tmpfs tmpfs /dev/shm || skip 'cannot mount a tmpfs'
export TMPDIR=/run
for rank in "${!hosts[@]}"; do
  host=${hosts[rank]}
  { ip netns add "$host" && "$here/on_host.sh" "$host" true; } || skip 'cannot make a host'
  ip link add name "${ports[rank]}" up type veth peer name eth0 netns "$host" || skip 'cannot make a veth pair'
  ip -n "$host" address add "$host/24" dev eth0
  ip -n "$host" link set dev eth0 up
  ip -n "$host" link set dev lo up
done
# A link takes up to a second to come up, and UCX ignores it until then.
for host in "${hosts[@]}"; do within 10 is_up "$host" || fail "the link of $host is down"; done
read -rt 20 < <(exec python3 "$here/relay.py" $delay_ms "${ports[@]}") || fail 'the relay did not start'

# Each library reaches the other hosts through on_host.sh, and sends messages only over TCP.
export OMPI_MCA_plm_rsh_agent=$here/on_host.sh OMPI_MCA_plm_rsh_no_tree_spawn=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$here/on_host.sh
export UCX_TLS=tcp,self UCX_NET_DEVICES=eth0 FI_PROVIDER=tcp
# Otherwise MPICH 4.0 often hangs in MPI_Finalize, where one rank stops answering the others' flushes.
export UCX_TCP_PUT_ENABLE=n
export RINGLET_BACKEND=cpu
mpirun=("$here/on_host.sh" "${hosts[0]}" "${*@Q}" -host "$(IFS=, && echo "${hosts[*]}")")

case $scenario in
  delay)
    "$here/same_answer.sh" ${#hosts[@]} '^(balances|restarts) .*' "$program" -- timeout -k 5 100 "${mpirun[@]}"
    # Starting a job takes far fewer bytes, so the messages cannot have gone through shared memory.
    for port in "${ports[@]}"; do
      bytes=$(awk -v port="$port:" '$1 == port { print $2 }' /proc/net/dev)
      echo "$port carried $bytes bytes from its host"
      [ "$bytes" -gt 500000 ] || fail 'which is too few'
    done
    ;;
  cut)
    # Open MPI's launcher waits for its daemon on the lost host until TCP gives up. This makes that
    # take about 6 s in place of 15 minutes, which is still longer than the member's silence timeout.
    for host in "${hosts[@]}"; do
      "$here/on_host.sh" "$host" 'echo 4 > /proc/sys/net/ipv4/tcp_retries2' || skip 'cannot configure TCP'
    done
    log=/run/job.log
    : > $log
    trap 'cat $log' EXIT
    timeout -k 5 60 "${mpirun[@]}" -n ${#hosts[@]} "$program" cut >> $log 2>&1 &
    job=$!
    within 30 grep -q '^3 nodes, the last in another process' $log || fail 'the job did not start'
    ip link set dev "${ports[2]}" down
    status=0
    wait $job || status=$?
    [[ $status != 124 && $status != 137 ]] || fail 'the job did not end'
    [ $status != 0 ] || fail 'the job succeeded'
    grep -q 'rank 2 is lost: it has been silent to rank 0' $log || fail 'the job did not name the lost rank'
    for host in "${hosts[@]}"; do
      within 30 is_empty "$host" || fail "processes remain on $host"
    done
    ;;
  *) fail "no scenario is named $scenario" ;;
esac

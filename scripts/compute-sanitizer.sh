#!/usr/bin/env bash
# usage: compute-sanitizer.sh BIN_FOLDER [TOOL...]
# Runs GPU tests under compute-sanitizer's tools, by default all four.
set -euo pipefail
bin=$1
shift
if [ $# -eq 0 ]; then set -- memcheck initcheck synccheck racecheck; fi

# The first of these take the paths through shared memory that barriers order. racecheck is too slow
# for more, and reports what a dedicated actor's pollers do under their lock as races.
few='Asks.ARecipient*/cuda_tiny'
few+=':Metering.ATrace*/cuda_tiny:Teams.AFloatSum*/cuda_tiny:Packing.AHandlerWalks*/cuda_tiny'
more="$few:Sizes.OneByte*/cuda:Order.HoldsInOneBacklog*/cuda"
more+=':Shortcuts.ADedicatedActor*/cuda_tiny'
more+=':Shutdowns.Cancelling*/cuda_tiny:Buffers.TheHostReads*/cuda'
more+=':Lives.AHandler*/cuda_tiny:Keys.ARef*/cuda_tiny:Supervising.ARestart*/cuda_tiny'
more+=':Requests.AKept*/cuda_tiny:Topics.AFull*/cuda_tiny:Teams.TheyFill*/cuda_tiny'
more+=':Teams.DedicatedBlocks*/cuda_tiny:Packing.ActorsAsk*/cuda_tiny:MessagePack.BadInput*/cuda'
more+=':Metering.EveryKind*/cuda_tiny:Cuts.TheSample*/cuda_tiny:Nodes.ARangeMoves*/cuda_x2'
for tool in "$@"; do
  tests=$([ "$tool" = racecheck ] && echo "$few" || echo "$more")
  echo "compute-sanitizer --tool $tool"
  for suite in behaviour checkpoint model packed; do
    # The tool fails a program that never calls CUDA.
    [[ $("$bin/$suite-tests" --gtest_filter="$tests" --gtest_list_tests) == */cuda* ]] || continue
    RINGLET_REQUIRE_GPU=1 timeout --signal KILL "${TIME_LIMIT:-200}" \
      compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$bin/$suite-tests" --gtest_filter="$tests" --gtest_brief=1
  done
done

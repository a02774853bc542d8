"""Runs one queueing model in Ringlet and in SimPy, and compares their statistics and times."""

import argparse
import math
import sys
import time

import with_ringlet
import with_simpy

DAY = 24 * 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clinics", type=int, default=1000, help="how many; 1000 by default")
    count = parser.parse_args().clinics
    if count < 1:
        parser.error("--clinics needs a number of at least 1")

    print(f"{'':22}{'seen':>12}{'left':>12}{'mean wait':>12}{'seconds':>10}")
    results = []
    # Only the first run has to start the GPU, and compile the actor or read it from the cache.
    for name, simulate in (
        ("Ringlet, first run", with_ringlet.simulate),
        ("Ringlet, again", with_ringlet.simulate),
        ("SimPy", with_simpy.simulate),
    ):
        start = time.perf_counter()
        results.append(result := simulate(count, DAY))
        seconds = time.perf_counter() - start
        print(f"{name:22}{result.seen:12,}{result.left:12,}{result.mean_wait:12.2f}{seconds:10.3f}")

    # They draw other random numbers. This allows about five standard deviations for `left`.
    tolerance = 3.5 / math.sqrt(count)
    ours, again, theirs = results
    pairs = zip(ours, theirs, strict=True)
    if ours == again and all(math.isclose(a, b, rel_tol=tolerance) for a, b in pairs):
        return 0
    print("The statistics differ.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())

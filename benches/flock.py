#!/usr/bin/env python3
"""Runs a flock beside Mesa's boids, and measures how it grows and how it uses two cores. Usage: flock.py BINARY

Mesa must be installed for the Python that runs this: pip install mesa networkx
"""

import os
import sys

from process import HERE, Measured, measure, with_peak_memory

# What flock.scene runs: 5 s at 30 frames a second.
STEPS = 150
BESIDE_MESA = 1_000
SMALL, LARGE = 10_000, 100_000
# The best of so many runs counts, since noise only ever adds time.
RUNS = 3


def command(binary: str, count: int, jobs: int = 1) -> list[str]:
    return [binary, "run", str(HERE / "flock.scene"), "--json", "--jobs", str(jobs), "--set", f"count={count}"]


def nanoseconds_each(seconds: float, count: int) -> float:
    return seconds / count / STEPS * 1e9


def least_cpu(runs: list[Measured]) -> float:
    return min(run.cpu_seconds for run in runs)


def judged(text: str, is_met: bool) -> bool:
    print(f"{text}: {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def beside_mesa(binary: str) -> bool:
    ours = nanoseconds_each(least_cpu([measure(command(binary, BESIDE_MESA)) for _ in range(RUNS)]), BESIDE_MESA)
    mesa = measure([sys.executable, str(HERE / "mesa_flock.py"), str(BESIDE_MESA), str(STEPS)]).output
    theirs = nanoseconds_each(mesa["seconds"], BESIDE_MESA)
    print(f"{BESIDE_MESA:,} members, CPU time for each member and step:")
    print(f"  Diorama, the whole process: {ours:,.0f} ns")
    print(f"  Mesa {mesa['version']}, its steps alone: {theirs:,.0f} ns, ending with {mesa['neighbours']:.0f} in sight")
    return judged(f"  {theirs / ours:.0f}x Mesa, of at least 100x", theirs / ours >= 100)


def at_scale(binary: str) -> bool:
    small, large, shared, peak = [], [], [], 0.0
    for _ in range(RUNS):
        small.append(measure(command(binary, SMALL)))
        run, megabytes = with_peak_memory(command(binary, LARGE))
        large.append(run)
        peak = max(peak, megabytes)
        shared.append(measure(command(binary, LARGE, jobs=2)))
    if shared[0].output != large[0].output:
        raise SystemExit("one thread and two give different results")
    few, many = nanoseconds_each(least_cpu(small), SMALL), nanoseconds_each(least_cpu(large), LARGE)
    one, two = (min(run.wall_seconds for run in runs) for runs in (large, shared))
    bytes_each = peak * 1e6 / LARGE
    print(f"{SMALL:,} members: {few:.0f} ns for each member and step; {LARGE:,} members: {many:.0f} ns")
    verdicts = [
        judged(f"  it grows {many / few:.2f}x, of less than 1.5x", many / few < 1.5),
        judged(f"  the process peaks at {peak:.0f} MB, {bytes_each:.0f} B a member, of under 1 kB", bytes_each < 1000),
        judged(
            f"  {one:.2f} s on one core and {two:.2f} s on two, {one / two:.2f}x, of at least 1.7x", one / two >= 1.7
        ),
    ]
    return all(verdicts)


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    # NumPy would start a thread for each core.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    verdicts = [beside_mesa(sys.argv[1]), at_scale(sys.argv[1])]
    raise SystemExit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()

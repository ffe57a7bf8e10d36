#!/usr/bin/env python3
"""Measures what vehicles with a length cost, and how a hall crowds. Usage: robots.py BINARY [--quick]

It runs examples/shelves_to_pickers.flow. With --quick the spans are short, and nothing is judged.
"""

import math
import sys

from process import HERE, Measured, run_command, with_peak_memory

MODEL = HERE.parent / "examples" / "shelves_to_pickers.flow"
# The example's own fleet and hall.
ROBOTS, COLUMNS, ROWS = 200, 48, 14
WARMUP_MINUTES = 10
MOST_RATIO, MOST_MEGABYTES = 30, 500
# The best of so many runs counts, since noise only ever adds time.
RUNS = 3


def run(binary: str, minutes: int, **params: object) -> tuple[Measured, float]:
    """One run of so many minutes after the warm-up, and its peak memory in MB."""
    settings = {"span": f"{minutes} min", **params}
    options = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    return with_peak_memory(run_command(binary, MODEL, *options))


def jobs(measured: Measured) -> float:
    """The trips with a shelf after the warm-up."""
    return float(measured.output["results"]["robot"]["trips"])


def beside_points(binary: str, minutes: int, runs: int) -> bool:
    long = [run(binary, minutes) for _ in range(runs)]
    points = [run(binary, minutes, robot_length="0 m") for _ in range(runs)]
    print(f"{ROBOTS} robots for {minutes} min:")
    seconds = []
    for name, results in (("with a length", long), ("as points", points)):
        seconds.append(min(measured.cpu_seconds for measured, _ in results))
        print(f"  {name}: {seconds[-1]:.2f} s for {jobs(results[0][0]):,.0f} jobs")
    ratio, peak = seconds[0] / seconds[1], max(megabytes for _, megabytes in long)
    print(f"  {ratio:.1f}x, of at most {MOST_RATIO}x; {peak:.0f} MB, of under {MOST_MEGABYTES} MB", flush=True)
    return ratio <= MOST_RATIO and peak < MOST_MEGABYTES


def cost_of_a_job(binary: str, minutes: int, fleets: list[int]) -> None:
    print(f"The whole process for each job, in {minutes} min and a hall that grows with the fleet:")
    for robots in fleets:
        scale = math.sqrt(robots / ROBOTS)
        hall = {"columns": 2 * round(COLUMNS * scale / 2), "rows": round(ROWS * scale)}
        measured, megabytes = run(binary, minutes, robots=robots, **hall)
        # The warm-up has about as many jobs a minute.
        count = jobs(measured) * (minutes + WARMUP_MINUTES) / minutes
        print(f"  {robots:5} robots: {measured.cpu_seconds / count * 1e6:,.0f} us, {megabytes:.0f} MB", flush=True)


def crowding(binary: str, minutes: int, fleets: list[int]) -> None:
    print(f"Picks an hour in the example's hall, over {minutes} min:")
    for robots in fleets:
        long, _ = run(binary, minutes, robots=robots)
        points, _ = run(binary, minutes, robots=robots, robot_length="0 m")
        picks, unhindered = (jobs(measured) / 2 / minutes * 60 for measured in (long, points))
        blocked = long.output["results"]["robot"]["blocked"]
        print(f"  {robots:5} robots: {picks:,.0f}, {blocked:.0%} blocked; as points {unhindered:,.0f}", flush=True)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--quick"]):
        raise SystemExit(__doc__)
    binary = sys.argv[1]
    if sys.argv[2:]:
        beside_points(binary, 20, runs=1)
        cost_of_a_job(binary, 20, [20])
        crowding(binary, 20, [50])
        return
    is_met = beside_points(binary, 8 * 60, RUNS)
    print(f"  {'met' if is_met else 'MISSED'}")
    cost_of_a_job(binary, 60, [20, 200, 1000])
    crowding(binary, 60, [25, 50, 100, 200, 300])
    raise SystemExit(0 if is_met else 1)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Run a year of SMT2020, and judge its figures and its speed. Usage: smt2020.py PATH/TO/diorama FOLDER

FOLDER has the files of the high-volume fab. What they imply is worked out here, apart from the model. The exit status
is 1 if a target is missed.
"""

import csv
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from process import HERE, Measured, measure, run_command

ROUNDS = 3
DAY = 86_400
MAX_THROUGHPUT_ERROR = 0.05
MAX_SHARE_ERROR = 0.03
MAX_CYCLE_TIME_ERROR = 0.2
# Against an operation of fab.flow.
MAX_COST = 3

Row = dict[str, str]
# A line to print, and whether it is on target.
Verdict = tuple[str, bool]


def read(folder: Path, name: str) -> list[Row]:
    with (folder / name).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def visits(steps: list[Row]) -> list[float]:
    """How often a lot does each step, with sampling and rework. No two loops of rework overlap."""
    done = [float(step["StepPercent"] or 100) / 100 for step in steps]
    passes = [1.0] * len(steps)
    for index, step in enumerate(steps):
        if step["REWORK"]:
            again = done[index] * float(step["REWORK"]) / 100
            for earlier in range(int(step["RWKSTEP"]) - 1, index + 1):
                passes[earlier] /= 1 - again
    return [share * count for share, count in zip(done, passes, strict=True)]


def tool_minutes(step: Row, group: Row, wafers: int) -> float:
    """The mean time for which a lot or a batch keeps a tool."""
    if step["BatchInterval"]:
        return float(step["BatchInterval"])
    if step["PartInterval"]:
        return wafers * float(step["PartInterval"])
    repeats = wafers if step["PTPER"] == "per_piece" else 1
    return repeats * float(step["PTIME"]) + float(group["LTIME"]) + float(group["ULTIME"])


def implied_shares(folder: Path) -> dict[str, tuple[float, float]]:
    """The working share of each tool group, with all batches at their most and at their least."""
    groups = {group["STNFAM"]: group for group in read(folder, "tool.txt.1l")}
    routings = {part["PART"]: read(folder, part["ROUTEFILE"]) for part in read(folder, "part.txt")}
    shares: dict[str, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
    for order in read(folder, "order.txt"):
        wafers = int(order["PIECES"])
        steps = routings[order["PART"]]
        for step, count in zip(steps, visits(steps), strict=True):
            group = groups[step["STNFAM"]]
            share = count * tool_minutes(step, group, wafers) / float(order["REPEAT"]) / float(group["STNQTY"])
            low, high = shares[step["STNFAM"]]
            most, least = (int(step[size] or wafers) / wafers for size in ("BATCHMX", "BATCHMN"))
            shares[step["STNFAM"]] = (low + share / most, high + share / least)
    return shares


def judge_throughput(folder: Path, results: Any) -> Verdict:
    released = sum(24 * 60 / float(order["REPEAT"]) for order in read(folder, "order.txt"))
    shipped = results["total"]["throughput"] * 24
    text = f"throughput      {shipped:.1f} lots a day, of {released:.1f} that are released"
    return text, abs(shipped / released - 1) <= MAX_THROUGHPUT_ERROR


def judge_shares(folder: Path, results: Any) -> Iterator[Verdict]:
    """The group that is furthest off, of those that take single lots and of those that take batches."""
    errors: dict[bool, list[tuple[float, str]]] = defaultdict(list)
    for name, (low, high) in implied_shares(folder).items():
        share = results[f'tools["{name}"]']["utilization"]
        implied = f"{low:.1%}" if low == high else f"{low:.1%} to {high:.1%}"
        error = max(low - share, share - high, 0)
        errors[low != high].append((error, f"{name} works {share:.1%}, where {implied} is implied"))
    for takes_batches, found in errors.items():
        error, worst = max(found)
        kind = "batch" if takes_batches else "other"
        yield f"{len(found):3} {kind} groups at most {error * 100:.1f} points off: {worst}", error <= MAX_SHARE_ERROR


def judge_cycle_times(folder: Path, results: Any) -> Iterator[Verdict]:
    for order in read(folder, "order.txt"):
        start, due = (datetime.strptime(order[at], "%m/%d/%y %H:%M:%S").replace(tzinfo=UTC) for at in ("START", "DUE"))
        allowed = (due - start).total_seconds() / DAY
        taken = results["total"]["by_type"][f'Lot["{order["LOT"]}"]']["lead"]["mean"] / DAY
        text = f"{order['LOT']:16}{taken:.1f} days, of {allowed:.1f} that its due date allows"
        yield text, abs(taken / allowed - 1) <= MAX_CYCLE_TIME_ERROR


def operation_cost(run: Measured) -> float:
    """CPU seconds for each lot that has left a tool."""
    tools = [figures for name, figures in run.output["results"].items() if name.startswith("tools[")]
    return run.cpu_seconds / float(sum(figures["done"] for figures in tools))


def verdicts(binary: str, folder: Path) -> Iterator[Verdict]:
    smt2020 = run_command(binary, HERE / "smt2020.flow", "--set", f"folder={folder}")
    fab = run_command(binary, HERE / "fab.flow", "--duration", "1 year")
    # The models take turns, so that noise hits both alike.
    rounds = [(measure(smt2020), measure(fab)) for _ in range(ROUNDS)]
    results = rounds[0][0].output["results"]
    yield judge_throughput(folder, results)
    yield from judge_shares(folder, results)
    yield from judge_cycle_times(folder, results)
    year = statistics.median(run.cpu_seconds for run, _ in rounds)
    own, other = (statistics.median(map(operation_cost, runs)) for runs in zip(*rounds, strict=True))
    text = f"a year takes {year:.1f} CPU s. An operation takes {own * 1e9:.0f} ns, {own / other:.2f}× one of fab.flow"
    yield text, own <= MAX_COST * other


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    has_missed = False
    for line, is_on_target in verdicts(sys.argv[1], Path(sys.argv[2]).resolve()):
        print(line + ("" if is_on_target else "   (misses its target)"), flush=True)
        has_missed |= not is_on_target
    sys.exit(has_missed)

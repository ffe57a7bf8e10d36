#!/usr/bin/env python3
"""Measure how Diorama's time and memory grow. Usage: scaling.py PATH/TO/diorama [PART...]

The parts are: start, memory, events, stations, belt, bottling, orders, sweep, variants, fleet, rack, report.
Memory is read with GNU time.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from process import HERE, Measured, measure, run_command, with_peak_memory

ROUNDS = 5
LARGEST_REPORT_MB = 5
LARGEST_SWEEP_MB = 1000
EXAMPLES = HERE.parent / "examples"


def in_turns(commands: Sequence[list[str]], cost: Callable[[Measured], float]) -> list[float]:
    """The median cost of each command. They take turns, so that noise hits all alike."""
    rounds = [[cost(measure(command)) for command in commands] for _ in range(ROUNDS)]
    return [statistics.median(costs) for costs in zip(*rounds, strict=True)]


def nanoseconds_per_load(run: Measured) -> float:
    return run.cpu_seconds / run.loads * 1e9


def start(binary: str) -> Iterator[str]:
    command = run_command(binary, HERE / "mm1.flow", "--duration", "1 h")
    seconds = statistics.median(measure(command).wall_seconds for _ in range(101))
    yield f"{seconds * 1e3:.1f} ms to start, run an hour of mm1.flow and print"


def memory(binary: str) -> Iterator[str]:
    for loads in (10**6, 10**7):
        run, megabytes = with_peak_memory(run_command(binary, HERE / "mm1.flow", "--duration", f"{10 * loads} s"))
        yield f"{megabytes:.1f} MB at the peak for {run.loads:,.0f} loads"


def traced_events(command: list[str]) -> int:
    """An event is a row of the trace, such as a load entering an element or work on it ending."""
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace.csv")
        subprocess.run([*command, "--trace", str(trace)], check=True, capture_output=True)
        with trace.open("rb") as rows:
            return sum(1 for _ in rows) - 1


def cpu_seconds(run: Measured) -> float:
    return run.cpu_seconds


def events(binary: str) -> Iterator[str]:
    """The time to check a model and read its tables is taken off."""
    runs = {HERE / "mm1.flow": "3000 h", HERE / "line.flow": "500 h", HERE / "jobshop.flow": "300 h"}
    runs |= {EXAMPLES / "fulfilment.flow": "1 day", EXAMPLES / "job_shop.flow": "2000 week"}
    for model, duration in runs.items():
        command = run_command(binary, model, "--replications", "1", "--duration", duration)
        checked, ran = in_turns([[binary, "check", str(model)], command], cpu_seconds)
        yield f"{model.name:16} {traced_events(command) / (ran - checked) / 1e6:5.1f} million events a CPU second"


def visits(command: list[str]) -> float:
    found = re.search(r"visits +([\d,]+)", measure(command).stdout)
    return float(found[1].replace(",", "")) if found else sys.exit("stations.flow reports no visits")


def stations(binary: str) -> Iterator[str]:
    """A visit to a station is four events. Their cost is what a run that is 15 times as long adds."""
    first: tuple[float, float] | None = None
    with tempfile.TemporaryDirectory() as scratch:
        model, text = Path(scratch, "stations.flow"), (HERE / "stations.flow").read_text()
        for count in (1_000, 10_000, 100_000):
            model.write_text(text.replace("stations = 1000", f"stations = {count}"))
            runs = [[binary, "run", str(model), "--duration", f"{n * 20_000_000 // count} s"] for n in (1, 15)]
            checked, short, long = in_turns([[binary, "check", str(model)], *runs], cpu_seconds)
            costs = checked / count * 1e6, (long - short) / (visits(runs[1]) - visits(runs[0])) / 4 * 1e9
            first = first or costs
            yield (
                f"{count:7,}: checking takes {costs[0]:.1f} µs a station, {costs[0] / first[0]:.2f}× the smallest; "
                f"an event {costs[1]:.0f} ns, {costs[1] / first[1]:.2f}×"
            )


def belt(binary: str) -> Iterator[str]:
    for state, jammed in (("flowing", "false"), ("jammed", "true")):
        options = ["--set", f"jammed={jammed}", "--set"]
        commands = [run_command(binary, HERE / "belt.flow", *options, f"held={held}") for held in (10, 10_000)]
        few, many = in_turns(commands, nanoseconds_per_load)
        yield f"{state}: {few:.0f} ns a load holding 10, {many:.0f} ns holding 10,000: {many / few:.2f}×"


def bottling(binary: str) -> Iterator[str]:
    line = run_command(binary, EXAMPLES / "bottling.flow", "--replications", "1", "--duration", "48 h")
    queue = run_command(binary, HERE / "mm1.flow", "--duration", "2e7 s")
    bottle, job = in_turns([line, queue], nanoseconds_per_load)
    yield f"{1e9 / bottle:,.0f} bottles per CPU second: a bottle costs {bottle / job:.1f}× a job of mm1.flow"


def write_orders(path: Path, rows: int) -> None:
    """One order in ten seconds, out of order as an export may have them."""
    draw = random.Random(1)
    with path.open("w") as table:
        table.write("Order,Time [s],Part,Items\n")
        for row in range(rows):
            table.write(f"A{row},{draw.uniform(0, 10 * rows):.1f},P{draw.randrange(500)},{draw.randint(1, 5)}\n")


def orders(binary: str) -> Iterator[str]:
    sizes = (10_000, 100_000, 1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(shutil.copy(HERE / "orders.flow", scratch))
        for rows in sizes:
            write_orders(model.with_name(f"{rows}.csv"), rows)
        commands = [run_command(binary, model, "--set", f'file="{rows}.csv"') for rows in sizes]
        costs = in_turns(commands, nanoseconds_per_load)
        for rows, cost, command in zip(sizes, costs, commands, strict=True):
            megabytes = with_peak_memory(command)[1]
            yield f"{rows:9,} rows: {cost:.0f} ns a row, {cost / costs[0]:.2f}× the smallest; {megabytes:.0f} MB"


def sweep(binary: str) -> Iterator[str]:
    command = [binary, "sweep", str(HERE / "sweep.flow"), "--json", "--jobs"]
    one, two = in_turns([[*command, "1"], [*command, "2"]], lambda run: run.wall_seconds)
    yield f"{one:.2f} s on one core, {two:.2f} s on two: {one / two:.2f}× as fast"


def cost_of(command: list[str], output: Path) -> tuple[float, float]:
    """The CPU seconds and the peak MB of a command that prints more than should be held."""
    with output.open("wb") as file:
        timed = ["time", "--format", "%U %S %M", *command]
        process = subprocess.run(timed, stdout=file, stderr=subprocess.PIPE, text=True, check=True)
    user, system, kilobytes = map(float, process.stderr.split()[-3:])
    return user + system, kilobytes * 1024 / 1e6


def variants(binary: str) -> Iterator[str]:
    """The two shards of the larger sweep take 1.7 GB in the folder for temporary files."""
    first: dict[str, float] = {}
    largest = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        shards = [Path(scratch, f"{number}.json") for number in (1, 2)]
        nowhere = Path(os.devnull)
        for count in (1_000, 10_000):
            command = [binary, "sweep", str(HERE / "variants.flow"), "--set", f"variants={count}"]
            forms = {
                "table, report": ([*command, "--report", str(Path(scratch, "report.html"))], nowhere),
                "JSON": ([*command, "--json"], nowhere),
                "CSV": ([*command, "--csv"], nowhere),
                "shard 1/2": ([*command, "--shard", "1/2"], shards[0]),
                "shard 2/2": ([*command, "--shard", "2/2"], shards[1]),
                "merge": ([binary, "merge", *map(str, shards)], nowhere),
            }
            for form, (words, output) in forms.items():
                seconds, megabytes = cost_of(words, output)
                each = seconds / count * 1e3
                ratio = each / first.setdefault(form, each)
                largest = max(largest, megabytes)
                yield f"{count:6,}, {form:13}: {each:5.2f} ms a variant, {ratio:.2f}× the smaller; {megabytes:.0f} MB"
    if largest >= LARGEST_SWEEP_MB:
        raise SystemExit(f"a sweep must stay under {LARGEST_SWEEP_MB} MB")


def fleet(binary: str) -> Iterator[str]:
    costs = []
    for columns, rows in ((40, 25), (100, 100)):
        grid = ["--set", f"columns={columns}", "--set", f"rows={rows}"]
        run, megabytes = with_peak_memory(run_command(binary, HERE / "fleet.flow", *grid))
        trips = run.output["results"]["agv"]["trips"]
        costs.append(run.cpu_seconds / trips * 1e6)
        cost = f"{costs[-1]:.1f} µs a trip, {costs[-1] / costs[0]:.2f}× the smaller"
        yield f"{columns * rows:6,} nodes, {trips:,} trips: {cost}; {megabytes:.0f} MB"


def rack(binary: str) -> Iterator[str]:
    """The cost of an order is the difference between a long run and a short one, which leaves out the filling."""
    few, many = 1000, 101_000
    costs = []
    for slots in (1000, 100_000):
        command = run_command(binary, HERE / "rack.flow", "--set", f"slots={slots}")
        short, long = in_turns([[*command, "--set", f"orders={count}"] for count in (few, many)], cpu_seconds)
        costs.append((long - short) / (many - few))
        cost, ratio = costs[-1] * 1e6, costs[-1] / costs[0]
        yield f"{slots:7,} slots: {cost:.2f} µs to put away and fetch, {ratio:.2f}×; starts in {short:.2f} s"


def report(binary: str) -> Iterator[str]:
    """Each run is one replication, so what the report adds is also given in replications."""
    spans = {
        HERE / "mm1.flow": ("1 h", "5e8 s"),
        HERE / "jobshop.flow": ("1 h", "3000 h"),
        EXAMPLES / "job_shop.flow": ("1 week", "5000 week"),
        EXAMPLES / "fulfilment.flow": ("1 day",),
        EXAMPLES / "bottling.flow": ("30 min", "24 h"),
        EXAMPLES / "agv_fleet.flow": ("1 day", "2000 day"),
        EXAMPLES / "parcel_chute.flow": ("1 min", "20 min"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        for model, durations in spans.items():
            # Without its expectations, a model passes whatever its span.
            text = re.sub(r"^expect .*", "", model.read_text(), flags=re.MULTILINE)
            for table in model.parent.glob(f"{model.stem}_*.csv"):
                shutil.copy(table, scratch)
            copy = Path(scratch, model.name)
            copy.write_text(text)
            for duration in durations:
                command = run_command(binary, copy, "--replications", "1", "--duration", duration)
                plain, reported = in_turns([command, [*command, "--report", str(page)]], cpu_seconds)
                added, megabytes = reported - plain, page.stat().st_size / 1e6
                yield (
                    f"{model.name:17} {duration:>9}: the run takes {plain:.3f} s, and the report adds {added:.3f} s, "
                    f"{added / plain:.2f}× that; {megabytes:.2f} MB"
                )
                if megabytes >= LARGEST_REPORT_MB:
                    raise SystemExit(f"a report must stay under {LARGEST_REPORT_MB} MB")


PARTS = {
    part.__name__: part
    for part in (start, memory, events, stations, belt, bottling, orders, sweep, variants, fleet, rack, report)
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    for name in sys.argv[2:] or PARTS:
        for line in PARTS[name](sys.argv[1]):
            print(f"{name:9}{line}", flush=True)

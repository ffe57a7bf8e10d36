#!/usr/bin/env python3
"""Try each limit. Usage: limits.py PATH/TO/diorama [LIMIT...]

Past a limit there must be a refusal that names it, under a cap of 2 GB of address space and 20 s of CPU time. Just below
it and at a tenth of that, the model must be accepted, which shows how time and memory grow. They are read with GNU time.
"""

import resource
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MOST_BYTES = 2 * 1024**3
MOST_SECONDS = 20


@dataclass(frozen=True)
class Limit:
    name: str
    below: int
    past: int
    phrase: str
    model: Callable[[int, Path], str]


@dataclass(frozen=True)
class Trial:
    status: int
    message: str
    seconds: float
    megabytes: float


def long_file(size: int, _: Path) -> str:
    line = "let a{0:07} = {0:07} * 2 m + 1 cm // a length\n"
    return "".join(line.format(number) for number in range(size // len(line.format(0))))


def nested_templates(depth: int, _: Path) -> str:
    return f"template t(n) {{ if n > 1 {{ t inner {{ n: n - 1 }} }} }}\nt outer {{ n: {depth} }}"


def strip_of_triangles(count: int, folder: Path) -> str:
    """A binary STL of a sheet that is 2,000 triangles wide."""
    triangle = struct.Struct("<12x9f2x")
    with (folder / "sheet.stl").open("wb") as stl:
        stl.write(bytes(80) + struct.pack("<I", count))
        for number in range(count):
            y, x = divmod(number // 2, 1000)
            last = (x + 1, y + 1, 0, x, y + 1, 0) if number % 2 else (x + 1, y, 0, x + 1, y + 1, 0)
            stl.write(triangle.pack(x, y, 0, *last))
    return 'report faces = mesh("sheet.stl", unit: 1 m).faces'


LIMITS = [
    Limit("file", 32 << 20, (32 << 20) + 100, "32 MiB", long_file),
    Limit("nesting", 256, 257, "256", lambda n, _: f"report a = {'(' * n}1{')' * n}"),
    Limit("calls", 256, 257, "256", lambda n, _: f"fn f(n) = if n == 1 {{ 1 }} else {{ f(n - 1) }}\nreport a = f({n})"),
    Limit("templates", 256, 257, "256", nested_templates),
    Limit("elements", 999_000, 1_000_001, "1 million", lambda n, _: f"for i in 0..{n} {{ object o[i] }}"),
    Limit("written", 999_000, 1_000_001, "1 million", lambda n, _: "".join(f"object o{i}\n" for i in range(n))),
    Limit(
        "stations",
        999_000,
        1_000_001,
        "1 million",
        lambda n, _: (
            f"for i in 0..{n} {{\n station s[i] {{ time: 1 s }}\n if i > 0 {{ s[i - 1] -> s[i] }}\n}}\n"
            f"source a {{ limit: 1 }}\nsink b\na -> s[0]\ns[{n - 1}] -> b"
        ),
    ),
    Limit("list", 10_000_000, 10_000_001, "10 million", lambda n, _: f"report a = len([i for i in 0..{n}])"),
    Limit(
        "filtered",
        10_000_000,
        10_010_000,
        "10 million",
        lambda n, _: f"report a = len([i for i in 0..{n // 10_000} for j in 0..10_000 if j >= 0])",
    ),
    Limit(
        "steps",
        95,
        105,
        "100 million",
        lambda n, _: f"report a = sum([sum([i + j + 1 for j in 0..{10_000 // 6}]) for i in 0..{n * 100}])",
    ),
    # No loop is long enough for its pace to give this away.
    Limit(
        "sudden",
        95,
        105,
        "100 million",
        lambda n, _: "".join(f"report a{i} = sum([j + {i} + 1 for j in 0..{10**6 // 6}])\n" for i in range(n)),
    ),
    Limit("triangles", 20_000_000, 20_000_001, "20 million", strip_of_triangles),
]


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def attempt(binary: str, limit: Limit, size: int) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.flow")
        model.write_text(limit.model(size, model.parent))
        command = ["time", "--format", "%U %S %M", binary, "check", str(model)]
        capped = cap if size == limit.past else None
        process = subprocess.run(command, check=False, capture_output=True, text=True, preexec_fn=capped)
    user, system, kilobytes = map(float, process.stderr.split()[-3:])
    return Trial(process.returncode, process.stderr, user + system, kilobytes * 1024 / 1e6)


def holds(binary: str, limit: Limit) -> bool:
    tenth, below, past = (attempt(binary, limit, size) for size in (limit.below // 10, limit.below, limit.past))
    costs = [f"{trial.seconds:5.2f} s {trial.megabytes:5.0f} MB" for trial in (tenth, below, past)]
    print(f"{limit.name:10} a tenth: {costs[0]}   just below: {costs[1]}   past: {costs[2]}", flush=True)
    faults = [trial for trial in (tenth, below) if trial.status != 0]
    faults += [past] * (past.status != 2 or limit.phrase not in past.message)
    for trial in faults:
        print(f"  status {trial.status}: {trial.message[:300]}")
    return not faults


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {limit.name for limit in LIMITS}:
        sys.exit(__doc__)
    verdicts = [holds(sys.argv[1], limit) for limit in LIMITS if limit.name in sys.argv[2:] or not sys.argv[2:]]
    sys.exit(not all(verdicts))

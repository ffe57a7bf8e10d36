#!/usr/bin/env python3
"""What each feature adds to an event of five stations in a line. Usage: features.py PATH/TO/diorama

Instructions are counted by callgrind, so the figures do not depend on how busy the machine is. Each is the difference
between a long run and a short one, for a row of the trace. The exit status is 1 if a feature more than doubles it.
"""

import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from process import measure, run_command

SHORT_HOURS = 24
LONG_HOURS = 120
MAX_RATIO = 2


@dataclass(frozen=True)
class Feature:
    """What a feature adds to the line."""

    declarations: str = ""
    attributes: str = ""
    time: str = "exponential(8 s)"
    station: str = ""
    route: str = ""

    def model(self) -> str:
        return f"""
            {self.declarations}
            load Job {{ {f"with: {{ {self.attributes} }}" if self.attributes else ""} }}
            source jobs {{ every: exponential(10 s), load: Job }}
            sink out
            fn stop(i) = if i < 5 {{ s[i] }} else {{ out }}
            jobs -> s[0]
            for i in 0..5 {{
              station s[i] {{ time: {self.time}, queue: unlimited, {self.station} }}
              s[i] -> stop(i + 1) {{ {self.route} }}
            }}
        """


SIZE = "size: uniform(0.5, 1.5)"
DUE = "due: now + uniform(5 min, 10 min)"
FEATURES = {
    "nothing": Feature(),
    "a time that is multiplied by an attribute": Feature(attributes=SIZE, time="load.size * exponential(8 s)"),
    "a `when` on each route": Feature(attributes=SIZE, route="when: load.size > 0"),
    "a shift": Feature("shift day { hours: [0 h..7.5 h], repeat: 8 h }", station="shift: day"),
    "a breakdown": Feature("breakdown jam { of: s, after: exponential(2 h), repair: exponential(2 min) }"),
    "one constant `needs`": Feature("resource crew { count: 5 }", station="needs: crew"),
    "a setup": Feature(attributes='color: choice(["red", "blue"])', station="setup: 1 s, setup_key: load.color"),
    "a `pick`": Feature(attributes=DUE, station="pick: load.due"),
}


def instructions_and_rows(binary: str, model: Path, hours: int) -> tuple[int, int]:
    command = run_command(binary, model, "--duration", f"{hours} h")
    profile = model.with_suffix(".profile")
    counted = measure(["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}", *command])
    [count] = re.findall(r"Collected : (\d+)", counted.stderr)
    trace = model.with_suffix(".csv")
    measure([*command, "--trace", str(trace)])
    return int(count), trace.read_bytes().count(b"\n")


def instructions_per_row(binary: str, feature: Feature) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "line.flow"
        model.write_text(feature.model())
        short, long = (instructions_and_rows(binary, model, hours) for hours in (SHORT_HOURS, LONG_HOURS))
    return (long[0] - short[0]) / (long[1] - short[1])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    costs = {name: instructions_per_row(sys.argv[1], feature) for name, feature in FEATURES.items()}
    for name, cost in costs.items():
        print(f"{name:45} {cost:6.0f} instructions a row   {cost / costs['nothing']:.2f}×")
    sys.exit(max(costs.values()) > MAX_RATIO * costs["nothing"])

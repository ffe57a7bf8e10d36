"""Runs a command, and measures what it cost."""

import json
import resource
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Measured:
    stdout: str
    cpu_seconds: float
    wall_seconds: float
    stderr: str

    @cached_property
    def output(self) -> Any:
        return json.loads(self.stdout)

    @property
    def total(self) -> Any:
        """The results of a whole model, if the command was `diorama run`."""
        return self.output["results"]["total"]

    @property
    def loads(self) -> float:
        return float(self.total["done"] + self.total["packed"])


def measure(command: list[str]) -> Measured:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    process = subprocess.run(command, check=False, capture_output=True, text=True)
    after, ended = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} gave status {process.returncode}\n{process.stderr}")
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Measured(process.stdout, cpu_seconds, ended - started, process.stderr)


def with_peak_memory(command: list[str]) -> tuple[Measured, float]:
    """Also the peak resident set in MB. GNU time starts it, because a child of Python inherits Python's peak."""
    measured = measure(["time", "--format", "%M", *command])
    return measured, int(measured.stderr.split()[-1]) * 1024 / 1e6


def run_command(binary: str, model: Path, *options: str) -> list[str]:
    return [binary, "run", str(model), "--json", "--jobs", "1", *options]

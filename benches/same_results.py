#!/usr/bin/env python3
"""Shows that a change keeps every result: `record` with the program before it, and `compare` with the one after.

Each example and case is checked, run and swept, and the examples are also reported and exported.
The record holds a digest of every status, message, result, trace and file.
"""

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["examples", "tests/cases"]
# In a command, a word that starts so names a file in a scratch folder.
SCRATCH = "@"


def commands(model: Path) -> list[list[str]]:
    name = model.relative_to(ROOT).as_posix()
    found = [["check", "--json", name], ["ir", name], ["run", name, "--json", "--trace", "@trace.csv"]]
    if re.search(r"^experiment\b", model.read_text(errors="replace"), re.MULTILINE):
        found += [["sweep", name, "--json"], ["sweep", name, "--report", "@report.html"]]
    if name.startswith("examples/"):
        found += [["run", name, "--report", "@report.html"], ["run", name, "--csv"]]
        found += [["run", name, "--export", f"@scene.{ending}"] for ending in ("glb", "usda", "obj", "stl")]
    return found


def digests(program: Path, command: list[str]) -> dict[str, str]:
    """What a command printed and wrote, by the name of each stream or file."""
    with tempfile.TemporaryDirectory() as scratch:
        words = [word.replace(SCRATCH, f"{scratch}/", 1) if word.startswith(SCRATCH) else word for word in command]
        process = subprocess.run([program, *words], cwd=ROOT, capture_output=True, check=False)
        found = {"status": str(process.returncode)}
        for stream, printed in (("stdout", process.stdout), ("stderr", process.stderr)):
            found[stream] = hashlib.sha256(printed.replace(scratch.encode(), b"")).hexdigest()
        for path in Path(scratch).iterdir():
            with path.open("rb") as file:
                found[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("program", type=Path)
    parser.add_argument("record", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the commands that match")
    options = parser.parse_args()

    paths = sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    models = [path for path in paths if path.suffix in (".flow", ".scene")]
    by_line = {" ".join(command): command for model in models for command in commands(model)}
    lines = [line for line in by_line if re.search(options.only, line)]
    program = options.program.resolve()
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(lines, pool.map(lambda line: digests(program, by_line[line]), lines), strict=True))

    if options.action == "record":
        options.record.write_text(json.dumps(found, indent=1))
        print(f"recorded {len(found)} commands")
        return
    recorded = json.loads(options.record.read_text())
    changed = [line for line in found if found[line] != recorded.get(line)]
    for line in changed:
        before = recorded.get(line, {})
        parts = sorted(part for part in before | found[line] if before.get(part) != found[line].get(part))
        print(f"{line}: {', '.join(parts)}")
    print(f"{len(changed)} of {len(found)} commands differ")
    raise SystemExit(1 if changed or not found else 0)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measure how long the language server takes to answer an edit. Usage: editor.py PATH/TO/diorama"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

SIZES = [5_000, 10_000, 20_000, 50_000]
ROUNDS = 21
URI = "untitled:plant.flow"
HEAD = "param takt = 10 s\nload Carton { length: 40 cm, with: { items: uniform_int(1, 5) } }\nrun { duration: 8 h }\n"
# Ten lines, written out for each cell, since a loop would make the text short.
CELL = """
/// The work in cell #.
let work# = triangular(4 s, 6 s, 9 s) + load.items * 0.2 s
source parts# { every: exponential(takt), load: Carton }
belt infeed# { length: 12 m, speed: 0.5 m/s, gap: 10 cm }
buffer rack# { capacity: 20 }
station pack# { time: work#, servers: 2 }
sink out#
parts# -> infeed# -> rack# -> pack# -> out#
expect out#.throughput > 300/h
"""


class Editor:
    def __init__(self, binary: str, text: str) -> None:
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.version = 0
        self.ask("initialize", {"capabilities": {}})
        document = {"uri": URI, "languageId": "diorama", "version": 0, "text": text}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        self.expect_diagnostics(0)

    def send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.server.stdin
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        return json.loads(self.server.stdout.read(length + 2))

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        self.send({"id": 1, "method": method, "params": params})
        return self.receive()["result"]

    def expect_diagnostics(self, count: int) -> None:
        found = self.receive()["params"]["diagnostics"]
        if len(found) != count:
            sys.exit(f"expected {count} diagnostics, but got {found[:3]}")

    def edit(self) -> None:
        """Makes a mistake of dimension in the first belt, or mends it, and waits to be told."""
        self.version += 1
        is_wrong = self.version % 2
        unit = {"start": {"line": 7, "character": 26}, "end": {"line": 7, "character": 27}}
        change = {"range": unit, "text": "s" if is_wrong else "m"}
        params = {"textDocument": {"uri": URI, "version": self.version}, "contentChanges": [change]}
        self.send({"method": "textDocument/didChange", "params": params})
        self.expect_diagnostics(is_wrong)

    def complete(self) -> None:
        place = {"textDocument": {"uri": URI}, "position": {"line": 12, "character": 12}}
        if "throughput" not in [item["label"] for item in self.ask("textDocument/completion", place)]:
            sys.exit("`throughput` was not offered")


def milliseconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def measure(binary: str) -> dict[int, tuple[float, float]]:
    """Median times for an edit and a completion, by size. The sizes take turns, so that noise hits all alike."""
    texts = {lines: HEAD + "".join(CELL.replace("#", str(cell)) for cell in range(lines // 10)) for lines in SIZES}
    editors = {lines: Editor(binary, text) for lines, text in texts.items()}
    rounds = [
        {lines: (milliseconds(editor.edit), milliseconds(editor.complete)) for lines, editor in editors.items()}
        for _ in range(ROUNDS)
    ]
    for editor in editors.values():
        editor.server.communicate()
    return {
        lines: (statistics.median(r[lines][0] for r in rounds), statistics.median(r[lines][1] for r in rounds))
        for lines in SIZES
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for size, (edit, completion) in measure(sys.argv[1]).items():
        each = edit * 1e3 / size
        print(f"{size:6,} lines: diagnostics {edit:5.0f} ms ({each:.1f} µs a line), completion {completion:5.0f} ms")

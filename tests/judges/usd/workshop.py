"""A folder in which `diorama` is run on models and stages."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pxr import Usd, UsdGeom

# The time codes in a second of a stage from `Workshop.new_stage`.
RATE = 10


class Workshop(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def new_stage(self, name: str = "main.usda") -> Any:
        """An empty stage in metres with Z up."""
        stage = Usd.Stage.CreateNew(self.path(name))
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        UsdGeom.SetStageUpAxis(stage, "Z")
        stage.SetTimeCodesPerSecond(RATE)
        return stage

    def diorama(self, model: str, command: str, *arguments: str, status: int = 0) -> str:
        return self.call(model, command, *arguments, status=status).stdout

    def warnings(self, model: str) -> str:
        return self.call(model, "run").stderr

    def call(self, model: str, command: str, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        (self.folder / "model.scene").write_text(model, encoding="utf-8")
        call = [os.environ["DIORAMA"], command, "model.scene", *arguments]
        ending = subprocess.run(call, check=False, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=60)
        self.assertEqual(ending.returncode, status, ending.stdout + ending.stderr)
        return ending

    def values(self, model: str, expressions: Sequence[str]) -> list[Any]:
        """What a model says of each expression, in SI."""
        reports = "".join(f"\nreport r{place} = {expression}" for place, expression in enumerate(expressions))
        return list(json.loads(self.diorama(model + reports, "run", "--json"))["reports"].values())

    def export(self, model: str) -> Any:
        self.diorama(model, "run", "--export", "out.usda")
        stage = Usd.Stage.Open(self.path("out.usda"))
        self.assertEqual(stage.GetCompositionErrors(), [])
        return stage

    def assert_points(self, model: str, wanted: dict[str, Any], room: float = 1e-4) -> None:
        """Each expression must give its point."""
        self.assertTrue(wanted)
        for (expression, point), value in zip(wanted.items(), self.values(model, list(wanted)), strict=True):
            self.assert_near(value, point, expression, room)

    def assert_near(self, found: Sequence[float], wanted: Sequence[float], what: str = "", room: float = 2e-5) -> None:
        if any(not abs(one - other) <= room for one, other in zip(found, wanted, strict=True)):
            self.fail(f"{what}: {list(found)} is not {list(wanted)}")

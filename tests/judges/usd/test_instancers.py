"""usd-core places the instances of random point instancers, and Diorama must find each at the same place."""

import random
from collections.abc import Callable
from typing import Any

from pxr import Gf, Sdf, UsdGeom
from workshop import RATE, Workshop

# With the delay, the run starts before the first sample.
MODEL = 'stage s { file: "main.usda", delay: 1 s }\nrun { duration: 5 s }'
CODES = [-4, 0, 3.3, 10, 12.5, 17.1, 20, 26, 34]
PROBE = (0.3, 0.5, 0.7)


def add_instancer(stage: Any, path: str, chance: random.Random) -> Any:
    def vector(size: float) -> Callable[[], Any]:
        return lambda: Gf.Vec3f(*(chance.uniform(-size, size) for _ in range(3)))

    def turn() -> Any:
        return Gf.Quatf(*(chance.gauss(0, 1) for _ in range(4))).GetNormalized()

    def fill(attribute: Any, make: Callable[[], Any]) -> None:
        """If the count is steady, the samples need not be at the times of the other arrays."""
        others: list[list[Any]] = [[0, 15], [5, 10, 20], [None]]
        for code in chance.choice([codes, codes, *others]) if is_steady else codes:
            values = [make() for _ in range(counts.get(code, counts[0]))]
            attribute.Set(values) if code is None else attribute.Set(values, code)

    instancer = UsdGeom.PointInstancer.Define(stage, path)
    instancer.CreatePrototypesRel().AddTarget("/Kinds/Box")
    codes: list[Any] = chance.choice([[0], [0, 10], [0, 10, 20]])
    is_steady = chance.random() < 0.6
    counts = {code: 2 if is_steady else chance.randint(1, 3) for code in codes}
    for code, count in counts.items():
        instancer.CreateProtoIndicesAttr().Set([0] * count, code)
    if chance.random() < 0.5:
        for code, count in counts.items():
            instancer.CreateIdsAttr().Set(chance.sample(range(4), count), code)
    fill(instancer.CreatePositionsAttr(), vector(9))
    arrays = [
        (instancer.CreateVelocitiesAttr, vector(3)),
        (instancer.CreateAccelerationsAttr, vector(2)),
        (instancer.CreateOrientationsfAttr, turn),
        (instancer.CreateAngularVelocitiesAttr, vector(200)),
        (instancer.CreateScalesAttr, vector(2)),
    ]
    for create, make in arrays:
        if chance.random() < 0.6:
            fill(create(), make)
    return instancer


class Instancers(Workshop):
    def setUp(self) -> None:
        super().setUp()
        self.stage = self.new_stage()
        self.stage.OverridePrim("/Kinds")
        UsdGeom.Cube.Define(self.stage, "/Kinds/Box").AddTranslateOp().Set((0, 1, 0))
        self.stage.GetPrimAtPath("/Kinds").SetSpecifier(Sdf.SpecifierOver)

    def test_velocities_accelerations_and_changing_counts(self) -> None:
        chance = random.Random(1)
        wanted = {}
        for number in range(120):
            instancer = add_instancer(self.stage, f"/Herd{number}", chance)
            for code in CODES:
                placements = instancer.ComputeInstanceTransformsAtTime(code, code)
                ids = instancer.GetIdsAttr().Get(code) or range(len(placements))
                for key, placement in zip(ids, placements, strict=True):
                    point = f'to_world(s.prims["/Herd{number}[{key}]"], {PROBE} m)'
                    wanted[f"at_time({1 + code / RATE} s, {point})"] = placement.Transform(PROBE)
        self.stage.Save()
        self.assert_points(MODEL, wanted, 2e-4)

    def test_instances_that_are_gone_hidden_or_inactive_are_out_of_the_bounds(self) -> None:
        instancer = UsdGeom.PointInstancer.Define(self.stage, "/Herd")
        instancer.CreatePrototypesRel().AddTarget("/Kinds/Box")
        for code, ids in [(0, [1, 2, 3, 9]), (10, [1, 2]), (20, [1, 2, 5, 9])]:
            instancer.CreateIdsAttr().Set(ids, code)
            instancer.CreateProtoIndicesAttr().Set([0] * len(ids), code)
            instancer.CreatePositionsAttr().Set([(10 * key, 0, 0) for key in ids], code)
        instancer.DeactivateId(9)
        for code, hidden in [(0, []), (15, [2]), (25, [5]), (30, Sdf.ValueBlock())]:
            instancer.CreateInvisibleIdsAttr().Set(hidden, code)
        self.stage.Save()
        wanted = {
            f"at_time({1 + code / RATE} s, s.bounds.max)": instancer.ComputeExtentAtTime(code, code)[1]
            for code in CODES
        }
        self.assertEqual({corner[0] for corner in wanted.values()}, {11, 21, 31, 51})
        self.assert_points(MODEL, wanted)

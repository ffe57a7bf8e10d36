"""usd-core opens the stages that Diorama exports, and must find everything where the formulas put it."""

import math
from typing import Any

from pxr import Gf, Usd, UsdGeom, UsdLux, UsdValidation
from workshop import Workshop

SCENE = """
object table { shape: cylinder(1 m, 10 cm), at: (1, 2, 0) m, turn: 90 deg * now / 1 s, color: "red" }
object cup { parent: table, shape: box((1, 2, 3) cm), at: (0.5 m, 0, 1 m * (now / 1 s)^2), scale: (1, 2, 3) }
lamp panel { at: (0, 0, 3) m, size: (50, 20) cm, output: 4000 lm }
camera eye { at: (0, -5, 5) m, target: (0, 0, 0) m, fov: 40 deg }
run { duration: 2 s, fps: 10 }
"""

LINE = """
load Carton { length: 40 cm }
source orders { every: 2 s, load: Carton }
belt infeed { path: [(0, 0, 1), (0, 10, 1)] m, speed: 1 m/s }
sink shipped
orders -> infeed -> shipped
run { duration: 30 s, fps: 10 }
"""


def world(stage: Any, path: str, code: float) -> Any:
    return UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(code)


class Writing(Workshop):
    def test_world_transforms(self) -> None:
        stage = self.export(SCENE)
        self.assertEqual((UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)), ("Z", 1))
        self.assertEqual((stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()), (0, 20, 10))
        for frame in range(21):
            seconds = frame / 10
            sine, cosine = math.sin(seconds * math.pi / 2), math.cos(seconds * math.pi / 2)
            # The cup's point (1, 1, 1) is (1.5, 2, 3) on the table.
            wanted = [1 + 1.5 * cosine - 2 * sine, 2 + 1.5 * sine + 2 * cosine, 3 + seconds**2]
            self.assert_near(world(stage, "/World/table/cup", frame).Transform((1, 1, 1)), wanted, f"frame {frame}")

    def test_lamp_and_camera(self) -> None:
        stage = self.export(SCENE)
        intensity = UsdLux.RectLight.Get(stage, "/World/panel").GetIntensityAttr().Get()
        self.assertAlmostEqual(intensity * math.pi * 0.1, 4000, 2)
        view = UsdGeom.Camera.Get(stage, "/World/eye").GetCamera(0)
        self.assertAlmostEqual(view.GetFieldOfView(Gf.Camera.FOVVertical), 40, 4)
        self.assert_near(view.frustum.ComputeViewDirection(), [0, math.sqrt(0.5), -math.sqrt(0.5)])
        self.assert_near(view.frustum.ComputeUpVector(), [0, math.sqrt(0.5), math.sqrt(0.5)])

    def test_loads_ride_the_belt(self) -> None:
        stage = self.export(LINE)
        loads = next(UsdGeom.PointInstancer(it) for it in stage.Traverse() if it.IsA(UsdGeom.PointInstancer))

        def places(code: float) -> dict[int, Any]:
            placements = loads.ComputeInstanceTransformsAtTime(code, code)
            return dict(zip(loads.GetIdsAttr().Get(code), placements, strict=True))

        for code in [151, 173.5, 205]:
            before, after = places(code), places(code + 3)
            riding = [it for it in before if 1 < before[it].ExtractTranslation()[1] < 9]
            self.assertEqual(len(riding), 4)
            for load in riding:
                step = after[load].ExtractTranslation() - before[load].ExtractTranslation()
                self.assert_near(step, [0, 0.3, 0], f"load {load} at {code}", 1e-4)
                self.assert_near(before[load].TransformDir((1, 0, 0)), [0, 1, 0])

    def test_poured_bodies_have_ids_velocities_and_sizes(self) -> None:
        stage = self.export(
            "world { gravity: (0, 0, 0) m/s^2 }; run { duration: 2 s }\n"
            "inlet feed { at: (0, 0, 1) m, shape: sphere(uniform(2 cm, 4 cm)), velocity: (3, 0, 0) m/s, rate: 2/s }"
        )
        bodies = next(UsdGeom.PointInstancer(it) for it in stage.Traverse() if it.IsA(UsdGeom.PointInstancer))
        # At 1.25 s, the bodies of 0, 0.5 and 1 s have flown, each to within a step of 1.25 cm.
        self.assertEqual(list(bodies.GetIdsAttr().Get(37.5)), [1, 2, 3])
        placements = bodies.ComputeInstanceTransformsAtTime(37.5, 37.5)
        for placement, x in zip(placements, [3.75, 2.25, 0.75], strict=True):
            self.assert_near(placement.ExtractTranslation(), [x, 0, 1], room=0.013)
        for velocity in bodies.GetVelocitiesAttr().Get(30):
            self.assert_near(velocity, [3, 0, 0])
        radii = {placement.TransformDir((1, 0, 0)).GetLength() for placement in placements}
        self.assertTrue(len(radii) == 3 and all(0.02 <= radius <= 0.04 for radius in radii), radii)

    def test_usd_finds_no_fault(self) -> None:
        validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
        self.assertGreater(len(validators), 5)
        context = UsdValidation.ValidationContext(validators)
        faults = context.Validate(self.export(SCENE.replace("run {", "// {") + LINE))
        self.assertEqual([fault.GetMessage() for fault in faults], [])

    def test_any_name_stays_text(self) -> None:
        keys = ['a\\"; def \\\\', "</script>@x@", "line\\nend", "a b", "a_b", "größe", "箱", "=SUM(A1)", "\t1"]
        model = "".join(f'object x["{key}"] {{ at: ({place}, 0, 0) m }}\n' for place, key in enumerate(keys))
        stage = self.export(model + "object x_a_b { at: (-1, 0, 0) m }\n")
        prims = [prim for prim in Usd.PrimRange(stage.GetDefaultPrim()) if prim.GetName().startswith("x")]
        found = {round(world(stage, prim.GetPath(), 0)[3][0]): prim for prim in prims}
        self.assertEqual(sorted(found), list(range(-1, len(keys))))
        self.assertEqual(found[-1].GetName(), "x_a_b")
        for place in (1, 5, 6, 7):
            self.assertEqual(found[place].GetMetadata("displayName"), f'x["{keys[place]}"]')
        stage.Export(self.path("again.usdc"))
        self.assertEqual(self.diorama(model + "object x_a_b { at: (-1, 0, 0) m }\n", "diff", "again.usdc"), "")

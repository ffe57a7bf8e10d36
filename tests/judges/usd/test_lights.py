"""usd-core gives the inputs and the placement of each light, and the formulas of UsdLux give its lumens."""

import math
from typing import Any

from pxr import Gf, Usd, UsdGeom, UsdLux
from workshop import RATE, Workshop

MODEL = 'stage s { file: "main.usda" }\nrun { duration: 2 s }'
KINDS = [UsdLux.SphereLight, UsdLux.RectLight, UsdLux.DiskLight, UsdLux.CylinderLight]


def area(prim: Any, code: float) -> float:
    """In m², from the box that usd-core puts round the light. Its scale must be the same along each axis."""
    low, high = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), code)
    scale = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(code).TransformDir(Gf.Vec3d(1, 0, 0)).GetLength()
    x, y, _ = (high - low) * scale * UsdGeom.GetStageMetersPerUnit(prim.GetStage())
    factors = {"RectLight": 1, "DiskLight": math.pi / 4, "SphereLight": math.pi, "CylinderLight": math.pi}
    return float(factors[prim.GetTypeName()] * x * y)


def lumens(prim: Any, code: float = 0) -> float:
    light = UsdLux.LightAPI(prim)
    nits = light.GetIntensityAttr().Get(code) * 2 ** light.GetExposureAttr().Get(code)
    return float(math.pi * nits * (1 if light.GetNormalizeAttr().Get(code) else area(prim, code)))


class Lights(Workshop):
    def assert_outputs(self, model: str, wanted: dict[str, float]) -> None:
        for (expression, output), found in zip(wanted.items(), self.values(model, list(wanted)), strict=True):
            self.assertAlmostEqual(found / output, 1, 4, expression)

    def test_each_kind_scaled_normalized_and_over_time(self) -> None:
        stage = self.new_stage()
        UsdGeom.SetStageMetersPerUnit(stage, 0.1)
        UsdGeom.SetStageUpAxis(stage, "Y")
        UsdGeom.Xform.Define(stage, "/Plain")
        growth = UsdGeom.Xform.Define(stage, "/Growing").AddScaleOp()
        growth.Set((2, 2, 2), 0)
        growth.Set((5, 5, 5), 20)
        lights = []
        for kind in KINDS:
            for group in ["Plain", "Growing"]:
                _, normalized, dimmed = added = [kind.Define(stage, f"/{group}/{kind.__name__}{it}") for it in "ABC"]
                normalized.CreateNormalizeAttr(True)
                normalized.CreateIntensityAttr(300)
                for code, intensity, exposure in [(0, 5000, 3), (10, 100, -1)]:
                    dimmed.CreateIntensityAttr().Set(intensity, code)
                    dimmed.CreateExposureAttr().Set(exposure, code)
                lights += [light.GetPrim() for light in added]
        stage.Save()
        wanted = {
            f'at_time({code / RATE} s, s.prims["{prim.GetPath()}"].output)': lumens(prim, code)
            for prim in lights
            for code in [0, 4, 13, 20]
        }
        self.assert_outputs(MODEL, wanted)
        in_watts = MODEL.replace('"main.usda"', '"main.usda", light_units: "watts"')
        self.assert_outputs(in_watts, {name: 683 * output for name, output in wanted.items()})

    def test_a_cone_lets_through_its_share(self) -> None:
        stage = self.new_stage()
        # A ball shines alike in all directions, and a disk by the cosine. A tube shines alike up and down.
        cones = [
            (UsdLux.SphereLight, 60, 0, (1 - math.cos(math.pi / 3)) / 2),
            (UsdLux.SphereLight, None, 0, 1 / 2),
            (UsdLux.SphereLight, 180, 2, 1 / 3),
            (UsdLux.DiskLight, 30, 0, math.sin(math.pi / 6) ** 2),
            (UsdLux.RectLight, 180, 0, 1),
            (UsdLux.CylinderLight, 90, 0, 1 / 2),
        ]
        wanted = {}
        for number, (kind, angle, focus, share) in enumerate(cones):
            light = kind.Define(stage, f"/Spot{number}")
            light.CreateIntensityAttr(1000)
            shaping = UsdLux.ShapingAPI.Apply(light.GetPrim())
            shaping.CreateShapingConeAngleAttr(angle)
            shaping.CreateShapingFocusAttr(focus)
            wanted[f's.prims["/Spot{number}"].output'] = share * lumens(light.GetPrim())
        stage.Save()
        self.assert_outputs(MODEL, wanted)

    def test_exported_lamps_have_their_lumens_by_the_same_formulas(self) -> None:
        stage = self.export(
            "object big { scale: 3 }; object growing { scale: 1 + now / 1 s }; run { duration: 1 s }\n"
            "lamp bulb { output: 800 lm }; lamp panel { size: (120, 30) cm, output: 3600 lm, parent: big }\n"
            "lamp speck { radius: 0.1 mm, output: 50 lm }; lamp swelling { parent: growing, output: 900 lm }"
        )
        lamps = [prim for prim in Usd.PrimRange(stage.GetDefaultPrim()) if prim.HasAPI(UsdLux.LightAPI)]
        wanted = {"bulb": 800, "panel": 3600, "speck": 50, "swelling": 900}
        for code in [0, 30]:
            self.assertEqual({prim.GetName(): round(lumens(prim, code), 1) for prim in lamps}, wanted)
        stage.Export(self.path("main.usda"))
        outputs = {f's.prims["{prim.GetPath()}"].output': float(wanted[prim.GetName()]) for prim in lamps}
        self.assert_outputs('stage s { file: "main.usda", light_units: "watts" }', outputs)

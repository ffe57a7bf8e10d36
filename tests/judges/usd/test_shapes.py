"""usd-core gives the bounds of shapes that change, hide or have a purpose, and Diorama must find the same."""

import random
from typing import Any

from pxr import Sdf, Usd, UsdGeom
from workshop import RATE, Workshop

MODEL = 'stage s { file: "main.usda" }\nrun { duration: 3 s, fps: 10 }'
CODES = [0, 4, 10, 13, 20, 27]


def corner(prim: Any, code: float) -> Any:
    # usd-core's extent of a plane goes by its default values, whatever the time.
    if plane := UsdGeom.Plane(prim):
        return [plane.GetWidthAttr().Get(code) / 2, plane.GetLengthAttr().Get(code) / 2, 0]
    return UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), code)[1]


class Shapes(Workshop):
    def test_sizes_points_and_faces_that_change(self) -> None:
        stage = self.new_stage()
        for kind, sizes in [
            ("Cube", ["size"]),
            ("Sphere", ["radius"]),
            ("Cone", ["radius", "height"]),
            ("Cylinder", ["radius", "height"]),
            ("Capsule", ["radius", "height"]),
            ("Cylinder_1", ["radiusTop"]),
            ("Plane", ["width"]),
        ]:
            prim = stage.DefinePrim(f"/{kind}", kind)
            for place, name in enumerate(sizes):
                for code, size in [(0, 1), (8 + place, 3), (15, 2), (20, 0.5)]:
                    prim.GetAttribute(name).Set(size, code)
        for name, counts in [("Flag", [3, 3, 3]), ("Splash", [3, 4, 4])]:
            mesh = UsdGeom.Mesh.Define(stage, f"/{name}")
            for code, count in zip([0, 10, 20], counts, strict=True):
                points = [(0, 0, 0), (1 + code, 0, 0), (1, 1, code), (0, 5, code)]
                mesh.CreatePointsAttr().Set(points[:count], code)
                mesh.CreateFaceVertexCountsAttr().Set([count], code)
                mesh.CreateFaceVertexIndicesAttr().Set(list(range(count)), code)
        stage.Save()
        prims = list(stage.Traverse())
        wanted = {
            f'at_time({code / RATE} s, s.prims["{prim.GetPath()}"].bounds.max)': corner(prim, code)
            for prim in prims
            for code in CODES
        }
        self.assert_points(MODEL, wanted)
        self.assertEqual(self.warnings(MODEL), "")
        out = self.export(MODEL)
        for prim in prims:
            for code in CODES:
                copy = out.GetPrimAtPath(f"/World/s{prim.GetPath()}")
                box = UsdGeom.Imageable(copy).ComputeWorldBound(code, "default").ComputeAlignedRange()
                self.assert_near(box.GetMax(), corner(prim, code), f"{prim.GetPath()} at {code}", 1e-3)
        self.assertEqual(self.warnings(MODEL + '\nworld { edits: "out.usda" }'), "")
        self.assertEqual(self.diorama(MODEL, "diff", "out.usda"), "")

    def test_purpose_and_visibility(self) -> None:
        chance = random.Random(1)
        stage = self.new_stage()
        wanted = {}
        for number in range(60):
            UsdGeom.Cube.Define(stage, f"/Cell{number}/Base")
            path = f"/Cell{number}"
            for kind in [chance.choice(["Xform", "Scope", ""]), chance.choice(["Xform", ""]), "Cube"]:
                path += "/Part"
                part = UsdGeom.Imageable(stage.DefinePrim(path, kind))
                if chance.random() < 0.4:
                    part.CreatePurposeAttr(chance.choice(["default", "render", "proxy", "guide"]))
                for code in chance.sample(range(25), chance.choice([0, 0, 1, 3])):
                    part.CreateVisibilityAttr().Set(chance.choice(["inherited", "invisible", Sdf.ValueBlock()]), code)
            UsdGeom.Cube.Get(stage, path).CreateSizeAttr(10)
            for code in CODES:
                is_seen = part.ComputeVisibility(Usd.TimeCode(code)) != "invisible"
                is_drawn = part.ComputePurpose() in ["default", "render"]
                bounds = f'at_time({code / RATE} s, s.prims["/Cell{number}"].bounds.max)'
                wanted[bounds] = [5 if is_seen and is_drawn else 1] * 3
        stage.Save()
        self.assertEqual({size for size, _, _ in wanted.values()}, {1, 5})
        self.assert_points(MODEL, wanted)

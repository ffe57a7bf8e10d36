"""usd-core changes an exported stage. `diff` must find just that, and `edits` must take it."""

from collections.abc import Callable
from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux
from test_writing import LINE
from workshop import Workshop

SCENE = """
for i in 0..2 { object crate[i] { shape: box((1, 1, 1) m), at: (2 m * i, 0.1 m, 0), turn: 90 deg * i } }
object lid { parent: crate[0], shape: sphere(10 cm), at: (0, 0, 0.7) m }
object cart { shape: capsule(20 cm, 1 m), at: (1 m/s * now, 0, 0), turn: 20 deg * now / 1 s }
lamp bulb { at: (0, 0, 3) m, radius: 5 cm, output: 800 lm }
camera eye { at: (3, -5, 2) m, target: (0, 0, 0) m }
run { duration: 2 s }
"""
EDITED = SCENE + 'world { edits: "out.usda" }\n'


class Edits(Workshop):
    def setUp(self) -> None:
        super().setUp()
        self.stage = self.export(SCENE)

    def changes(self) -> list[str]:
        self.stage.Save()
        self.assertEqual(self.diorama(EDITED, "diff", "out.usda"), "")
        return self.diorama(SCENE, "diff", "out.usda", status=1).splitlines()

    def test_an_untouched_stage_shows_no_change(self) -> None:
        for name in ["saved.usda", "saved.usdc"]:
            self.stage.GetRootLayer().Export(self.path(name))
        self.stage.Export(self.path("flat.usda"))
        for name in ["out.usda", "saved.usda", "saved.usdc", "flat.usda"]:
            self.assertEqual(self.diorama(SCENE, "diff", name), "")
        slower = EDITED.replace("out.usda", "saved.usdc").replace("1 m/s", "0.5 m/s")
        self.assert_near(self.values(slower, ["cart.position"])[0], [1, 0, 0])

    def test_a_moved_prim(self) -> None:
        UsdGeom.Xformable.Get(self.stage, "/World/crate_0").AddTranslateOp().Set((0, 3, 0))
        self.assertEqual(self.changes(), ["crate[0]: moved by (0, 3, 0) m"])
        self.assert_near(self.values(EDITED, ["lid.position"])[0], [0, 3.1, 0.7])

    def test_a_move_within_the_tolerance_is_none(self) -> None:
        op = UsdGeom.Xformable.Get(self.stage, "/World/crate_1").AddTranslateOp()
        op.Set((0.9e-7, 0, 0))
        self.stage.Save()
        self.assertEqual(self.diorama(SCENE, "diff", "out.usda"), "")
        op.Set((1.1e-7, 0, 0))
        self.assertEqual(len(self.changes()), 1)

    def test_a_changed_point(self) -> None:
        attribute = UsdGeom.Mesh.Get(self.stage, "/World/crate_1").GetPointsAttr()
        points = attribute.Get()
        points[3] = (0.5, 0.5, 4)
        attribute.Set(points)
        self.assertEqual(self.changes(), ["crate[1]: 1 of 8 points changed"])
        self.assert_near(self.values(EDITED, ["crate[0].bounds.max.z", "crate[1].bounds.max.z"]), [0.5, 4])

    def test_a_changed_motion(self) -> None:
        UsdGeom.Xformable.Get(self.stage, "/World/cart").AddTranslateOp(opSuffix="lift").Set((0, 0, 1))
        self.assertEqual(self.changes(), ["cart: moved by (0, 0, 1) m, first at 0 s"])
        self.assert_near(self.values(EDITED, ["at_time(1.5 s, cart.position)"])[0], [1.5, 0, 1])

    def test_prims_added_removed_and_changed_in_a_layer_of_their_own(self) -> None:
        over = Usd.Stage.CreateNew(self.path("over.usda"))
        over.GetRootLayer().subLayerPaths.append("./out.usda")
        UsdGeom.SetStageMetersPerUnit(over, 1)
        UsdGeom.SetStageUpAxis(over, "Z")
        over.GetPrimAtPath("/World/crate_1").SetActive(False)
        UsdGeom.Mesh.Get(over, "/World/crate_0/lid").GetDisplayColorAttr().Set([(0, 0, 1)])
        UsdLux.SphereLight.Get(over, "/World/bulb").CreateExposureAttr(1)
        UsdGeom.Cube.Define(over, Sdf.Path("/World/crate_0/extra"))
        over.Save()
        lines = self.diorama(SCENE, "diff", "over.usda", status=1).splitlines()
        self.assertEqual(len(lines), 4, lines)
        self.assertIn("crate[1]: removed", lines)
        self.assertIn("/World/crate_0/extra: added", lines)
        edited = EDITED.replace("out.usda", "over.usda")
        self.assert_near(self.values(edited, ["bulb.output"]), [1600], room=0.01)
        self.assertEqual(len(self.diorama(edited, "diff", "out.usda", status=1).splitlines()), 4)

    def test_a_bare_layer_has_the_units_of_the_export_and_overrides_no_motion(self) -> None:
        over = Sdf.Layer.CreateNew(self.path("over.usda"))
        over.subLayerPaths.append("./out.usda")
        over.Save()
        self.assertEqual(self.diorama(SCENE, "diff", "over.usda"), "")
        slower = EDITED.replace("out.usda", "over.usda").replace("1 m/s", "0.5 m/s")
        self.assert_near(self.values(slower, ["cart.position"])[0], [1, 0, 0])

    def test_points_and_a_light_that_are_made_to_change(self) -> None:
        points = UsdGeom.Mesh.Get(self.stage, "/World/crate_1").GetPointsAttr()
        first = points.Get()
        points.Set(first, 0)
        points.Set([point * 3 for point in first], 60)
        exposure = UsdLux.SphereLight.Get(self.stage, "/World/bulb").CreateExposureAttr()
        exposure.Set(0, 0)
        exposure.Set(2, 60)
        self.stage.Save()
        self.assertEqual(len(self.diorama(SCENE, "diff", "out.usda", status=1).splitlines()), 2)
        found = self.values(EDITED, ["at_time(1 s, crate[1].bounds.max.z)", "at_time(1 s, bulb.output)"])
        self.assert_near(found, [1, 1600], room=0.01)


class Loads(Workshop):
    WARNING = "the edits of `loads` are not taken"

    def test_loads_that_are_only_saved_again_get_no_warning(self) -> None:
        stage = self.export(LINE)
        for name in ["saved.usda", "saved.usdc"]:
            stage.Export(self.path(name))
        over = Sdf.Layer.CreateNew(self.path("over.usda"))
        over.subLayerPaths.append("./out.usda")
        over.Save()
        for name in ["out.usda", "saved.usda", "saved.usdc", "over.usda"]:
            self.assertEqual(self.warnings(f'{LINE}world {{ edits: "{name}" }}'), "", name)
            self.assertEqual(self.diorama(LINE, "diff", name), "", name)

    def test_every_edit_of_loads_gets_the_warning(self) -> None:
        def shift(attribute: Any) -> None:
            code = attribute.GetTimeSamples()[5]
            attribute.Set([vector + Gf.Vec3f(0, 0, 0.01) for vector in attribute.Get(code)], code)

        def carton(loads: Any) -> Any:
            return UsdGeom.Mesh.Get(loads.GetPrim().GetStage(), loads.GetPrototypesRel().GetTargets()[0])

        edits: dict[str, Callable[[Any], Any]] = {
            "position": lambda loads: shift(loads.GetPositionsAttr()),
            "velocity": lambda loads: shift(loads.GetVelocitiesAttr()),
            "hidden": lambda loads: loads.InvisId(2, 50),
            "inactive": lambda loads: loads.DeactivateId(2),
            "guide": lambda loads: loads.CreatePurposeAttr("guide"),
            "colour": lambda loads: carton(loads).GetDisplayColorAttr().Set([(0, 1, 0)]),
            "size": lambda loads: carton(loads).AddScaleOp().Set((2, 2, 2)),
            "off": lambda loads: loads.GetPrim().SetActive(False),
            "removed": lambda loads: loads.GetPrim().GetStage().RemovePrim("/World/loads"),
        }
        stage = self.export(LINE)
        for name, edit in edits.items():
            edit(UsdGeom.PointInstancer.Get(stage, "/World/loads"))
            stage.GetRootLayer().Export(self.path("edited.usda"))
            stage.Reload()
            self.assertIn(self.WARNING, self.warnings(LINE + 'world { edits: "edited.usda" }'), name)
            self.diorama(LINE, "diff", "edited.usda", status=1)

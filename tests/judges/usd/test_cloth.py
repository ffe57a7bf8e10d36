"""usd-core follows the points of an exported cloth, and Diorama sees what it changes in them."""

from pxr import Gf, UsdGeom, UsdValidation, Vt
from workshop import Workshop

FALL = """
cloth rag {
  shape: loft([[(x, y) for y in [0, 1] m] for x in [0, 2] m]), at: (1, 2, 9) m, turn: 90 deg
  mass: 1 kg, stiffness: 10 N/m
}
particle bob { at: (5, 0, 9) m, mass: 1 kg, radius: 10 cm }
spring coil { between: [(5, 0, 10) m, bob], stiffness: 0 N/m }
run { duration: 1 s, fps: 10 }
"""


class Cloth(Workshop):
    def test_all_falls_freely(self) -> None:
        stage = self.export(FALL)
        rag, bob, coil = (UsdGeom.Mesh.Get(stage, f"/World/{name}") for name in ("rag", "bob", "coil"))
        self.assertEqual(rag.GetPointsAttr().GetTimeSamples(), list(range(11)))
        for frame in range(11):
            height = 9 - 9.81 / 2 * (frame / 10) ** 2
            placement = rag.ComputeLocalToWorldTransform(frame)
            corners = [placement.Transform(point) for point in rag.GetPointsAttr().Get(frame)]
            for found, (x, y) in zip(corners, [(1, 2), (0, 2), (1, 4), (0, 4)], strict=True):
                self.assert_near(found, [x, y, height], f"frame {frame}")
            self.assert_near(rag.GetNormalsAttr().Get(frame)[0], [0, 0, 1])
            spans = [(rag, height, height), (bob, height - 0.1, height + 0.1), (coil, height, 10)]
            for mesh, low, high in spans:
                box = mesh.ComputeWorldBound(frame, "default").ComputeAlignedRange()
                self.assert_near([box.GetMin()[2], box.GetMax()[2]], [low, high], f"{mesh.GetPath()} at {frame}", 0.02)
        context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
        self.assertEqual([fault.GetMessage() for fault in context.Validate(stage)], [])

    def test_only_a_change_is_a_change(self) -> None:
        stage = self.export(FALL)
        for name in ("same.usda", "same.usdc"):
            stage.Export(self.path(name))
            self.assertEqual(self.diorama(FALL, "diff", name), "")
        points = UsdGeom.Mesh.Get(stage, "/World/rag").GetPointsAttr()
        points.Set(Vt.Vec3fArray([point + Gf.Vec3f(0, 0, 1) for point in points.Get(5)]), 5)
        stage.Export(self.path("later.usdc"))
        self.assertEqual(
            self.diorama(FALL, "diff", "later.usdc", status=1), "rag: points changed after the first frame\n"
        )

    def test_the_first_points_become_the_shape_at_rest(self) -> None:
        stage = self.export(FALL)
        points = UsdGeom.Mesh.Get(stage, "/World/rag").GetPointsAttr()
        points.Set(Vt.Vec3fArray([point * 2 for point in points.Get(0)]), 0)
        stage.Export(self.path("edited.usdc"))
        [corner] = self.values(FALL + 'world { edits: "edited.usdc" }', ["rag.points[3]"])
        self.assert_near(corner, [-1, 6, 9 - 9.81 / 2])

"""usd-core writes a stage with every way of placing a prim, and says where Diorama must find each."""

from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdUtils
from workshop import Workshop

RATE = 10
SECONDS = [0, 0.35, 1, 1.7]
# A point that no axis or plane holds, in the stage's centimetres with Y up.
PROBE = Gf.Vec3d(30, 50, 70)


def in_metres(point: Any) -> list[float]:
    return [point[0] / 100, -point[2] / 100, point[1] / 100]


def animate(op: Any, first: Any, last: Any) -> None:
    op.Set(first, 0)
    op.Set(last, 2 * RATE)


def write_part(path: str) -> None:
    stage = Usd.Stage.CreateNew(path)
    stage.SetTimeCodesPerSecond(3 * RATE)
    part = UsdGeom.Xform.Define(stage, "/Part")
    stage.SetDefaultPrim(part.GetPrim())
    animate(UsdGeom.Cube.Define(stage, "/Part/Block").AddTranslateOp(), (0, 0, 0), (0, 90, 0))
    stage.Save()


def add_ops(stage: Any) -> None:
    def define(name: str) -> Any:
        return UsdGeom.Xform.Define(stage, f"/World/{name}")

    for order in ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]:
        animate(getattr(define(order), f"AddRotate{order}Op")(), (10, 20, 30), (400, -50, 60))
    for axis in "XYZ":
        prim = define(axis)
        for kind, first, last in [("Translate", 0, 80), ("Rotate", 0, 360), ("Scale", 1, -2)]:
            animate(getattr(prim, f"Add{kind}{axis}Op")(), first, last)
    animate(define("Orient").AddOrientOp(), Gf.Quatf(0.6, 0, 0.8, 0), Gf.Quatf(-0.5, 0.5, 0.5, -0.5))
    sheared = Gf.Matrix4d(1, 0.5, 0, 0, 0, 2, 0, 0, 0.25, 0, -1, 0, 10, 20, 30, 1)
    animate(define("Matrix").AddTransformOp(), sheared, Gf.Matrix4d(1))
    pivot = define("Matrix/Pivot")
    pivot.AddTranslateOp(UsdGeom.XformOp.PrecisionHalf, "pivot").Set((8, 16, 32))
    animate(pivot.AddScaleOp(), (1, 2, 3), (3, 2, 1))
    pivot.AddTranslateOp(UsdGeom.XformOp.PrecisionHalf, "pivot", isInverseOp=True)
    free = define("Matrix/Free")
    free.AddTranslateOp().Set((1, 2, 3))
    free.SetResetXformStack(True)
    UsdGeom.Scope.Define(stage, "/World/Matrix/Scope")
    define("Matrix/Scope/Größe").AddRotateYOp().Set(45)


def add_arcs(stage: Any, part: str) -> None:
    for name, shift in [("One", 100), ("Two", 200)]:
        copy = UsdGeom.Xform.Define(stage, f"/World/{name}")
        copy.GetPrim().GetReferences().AddReference(part)
        copy.GetPrim().SetInstanceable(True)
        copy.AddTranslateOp().Set((shift, 0, 0))
    stage.DefinePrim("/World/Late").GetPayloads().AddPayload(part, Sdf.LayerOffset(5, 2))
    base = stage.CreateClassPrim("/Base")
    UsdGeom.Xformable(base).AddScaleOp().Set((2, 2, 2))
    UsdGeom.Sphere.Define(stage, "/World/Heir").GetPrim().GetInherits().AddInherit("/Base")
    sizes = stage.DefinePrim("/World/Choice", "Xform").GetVariantSets().AddVariantSet("size")
    for name, size in [("small", 10), ("large", 300)]:
        sizes.AddVariant(name)
        sizes.SetVariantSelection(name)
        with sizes.GetVariantEditContext():
            UsdGeom.Cube.Define(stage, "/World/Choice/Block").CreateSizeAttr(size)


def add_shapes(stage: Any) -> None:
    for kind in ["Cylinder", "Capsule", "Cone", "Plane"]:
        for axis in "XYZ":
            shape = getattr(UsdGeom, kind).Define(stage, f"/Shapes/{kind}{axis}")
            shape.CreateAxisAttr(axis)
            (shape.CreateWidthAttr if kind == "Plane" else shape.CreateHeightAttr)(70)
    mesh = UsdGeom.Mesh.Define(stage, "/Shapes/Strip")
    mesh.CreatePointsAttr([(step // 2 * 10, step % 2 * 20, step * step) for step in range(42)])
    mesh.CreateFaceVertexCountsAttr([4] * 20)
    mesh.CreateFaceVertexIndicesAttr([2 * face + corner for face in range(20) for corner in (0, 1, 3, 2)])


def add_instancer(stage: Any) -> None:
    instancer = UsdGeom.PointInstancer.Define(stage, "/World/Herd")
    UsdGeom.Cube.Define(stage, "/World/Herd/Kinds/Box").AddTranslateOp().Set((0, 5, 0))
    instancer.CreatePrototypesRel().AddTarget("/World/Herd/Kinds/Box")
    instancer.CreateProtoIndicesAttr([0] * 20)
    instancer.CreateIdsAttr([100 + place for place in range(20)])
    animate(instancer.CreatePositionsAttr(), [(place, 0, 0) for place in range(20)], [(0, 40, 9)] * 20)
    instancer.CreateOrientationsfAttr([Gf.Quatf(0.6, 0.8, 0, 0)] * 20)
    instancer.CreateScalesAttr([(1, 2, place) for place in range(20)])


class Reading(Workshop):
    def setUp(self) -> None:
        super().setUp()
        write_part(self.path("part.usdc"))
        self.stage = stage = Usd.Stage.CreateNew(self.path("main.usda"))
        stage.SetTimeCodesPerSecond(RATE)
        world = UsdGeom.Xform.Define(stage, "/World")
        world.AddTranslateOp().Set((100, 200, 300))
        world.AddRotateYOp().Set(30)
        add_ops(stage)
        add_arcs(stage, "./part.usdc")
        add_shapes(stage)
        add_instancer(stage)
        stage.Save()

    def wanted(self) -> dict[str, list[float]]:
        def probe(path: str, seconds: float) -> str:
            return f'at_time({seconds} s, to_world(s.prims["{path}"], {tuple(in_metres(PROBE))} m))'

        wanted = {}
        prims = list(Usd.PrimRange(self.stage.GetPrimAtPath("/World"), Usd.TraverseInstanceProxies()))
        herd = UsdGeom.PointInstancer.Get(self.stage, "/World/Herd")
        for seconds in SECONDS:
            code = seconds * RATE
            world = UsdGeom.XformCache(code).GetLocalToWorldTransform
            for prim in (prim for prim in prims if "/Kinds" not in str(prim.GetPath())):
                wanted[probe(prim.GetPath(), seconds)] = in_metres(world(prim).Transform(PROBE))
            placement = herd.ComputeInstanceTransformsAtTime(code, code)[7] * world(herd.GetPrim())
            wanted[probe("/World/Herd[107]", seconds)] = in_metres(placement.Transform(PROBE))
        for prim in self.stage.GetPrimAtPath("/Shapes").GetChildren():
            corners = [in_metres(it) for it in UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), 0)]
            wanted[f's.prims["{prim.GetPath()}"].bounds.min'] = list(map(min, *corners))
            wanted[f's.prims["{prim.GetPath()}"].bounds.max'] = list(map(max, *corners))
        return wanted

    def judge(self, file: str) -> None:
        wanted = self.wanted()
        found = self.values(f'stage s {{ file: "{file}" }}\nrun {{ duration: 2 s }}', list(wanted))
        self.assertGreater(len(found), 100)
        for (expression, point), value in zip(wanted.items(), found, strict=True):
            self.assert_near(value, point, expression)

    def test_text(self) -> None:
        self.judge("main.usda")

    def test_binary(self) -> None:
        self.stage.GetRootLayer().Export(self.path("main.usdc"))
        self.judge("main.usdc")

    def test_zipped(self) -> None:
        self.assertTrue(UsdUtils.CreateNewUsdzPackage(self.path("main.usda"), self.path("main.usdz")))
        (self.folder / "part.usdc").rename(self.folder / "elsewhere")
        self.judge("main.usdz")

    def test_flattened(self) -> None:
        self.stage.Export(self.path("flat.usd"))
        self.judge("flat.usd")

    def test_clips(self) -> None:
        self.stage.RemovePrim("/World/Late")
        late = self.stage.DefinePrim("/World/Late", "Xform")
        UsdGeom.Cube.Define(self.stage, "/World/Late/Block").AddTranslateOp()
        clips = Usd.ClipsAPI(late)
        clips.SetClipAssetPaths(["./part.usdc"])
        clips.SetClipPrimPath("/Part")
        clips.SetClipActive([(0, 0)])
        clips.SetClipTimes([(0, 20), (20, 0)])
        self.stage.Save()
        self.judge("main.usda")

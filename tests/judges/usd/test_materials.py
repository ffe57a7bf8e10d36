"""usd-core says which material each prim and subset has, and Diorama's export must show its colour."""

import random
from typing import Any

from pxr import Sdf, Usd, UsdGeom, UsdShade
from workshop import Workshop

MODEL = 'stage s { file: "main.usda" }'
COLORS = [(red, green, blue) for red in (0, 1) for green in (0, 1) for blue in (0, 1)]
# That of a prim with no material.
BARE = COLORS[0]


def add_material(stage: Any, path: str, color: Any) -> Any:
    material = UsdShade.Material.Define(stage, path)
    shader = UsdShade.Shader.Define(stage, f"{path}/Surface")
    shader.CreateIdAttr("UsdPreviewSurface")
    shader.CreateInput("diffuseColor", Sdf.ValueTypeNames.Color3f).Set(color)
    material.CreateSurfaceOutput().ConnectToSource(shader.ConnectableAPI(), "surface")
    return material


def add_strip(stage: Any, path: str) -> Any:
    """Three squares of 1 m in a row, the first two each in a subset."""
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreatePointsAttr([(step // 2, step % 2, 0) for step in range(8)])
    mesh.CreateFaceVertexCountsAttr([4] * 3)
    mesh.CreateFaceVertexIndicesAttr([2 * face + corner for face in range(3) for corner in (0, 2, 3, 1)])
    for face in range(2):
        UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim()).CreateMaterialBindSubset(f"Face{face}", [face])
    return mesh


def bound_color(prim: Any) -> tuple[int, ...]:
    material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")
    return tuple(material.ComputeSurfaceSource()[0].GetInput("diffuseColor").Get()) if material else BARE


class Materials(Workshop):
    def setUp(self) -> None:
        super().setUp()
        self.stage = self.new_stage()
        UsdGeom.Xform.Define(self.stage, "/World")
        primvars = UsdGeom.PrimvarsAPI.Get(self.stage, "/World")
        primvars.CreatePrimvar("displayColor", Sdf.ValueTypeNames.Color3fArray).Set([BARE])
        self.materials = [add_material(self.stage, f"/Looks/M{place}", it) for place, it in enumerate(COLORS[1:])]

    def bind_at_random(self, prim: Any, chance: random.Random) -> None:
        bindings = UsdShade.MaterialBindingAPI.Apply(prim)
        for number in range(chance.choice([0, 0, 1, 1, 2, 3])):
            material = chance.choice(self.materials)
            strength = chance.choice(["weakerThanDescendants"] * 2 + ["strongerThanDescendants"])
            purpose = chance.choice(["", "", "", "preview", "full"])
            if chance.random() < 0.7 or prim.IsA(UsdGeom.Subset):
                bindings.Bind(material, strength, purpose)
                continue
            below = [it.GetPath() for it in Usd.PrimRange(prim)]
            collection = Usd.CollectionAPI.Apply(prim, f"c{number}")
            collection.CreateIncludesRel().AddTarget(chance.choice(below))
            if chance.random() < 0.3:
                collection.CreateExcludesRel().AddTarget(chance.choice(below))
            bindings.Bind(collection, material, f"b{9 - number}", strength, purpose)

    def exported_colors(self) -> dict[str, tuple[int, ...]]:
        self.stage.Save()
        out = self.export(MODEL)
        meshes = [UsdGeom.Mesh(prim) for prim in out.Traverse() if prim.IsA(UsdGeom.Mesh)]
        return {
            it.GetPrim().GetAttribute("diorama:name").Get(): tuple(it.GetDisplayColorAttr().Get()[0]) for it in meshes
        }

    def test_inheritance_strength_purposes_collections_and_subsets(self) -> None:
        chance = random.Random(1)
        self.stage.CreateClassPrim("/Kit")
        UsdGeom.Cube.Define(self.stage, "/Kit/Box")
        for number in range(80):
            top = UsdGeom.Xform.Define(self.stage, f"/World/Cell{number}").GetPrim()
            UsdGeom.Scope.Define(self.stage, f"{top.GetPath()}/Group")
            UsdGeom.Cube.Define(self.stage, f"{top.GetPath()}/Group/Box")
            add_strip(self.stage, f"{top.GetPath()}/Group/Strip")
            copy = UsdGeom.Xform.Define(self.stage, f"{top.GetPath()}/Copy").GetPrim()
            copy.GetReferences().AddInternalReference("/Kit")
            copy.SetInstanceable(True)
            for prim in list(Usd.PrimRange(top)):
                self.bind_at_random(prim, chance)
        wanted: dict[str, tuple[int, ...]] = {}
        for prim in Usd.PrimRange(self.stage.GetPrimAtPath("/World"), Usd.TraverseInstanceProxies()):
            parts = {f"s{it.GetPath()}": bound_color(it) for it in prim.GetChildren() if it.IsA(UsdGeom.Subset)}
            if set(parts.values()) - {bound_color(prim)}:
                wanted |= parts | {f"s{prim.GetPath()}/(rest)": bound_color(prim)}
            elif prim.IsA(UsdGeom.Gprim):
                wanted[f"s{prim.GetPath()}"] = bound_color(prim)
        self.assertEqual(set(wanted.values()), set(COLORS))
        found = self.exported_colors()
        self.assertEqual({name: color for name, color in found.items() if wanted.get(name) != color}, {})
        self.assertEqual(found.keys(), wanted.keys())

    def test_a_mesh_in_parts_is_still_one_shape(self) -> None:
        mesh = add_strip(self.stage, "/World/Strip")
        UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim().GetChild("Face1")).Bind(self.materials[0])
        self.stage.Save()
        strip = 's.prims["/World/Strip"]'
        expressions = [
            f"{strip}.shape.area",
            'mesh("main.usda").area',
            f"{strip}.bounds.max.x",
            f"closest({strip}, (9, 0, 1) m).position.x",
            's.prims["/World/Strip/Face1"].bounds.min.x',
        ]
        self.assertEqual(self.values(MODEL, expressions), [3, 3, 3, 3, 1])

    def test_a_prototype_has_the_material_of_the_prims_above_itself(self) -> None:
        instancer = UsdGeom.PointInstancer.Define(self.stage, "/World/Herd")
        box = UsdGeom.Cube.Define(self.stage, "/World/Herd/Kinds/Box").GetPrim()
        UsdShade.MaterialBindingAPI.Apply(instancer.GetPrim()).Bind(self.materials[0])
        UsdShade.MaterialBindingAPI.Apply(box.GetParent()).Bind(self.materials[1])
        instancer.CreatePrototypesRel().AddTarget(box.GetPath())
        instancer.CreateProtoIndicesAttr([0])
        instancer.CreatePositionsAttr([(0, 0, 0)])
        self.assertEqual(self.exported_colors(), {"s/World/Herd[0]": bound_color(box)})

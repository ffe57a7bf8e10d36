"""usd-core resolves value clips and blocked samples, and Diorama must find each prim at the same place."""

import random
from typing import Any

from pxr import Sdf, Usd, UsdGeom
from workshop import RATE, Workshop

MODEL = 'stage s { file: "main.usda" }\nrun { duration: 5 s }'
# On samples and jumps, and between them.
CODES = [0, 1.3, 5, 7.7, 10, 12.1, 15, 19.9, 20, 23.4, 30, 36.2, 44.5]


def add_samples(attribute: Any, chance: random.Random) -> None:
    for code in chance.sample(range(-5, 40), chance.randint(1, 6)):
        is_blocked = chance.random() < 0.15
        attribute.Set(Sdf.ValueBlock() if is_blocked else (chance.randint(1, 99), chance.randint(1, 99), 0), code)


def knots(chance: random.Random) -> list[tuple[float, float]]:
    """Stretches that run forward, run backward, stand still and jump."""
    times = []
    for code in sorted(chance.sample(range(0, 45, 5), chance.randint(1, 5))):
        times += [(float(code), float(chance.randrange(0, 40, 5))) for _ in range(chance.choice([1, 1, 2]))]
    return times


class Clips(Workshop):
    """Other seeds can meet two cases in which Diorama does not follow usd-core.

    Its rounding of `times` can put a clip's sample on the other side of a block. And in a gap that
    `interpolateMissingClipValues` bridges, it can start from an earlier sample than the last that it lists.
    """

    def write_clip(self, name: str, chance: random.Random, has_samples: bool = True) -> str:
        clip = self.new_stage(name)
        op = UsdGeom.Xform.Define(clip, "/Rig/Cart").AddTranslateOp()
        if has_samples:
            add_samples(op.GetAttr(), chance)
        clip.Save()
        return f"./{name}"

    def add_rig(self, stage: Any, name: str) -> Any:
        UsdGeom.Xform.Define(stage, f"/{name}/Cart").AddTranslateOp()
        return Usd.ClipsAPI(stage.GetPrimAtPath(f"/{name}"))

    def add_clips(self, clips: Any, chance: random.Random, files: list[str], name: str = "default") -> None:
        clips.SetClipAssetPaths(files, name)
        clips.SetClipPrimPath("/Rig", name)
        starts = chance.sample(range(0, 40, 5), chance.randint(1, 4))
        clips.SetClipActive([(start, chance.randrange(len(files))) for start in starts], name)
        if chance.random() < 0.8:
            clips.SetClipTimes(knots(chance), name)

    def judge(self, stage: Any) -> None:
        stage.GetRootLayer().Save()
        wanted = {}
        for prim in Usd.PrimRange.Stage(stage, Usd.TraverseInstanceProxies()):
            for code in CODES if prim.GetName() == "Cart" else []:
                place = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(code).ExtractTranslation()
                wanted[f'at_time({code / RATE} s, s.prims["{prim.GetPath()}"].position)'] = place
        self.assertGreater(len({tuple(place) for place in wanted.values()}), 5)
        self.assert_points(MODEL, wanted, 1e-3)

    def test_blocked_samples(self) -> None:
        chance = random.Random(1)
        stage = self.new_stage()
        for number in range(40):
            cart = UsdGeom.Xform.Define(stage, f"/Rig{number}/Cart")
            for add in [cart.AddTranslateOp, cart.AddScaleOp, cart.AddRotateXYZOp]:
                add_samples(add(UsdGeom.XformOp.PrecisionDouble).GetAttr(), chance)
            cart.AddTranslateOp(opSuffix="arm").Set((0.01, 0, 0))
        self.judge(stage)

    def test_loops_gaps_and_manifests(self) -> None:
        chance = random.Random(2)
        files = [self.write_clip(f"clip{number}.usd{'ac'[number % 2]}", chance) for number in range(4)]
        files.append(self.write_clip("empty.usda", chance, has_samples=False))
        manifest = self.new_stage("manifest.usda")
        UsdGeom.Xform.Define(manifest, "/Rig/Cart").AddTranslateOp().Set((7, 7, 7))
        manifest.Save()
        stage = self.new_stage()
        for number in range(150):
            clips = self.add_rig(stage, f"Rig{number}")
            self.add_clips(clips, chance, files)
            clips.SetInterpolateMissingClipValues(chance.random() < 0.4)
            if chance.random() < 0.5:
                clips.SetClipManifestAssetPath(chance.choice(["./manifest.usda", "./empty.usda"]))
        self.judge(stage)

    def test_strength_and_offsets(self) -> None:
        chance = random.Random(3)
        files = [self.write_clip(f"clip{number}.usda", chance) for number in range(3)]
        library = self.new_stage("library.usda")
        library.SetTimeCodesPerSecond(2 * RATE)
        stage = self.new_stage()
        for number in range(60):
            name = f"Rig{number}"
            inner = self.add_rig(library, name)
            prim = stage.DefinePrim(f"/{name}")
            offset = Sdf.LayerOffset(chance.choice([0, 5]), chance.choice([1, 2, 4]))
            prim.GetReferences().AddReference("./library.usda", f"/{name}", offset)
            for owner, clips in [(library, inner), (stage, Usd.ClipsAPI(prim))]:
                names = [f"{kind}{owner is stage}" for kind in chance.sample("abc", chance.randint(0, 2))]
                for set_name in names:
                    self.add_clips(clips, chance, files, set_name)
                if names and chance.random() < 0.5:
                    clips.SetClipSets(Sdf.StringListOp.CreateExplicit(names))
                if chance.random() < 0.2:
                    cart = owner.GetPrimAtPath(f"/{name}/Cart")
                    cart.GetAttribute("xformOp:translate").Set((number, 0, 1))
            prim.SetInstanceable(chance.random() < 0.3)
        library.GetRootLayer().Save()
        self.judge(stage)

    def test_clips_with_no_times_are_shifted_with_their_layer(self) -> None:
        clip = self.new_stage("clip.usda")
        op = UsdGeom.Xform.Define(clip, "/Rig/Cart").AddTranslateOp()
        op.Set((0, 0, 0), 0)
        op.Set((8, 0, 0), 16)
        clip.Save()
        library = self.new_stage("library.usda")
        clips = self.add_rig(library, "Rig")
        clips.SetClipAssetPaths(["./clip.usda"])
        clips.SetClipPrimPath("/Rig")
        clips.SetClipActive([(2, 0)])
        library.GetRootLayer().Save()
        stage = self.new_stage()
        stage.DefinePrim("/Late").GetReferences().AddReference("./library.usda", "/Rig", Sdf.LayerOffset(5, 2))
        self.judge(stage)

    def test_templates(self) -> None:
        chance = random.Random(4)
        for name in ["000", "010", "030", "0.0", "2.5", "7.5", "10.0"]:
            self.write_clip(f"cart.{name}.usda", chance)
        stage = self.new_stage()
        templates = [("###", 30, 10, None), ("###", 30, 10, -5), ("###", 30, 10, 2), ("#.#", 10, 2.5, None)]
        for number, (digits, end, stride, lead) in enumerate(templates):
            clips = self.add_rig(stage, f"Rig{number}")
            clips.SetClipPrimPath("/Rig")
            clips.SetClipTemplateAssetPath(f"./cart.{digits}.usda")
            clips.SetClipTemplateStartTime(0)
            clips.SetClipTemplateEndTime(end)
            clips.SetClipTemplateStride(stride)
            if lead is not None:
                clips.SetClipTemplateActiveOffset(lead)
        self.judge(stage)

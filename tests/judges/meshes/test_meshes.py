"""Diorama's meshes and exports, as trimesh and the Khronos validator see them."""

import json
import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy
import trimesh

REPOSITORY = Path(__file__).resolve().parents[3]
VALIDATE = """require("gltf-validator").validateBytes(new Uint8Array(fs.readFileSync(process.argv[1])))
    .then((report) => console.log(JSON.stringify(report)))"""
Z_UP = trimesh.transformations.rotation_matrix(math.pi / 2, (1, 0, 0))

SOLIDS = """
object table { at: (1, 2, 0) m, turn: 90 deg, scale: (2, 1, 1) }
object crate { parent: table, at: (1, 0, 0) m, turn: 30 deg, shape: box((1, 2, 3) m), color: "teal" }
object drum { at: (9, 0, 0) m, turn: (90, 0, 0) deg, shape: cylinder(1 m, 2 m) }
"""
FILM = """
object floor { shape: plane() }
object ball { shape: sphere(20 cm), at: (now * 1 m/s, 0, 1 m), turn: now * 200 deg/s, scale: 1 + now / 1 s }
object pill { parent: ball, shape: capsule(5 cm, 30 cm), at: (0, 1, 0) m }
object bed { shape: loft([[(x, 0 m, 0 m), (x, 1 m, 0.2 m)] for x in [0, 1, 2] m]) }
lamp bulb { at: (0, 0, 3) m, output: 800 lm, radius: 5 cm }
lamp panel { at: (2, 0, 3) m, output: 3000 lm, size: (60, 60) cm }
camera eye { at: (5, 5, 2) m, target: ball }
run { duration: 3 s }
"""
FALL = """
cloth rag { shape: loft([[(x, y) for y in [0, 1] m] for x in [0, 2] m]), at: (0, 0, 9) m, mass: 1 kg, stiffness: 10 N/m }
run { duration: 1 s, fps: 10 }
"""
SWING = """
particle bob { at: (5, 0, 9) m, mass: 1 kg }
spring coil { between: [rag.points[3], bob], stiffness: 5 N/m, rest: 1 m }
"""


class Meshes(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_model(self, model: str | Path, *options: str, allowed: tuple[int, ...] = (0,)) -> None:
        if isinstance(model, str):
            (self.folder / "model.scene").write_text(model)
            model = self.folder / "model.scene"
        command = [os.environ["DIORAMA"], "run", str(model), *options]
        process = subprocess.run(command, check=False, capture_output=True, text=True)
        self.assertIn(process.returncode, allowed, process.stdout + process.stderr)

    def validated(self, path: Path) -> Any:
        report = json.loads(subprocess.check_output(["node", "--eval", VALIDATE, str(path)]))
        faults = [message for message in report["issues"]["messages"] if message["severity"] <= 1]
        self.assertEqual(faults[:5], [], "errors and warnings")
        return report["info"]

    def test_diorama_measures_what_trimesh_writes(self) -> None:
        ring = trimesh.creation.torus(3, 1, transform=trimesh.transformations.euler_matrix(0.3, 0.5, 0.7))
        scene = trimesh.Scene()
        scene.add_geometry(ring)
        scene.add_geometry(trimesh.creation.cone(1, 2), transform=trimesh.transformations.translation_matrix((9, 1, 2)))
        whole = scene.to_mesh()
        whole.export(self.folder / "packed.stl")
        whole.export(self.folder / "text.stl", file_type="stl_ascii")
        for name in ("parts.obj", "parts.glb", "parts.gltf"):
            scene.export(self.folder / name)
        for name in ("packed.stl", "text.stl", "parts.obj", "parts.glb", "parts.gltf"):
            upright = whole.copy().apply_transform(Z_UP) if ".gl" in name else whole
            with self.subTest(name):
                self.run_model(f"""
                    let part = mesh("{name}", unit: 1 m)
                    expect part.faces == {len(whole.faces)}
                    expect part.area == {whole.area} m^2 +- 1e-4 m^2
                    expect part.volume == {whole.volume} m^3 +- 1e-4 m^3
                    expect part.bounds.min == {tuple(upright.bounds[0].tolist())} m +- 1e-5 m
                    expect part.bounds.max == {tuple(upright.bounds[1].tolist())} m +- 1e-5 m
                """)

    def test_trimesh_measures_what_diorama_writes(self) -> None:
        # The box is stretched along a line 30° off its own X, and the drum is a prism of 32 sides.
        box_ends, box_sides = 2 * 2 * 2, 2 * 3 * (math.hypot(math.sqrt(3), 0.5) + 2 * math.hypot(1, math.sqrt(3) / 2))
        drum_end, drum_side = 16 * math.sin(math.pi / 16), 2 * 64 * math.sin(math.pi / 32)
        bounds = [(0.75 - math.sqrt(3) / 2, -1, -1.5), (10, 5 + math.sqrt(3) / 2, 1.5)]
        for name in ("out.stl", "out.obj", "out.glb"):
            with self.subTest(name):
                self.run_model(SOLIDS, "--export", str(self.folder / name))
                mesh = trimesh.load_mesh(self.folder / name)
                mesh.merge_vertices(merge_norm=True, merge_tex=True)
                if name == "out.glb":
                    mesh.apply_transform(Z_UP)
                self.assertTrue(mesh.is_volume)
                self.assertAlmostEqual(mesh.area, box_ends + box_sides + 2 * drum_end + drum_side, places=4)
                self.assertAlmostEqual(mesh.volume, 12 + 2 * drum_end, places=4)
                numpy.testing.assert_allclose(mesh.bounds, bounds, atol=1e-5)

    def test_a_scene_is_valid_gltf(self) -> None:
        for model, animations in (("object marker { }", 0), (SOLIDS, 0), (FILM, 1)):
            with self.subTest(model):
                self.run_model(model, "--export", str(self.folder / "out.glb"))
                self.assertEqual(self.validated(self.folder / "out.glb")["animationCount"], animations)

    def test_a_still_has_the_last_shape_of_a_cloth(self) -> None:
        for name in ("out.stl", "out.obj"):
            with self.subTest(name):
                self.run_model(FALL, "--export", str(self.folder / name))
                bounds = trimesh.load_mesh(self.folder / name).bounds
                numpy.testing.assert_allclose(bounds, [(0, 0, 9 - 9.81 / 2), (2, 1, 9 - 9.81 / 2)], atol=1e-5)

    def test_a_cloth_morphs_in_gltf(self) -> None:
        path = self.folder / "out.glb"
        self.run_model(FALL + SWING, "--export", str(path))
        self.assertTrue(self.validated(path)["hasMorphTargets"])
        self.run_model(FALL, "--export", str(path))
        data = path.read_bytes()
        end = 20 + int.from_bytes(data[12:16], "little")
        document, buffer = json.loads(data[20:end]), data[end + 8 :]

        def numbers(holder: Any, kind: str = "<f4") -> Any:
            view = document["bufferViews"][holder["bufferView"]]
            return numpy.frombuffer(buffer, kind, view["byteLength"] // 4, view["byteOffset"])

        accessors, [sampler] = document["accessors"], document["animations"][0]["samplers"]
        targets = [numbers(accessors[it["POSITION"]]) for it in document["meshes"][0]["primitives"][0]["targets"]]
        times, output = numbers(accessors[sampler["input"]]), accessors[sampler["output"]]
        weights = numpy.zeros(output["count"])
        weights[numbers(output["sparse"]["indices"], "<u4")] = numbers(output["sparse"]["values"])
        moves = weights.reshape(11, -1) @ numpy.array(targets)
        numpy.testing.assert_allclose(moves, numpy.outer(times**2, [0, 0, -9.81 / 2] * 4), atol=1e-5)

    def test_a_flow_replay_is_valid_gltf(self) -> None:
        for name in ("packing.flow", "agv_fleet.flow"):
            with self.subTest(name):
                options = ("--replications", "1", "--export", str(self.folder / "out.glb"))
                # One replication need not meet the model's `expect`s.
                self.run_model(REPOSITORY / "examples" / name, *options, allowed=(0, 1))
                self.assertEqual(self.validated(self.folder / "out.glb")["animationCount"], 1)

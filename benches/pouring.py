#!/usr/bin/env python3
"""Pour spheres into a box with Diorama, MuJoCo and PyBullet. Usage: pouring.py PATH/TO/diorama [--quick]

The Python that runs it needs numpy, mujoco and pybullet. All three get the same spheres, friction and step. Overlaps
are measured here, from the places that each gives ten times a second.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mujoco  # type: ignore
import numpy as np
import pybullet  # type: ignore
from numpy.typing import NDArray
from process import measure

Points = NDArray[np.float64]

RADIUS, PITCH, LAYERS = 0.05, 0.12, 20
WALL, HEIGHT = 0.2, 4.0
DENSITY, FRICTION, GRAVITY = 1000.0, 0.5, 9.81
STEPS_PER_SECOND, STEPS_PER_LOOK = 240, 24
# Spheres that are nearer than this share of their radius count as a contact.
TOUCHING = 0.02


@dataclass(frozen=True)
class Scene:
    """A loose block of spheres over the floor of a square box. Every size has the same depth."""

    starts: Points
    half_width: float
    looks: int

    @staticmethod
    def of(count: int, seconds: float) -> "Scene":
        side = math.ceil(math.sqrt(count / LAYERS))
        places = np.indices((LAYERS, side, side)).reshape(3, -1).T[:count, ::-1] * PITCH
        starts = places + ((1 - side) * PITCH / 2, (1 - side) * PITCH / 2, 0.3)
        starts[:, :2] += np.random.default_rng(1).uniform(-0.009, 0.009, (count, 2))
        return Scene(starts.round(6), side * PITCH / 2, round(seconds * STEPS_PER_SECOND / STEPS_PER_LOOK))

    def walls(self) -> list[tuple[list[float], list[float]]]:
        """The centre and the half sizes of each."""
        out, long = self.half_width + WALL / 2, self.half_width + WALL
        across = [([x, 0.0, HEIGHT / 2], [WALL / 2, long, HEIGHT / 2]) for x in (-out, out)]
        return across + [([0.0, y, HEIGHT / 2], [long, WALL / 2, HEIGHT / 2]) for y in (-out, out)]

    def gaps(self, centres: Points) -> Points:
        """Between the spheres that are near each other, and from each to the floor and the walls."""
        found = [centres[:, 2] - RADIUS, (self.half_width - np.abs(centres[:, :2]) - RADIUS).ravel()]
        ordered = centres[np.argsort(centres[:, 0])]
        for shift in range(1, len(ordered)):
            apart = ordered[shift:] - ordered[:-shift]
            if apart[:, 0].min() > 3 * RADIUS:
                break
            found.append(np.linalg.norm(apart[np.abs(apart[:, 1]) < 3 * RADIUS], axis=1) - 2 * RADIUS)
        return np.concatenate(found)


@dataclass(frozen=True)
class Poured:
    seconds: float
    worst_overlap: float
    last_overlap: float
    mean_contacts: float

    @staticmethod
    def of(scene: Scene, seconds: float, seen: list[Points]) -> "Poured":
        gaps = [scene.gaps(centres) / RADIUS for centres in seen]
        contacts = float(np.mean([np.count_nonzero(each < TOUCHING) for each in gaps]))
        return Poured(seconds, -min(each.min() for each in gaps), -gaps[-1].min(), contacts)

    def __str__(self) -> str:
        overlap = f"overlap {self.worst_overlap:6.1%} at worst and {self.last_overlap:6.1%} at the end"
        return f"{self.seconds:6.2f} s, {overlap}, {self.mean_contacts:6,.0f} contacts"


def listed(numbers: list[float] | Points, between: str = ", ") -> str:
    return between.join(f"{number:.6f}" for number in numbers)


def with_diorama(binary: str, scene: Scene, jobs: int) -> Poured:
    """The whole process, from reading the model to printing the places."""
    look = STEPS_PER_LOOK / STEPS_PER_SECOND
    lines = ["body floor { shape: plane() }", f"run {{ duration: {scene.looks * look:.1f} s }}"]
    for n, (at, half) in enumerate(scene.walls()):
        lines.append(f"body wall[{n}] {{ shape: box(2 * ({listed(half)}) m), at: ({listed(at)}) m, fixed: true }}")
    lines.append(f"let starts = [{', '.join(f'({listed(at)})' for at in scene.starts)}] m")
    lines.append(f"for n in 0..len(starts) {{ body ball[n] {{ shape: sphere({RADIUS} m), at: starts[n] }} }}")
    lines.append("let centres = ball.position")
    lines += [f"report look{n} = at_time({n * look:.1f} s, centres)" for n in range(1, scene.looks + 1)]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "pouring.scene")
        model.write_text("\n".join(lines))
        run = measure([binary, "run", str(model), "--json", "--jobs", str(jobs)])
    return Poured.of(scene, run.wall_seconds, [np.array(centres) for centres in run.output["reports"].values()])


def stepped(scene: Scene, step: Callable[[], object], centres: Callable[[], Points]) -> Poured:
    """Only the steps are timed."""
    seconds, seen = 0.0, []
    for _ in range(scene.looks):
        started = time.perf_counter()
        for _ in range(STEPS_PER_LOOK):
            step()
        seconds += time.perf_counter() - started
        seen.append(centres())
    return Poured.of(scene, seconds, seen)


def with_mujoco(scene: Scene) -> Poured:
    """With its CG solver, which suits many bodies."""
    walls = [f'<geom type="box" pos="{listed(at, " ")}" size="{listed(half, " ")}"/>' for at, half in scene.walls()]
    balls = [f'<body pos="{listed(at, " ")}"><freejoint/><geom size="{RADIUS}"/></body>' for at in scene.starts]
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
        <size memory="1G"/>
        <option timestep="{1 / STEPS_PER_SECOND}" gravity="0 0 {-GRAVITY}" solver="CG" jacobian="sparse"/>
        <default><geom density="{DENSITY}" friction="{FRICTION} 0 0"/></default>
        <worldbody><geom type="plane" size="0 0 1"/>{"".join(walls + balls)}</worldbody>
    </mujoco>""")
    data = mujoco.MjData(model)
    return stepped(scene, lambda: mujoco.mj_step(model, data), lambda: data.qpos.reshape(-1, 7)[:, :3].copy())


def with_pybullet(scene: Scene) -> Poured:
    """As plain rigid bodies, not multibodies."""

    def add(mass: float, shape: int, at: list[float]) -> int:
        body: int = pybullet.createMultiBody(mass, shape, basePosition=at, useMaximalCoordinates=True)
        # Bullet multiplies the coefficients of the two bodies.
        pybullet.changeDynamics(body, -1, lateralFriction=math.sqrt(FRICTION), linearDamping=0, angularDamping=0)
        return body

    pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -GRAVITY)
    pybullet.setTimeStep(1 / STEPS_PER_SECOND)
    add(0, pybullet.createCollisionShape(pybullet.GEOM_PLANE), [0, 0, 0])
    for at, half in scene.walls():
        add(0, pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half), at)
    sphere = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=RADIUS)
    balls = [add(DENSITY * 4 / 3 * math.pi * RADIUS**3, sphere, list(at)) for at in scene.starts]

    def centres() -> Points:
        return np.array([pybullet.getBasePositionAndOrientation(ball)[0] for ball in balls])

    poured = stepped(scene, pybullet.stepSimulation, centres)
    pybullet.disconnect()
    return poured


def main(binary: str, is_quick: bool) -> bool:
    """Says whether the targets are met."""
    few, many, seconds = (180, 720, 1.2) if is_quick else (500, 5000, 2.0)
    scene = Scene.of(many, seconds)
    print(f"{many:,} spheres for {seconds} s at {STEPS_PER_SECOND} Hz; overlaps are shares of the radius", flush=True)
    ours = with_diorama(binary, scene, 1)
    print(f"Diorama, one thread   {ours}", flush=True)
    paired = with_diorama(binary, scene, 2)
    print(f"Diorama, two threads  {paired}: {ours.seconds / paired.seconds:.2f}× as fast as one", flush=True)
    is_met = ours.worst_overlap < 0.1 and paired.seconds < ours.seconds
    for name, pour in (("MuJoCo", with_mujoco), ("PyBullet", with_pybullet)):
        theirs = pour(scene)
        is_met &= ours.seconds < theirs.seconds
        print(f"{name:21} {theirs}: Diorama is {theirs.seconds / ours.seconds:.2f}× as fast", flush=True)
    small = with_diorama(binary, Scene.of(few, seconds), 1)
    growth = (ours.seconds / ours.mean_contacts) / (small.seconds / small.mean_contacts)
    print(f"Diorama, {few} spheres  {small}: for {many:,} a contact takes {growth:.2f}× the time")
    return is_met and growth < 2


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--quick"]):
        raise SystemExit(__doc__)
    sys.exit(0 if main(sys.argv[1], is_quick=len(sys.argv) > 2) else 1)

"""Drawings that ezdxf writes, with the curves that it finds in them, against those that Diorama reads."""

import json
import logging
import math
import os
import random
import subprocess
import tempfile
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ezdxf
import numpy
from ezdxf import path, units
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic, Insert
from ezdxf.enums import InsertUnits
from ezdxf.math import Matrix44
from numpy.typing import NDArray

Points = NDArray[numpy.float64]

# It would remark on each file of release 12 that this has no unit.
logging.getLogger("ezdxf").setLevel(logging.ERROR)

VERSIONS = ("R12", "R2000", "R2004", "R2007", "R2010", "R2013", "R2018")
CURVES = ("LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE")
# Most entities face up. A mirrored one faces down, and the last two lie either side of the format's limit of 1/64.
NORMALS = ((0, 0, 1), (0, 0, 1), (0, 0, -1), (1, 2, 3), (0.015, 0, 1), (0.017, 0, 1))
# How far a chord of 2° is from the largest arc: one of 3 m, scaled twice by 1.5.
SAGITTA = 3 * 1.5**2 * (1 - math.cos(math.radians(1)))


def draw(layout: Any, dice: random.Random, is_old: bool) -> None:
    """Adds one entity of each kind that the version has, and some that are no curves."""

    def point() -> tuple[float, float, float]:
        return dice.uniform(-5, 5), dice.uniform(-5, 5), dice.uniform(-1, 1)

    def flat(**more: Any) -> dict[str, Any]:
        return {"extrusion": dice.choice(NORMALS), **more}

    def bulged() -> list[tuple[float, float, float]]:
        return [(*point()[:2], dice.choice((0, 0, 1, dice.uniform(-2, 2)))) for _ in range(4)]

    def flag() -> bool:
        return dice.random() < 0.5

    layout.add_line(point(), point())
    layout.add_text("Halle 1")
    layout.add_circle(point(), dice.uniform(0.5, 3), flat())
    layout.add_arc(point(), dice.uniform(0.5, 3), dice.uniform(-360, 360), dice.uniform(0, 360), dxfattribs=flat())
    layout.add_polyline2d(bulged(), "xyb", close=flag(), dxfattribs=flat(elevation=(0, 0, 2)))
    layout.add_polyline3d([point() for _ in range(4)], close=flag())
    if is_old:
        return
    layout.add_lwpolyline(bulged(), "xyb", close=flag(), dxfattribs=flat(elevation=-1.5))
    layout.add_mtext("Tor\nNord")
    layout.add_hatch().paths.add_polyline_path([(0, 0), (1, 0), (0, 1)])
    start, end = dice.choice(((0, math.tau), (5, 2), (1, 3)))
    layout.add_ellipse(point(), (2, 1, 0), 0.4, start, end, {"extrusion": (0, 0, dice.choice((1, -1)))})
    layout.add_open_spline([point() for _ in range(7)], degree=dice.choice((2, 3, 5)))
    layout.add_rational_spline([point() for _ in range(5)], [dice.uniform(0.7, 1.5) for _ in range(5)])


def insert(layout: Any, block: str, dice: random.Random) -> None:
    scales = {axis + "scale": dice.choice((1, -1, 0.5, 1.5)) for axis in "xyz"}
    fields = {"rotation": dice.uniform(0, 360), "extrusion": dice.choice(NORMALS), **scales}
    reference = layout.add_blockref(block, (dice.uniform(-9, 9), 3, 1), fields)
    reference.add_attrib("NAME", "A1")
    reference.grid(dice.choice(((1, 1), (2, 1), (1, 2))), (4, -7))


def exact_points(entity: Any) -> list[Any]:
    if entity.dxftype() == "SPLINE":
        return list(entity.construction_tool().approximate(400))
    # A `path` would run round a whole circle backwards.
    if entity.dxftype() in ("ARC", "CIRCLE", "ELLIPSE"):
        return list(entity.flattening(1e-5))
    return list(path.make_path(entity, segments=8).flattening(1e-4, segments=4))


def curves_of(entities: Iterable[DXFGraphic], placement: Matrix44) -> Iterator[Points]:
    for entity in entities:
        if isinstance(entity, Insert):
            for copy in entity.multi_insert():
                yield from curves_of(entity.block() or [], copy.matrix44() * placement)
        elif entity.dxftype() in CURVES:
            yield numpy.array([point.xyz for point in placement.transform_vertices(exact_points(entity))])


def distances(line: Points) -> Points:
    return numpy.concatenate(([0], numpy.linalg.norm(numpy.diff(line, axis=0), axis=1).cumsum()))


def evenly(line: Points) -> Points:
    """The points at even shares of a polyline's length."""
    along = distances(line)
    return numpy.array([numpy.interp(numpy.linspace(0, along[-1], 9), along, axis) for axis in line.T]).T


class Drawings(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def reply(self, document: Drawing, options: str = "", fmt: str = "asc") -> subprocess.CompletedProcess[str]:
        document.saveas(self.folder / "hall.dxf", fmt=fmt)
        model = f"""let curves = drawing("hall.dxf"{options})
            report lengths = [c.length / 1 m for c in curves]
            report points = [[along(c, i / 8).position / 1 m for i in 0..=8] for c in curves]"""
        (self.folder / "hall.flow").write_text(model, encoding="utf-8")
        command = [os.environ["DIORAMA"], "run", "hall.flow", "--json"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)

    def read(self, document: Drawing, options: str = "", fmt: str = "asc") -> Any:
        reply = self.reply(document, options, fmt)
        self.assertEqual((reply.returncode, reply.stderr), (0, ""))
        return json.loads(reply.stdout)["reports"]

    def test_every_curve_is_where_ezdxf_has_it_in_every_version_as_text_and_binary(self) -> None:
        for seed, version in enumerate(VERSIONS):
            dice = random.Random(seed)
            document = ezdxf.new(version)
            inner = document.blocks.new("Bay", base_point=(1, 2, 0.5))
            outer = document.blocks.new("Row", base_point=(-3, 0, 0))
            for layout in (inner, outer, document.modelspace(), document.layout()):
                draw(layout, dice, version == "R12")
            insert(outer, "BAY", dice)
            insert(document.modelspace(), "Row", dice)
            expected = list(curves_of(document.modelspace(), Matrix44()))
            for fmt in ("asc", "bin"):
                with self.subTest(version=version, fmt=fmt):
                    found = self.read(document, ", unit: 1 m", fmt)
                    self.assertEqual(len(found["lengths"]), len(expected))
                    for length, points, line in zip(found["lengths"], found["points"], expected, strict=True):
                        true_length = distances(line)[-1]
                        self.assertAlmostEqual(length / true_length, 1, delta=1e-3)
                        numpy.testing.assert_allclose(points, evenly(line), atol=1e-3 * true_length + SAGITTA)

    def test_the_unit_is_that_of_the_header(self) -> None:
        for unit in map(InsertUnits, (1, 2, 3, 4, 5, 6, 7, 10, 14, 15, 16)):
            document = ezdxf.new(units=unit)
            document.modelspace().add_line((0, 0), (3, 4))
            [length] = self.read(document)["lengths"]
            self.assertAlmostEqual(length / units.conversion_factor(unit, InsertUnits.Meters), 5, places=4)
        self.assertIn("unit: 1 mm", self.reply(ezdxf.new("R12")).stderr)

    def test_a_layer_is_found_in_any_code_page(self) -> None:
        names = {"cp1252": "Wände", "cp1251": "Стены", "cp1250": "Ściany", "cp932": "倉庫の表", "gbk": "货架"}
        names |= {"cp949": "창고", "cp950": "貨架", "cp874": "ผนัง", "cp1253": "Ωmega Ж"}
        for encoding, name in names.items():
            for version, fmt in (("R12", "asc"), ("R2000", "bin"), ("R2018", "asc")):
                with self.subTest(encoding=encoding, version=version):
                    document = ezdxf.new(version)
                    document.encoding = encoding
                    document.modelspace().add_line((0, 0), (1, 0))
                    document.modelspace().add_line((0, 0), (2, 0), {"layer": name})
                    self.assertEqual(self.read(document, f', layer: "{name}", unit: 1 m', fmt)["lengths"], [2])

    def test_what_is_hidden_is_read_only_by_the_name_of_its_layer(self) -> None:
        document = ezdxf.new()
        document.layers.add("Off").off()
        document.layers.add("Frozen").freeze()
        block = document.blocks.new("Bay")
        block.add_line((0, 0), (1, 0))
        block.add_line((0, 0), (2, 0), {"layer": "Steel"})
        block.add_line((0, 0), (3, 0), {"invisible": 1})
        document.modelspace().add_blockref("Bay", (0, 0), {"layer": "Off"})
        document.modelspace().add_blockref("Bay", (0, 0), {"layer": "Frozen", "xscale": 10})
        self.assertEqual(self.read(document)["lengths"], [2])
        self.assertEqual(self.read(document, ', layer: ["off", "frozen"]')["lengths"], [1, 10])

    def test_geometry_that_is_left_out_gets_a_warning(self) -> None:
        document = ezdxf.new()
        document.add_xref_def("site.dxf", "Site")
        space = document.modelspace()
        space.add_blockref("Site", (0, 0))
        space.add_polyface().append_face([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
        space.add_spline([(0, 0), (1, 1), (2, 0)])
        space.add_mline([(0, 0), (1, 1)])
        reply = self.reply(document)
        self.assertEqual(reply.returncode, 0)
        for name in ("(xref)", "`POLYLINE` mesh", "no control points", "`MLINE`"):
            self.assertIn(f"{name} is left out", reply.stderr)

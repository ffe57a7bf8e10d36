#!/usr/bin/env python3
"""Import an STL file of a million triangles with Diorama and with trimesh. Usage: meshes.py PATH/TO/diorama

The Python that runs it needs trimesh. Memory is read with GNU time.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from process import measure, run_command, with_peak_memory

ROUNDS = 5
WRITE = """
import json, sys, trimesh
ring = trimesh.creation.torus(3, 1, major_sections=1000, minor_sections=500)
ring.export(sys.argv[1], file_type=sys.argv[2])
print(json.dumps([len(ring.faces), ring.area, ring.volume]))
"""
LOAD = """
import sys, time, trimesh
start = time.process_time()
trimesh.load_mesh(sys.argv[1])
print(time.process_time() - start)
"""
MODEL = """
let ring = mesh("ring.stl", unit: 1 m)
expect ring.faces == {}
expect ring.area == {} m^2 +- 1e-4 m^2
expect ring.volume == {} m^3 +- 1e-4 m^3
"""


def main(binary: str) -> None:
    for form, file_type in (("binary", "stl"), ("text", "stl_ascii")):
        with tempfile.TemporaryDirectory() as scratch:
            stl, model = Path(scratch, "ring.stl"), Path(scratch, "ring.scene")
            faces, area, volume = measure([sys.executable, "-c", WRITE, str(stl), file_type]).output
            model.write_text(MODEL.format(faces, area, volume))
            ours, theirs = [], []
            for _ in range(ROUNDS):
                run, our_megabytes = with_peak_memory(run_command(binary, model))
                load, their_megabytes = with_peak_memory([sys.executable, "-c", LOAD, str(stl)])
                ours.append(run.cpu_seconds)
                theirs.append(float(load.output))
            our_seconds, their_seconds = statistics.median(ours), statistics.median(theirs)
            print(
                f"{form}, {faces:,} triangles in {stl.stat().st_size / 1e6:.0f} MB:",
                f"Diorama {our_seconds:.2f} s and {our_megabytes:.0f} MB,",
                f"trimesh {their_seconds:.2f} s and {their_megabytes:.0f} MB: {their_seconds / our_seconds:.1f}× as fast",
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])

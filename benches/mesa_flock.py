#!/usr/bin/env python3
"""Mesa's own boids at the density, sight and speed of flock.scene. Usage: mesa_flock.py COUNT STEPS

Prints the CPU time of the steps alone, without the imports and the set-up, as JSON.
"""

import json
import math
import sys
import time
from importlib.metadata import version

from mesa.examples.basic.boid_flockers.model import BoidFlockers  # type: ignore

AREA_EACH = 4.0
SIGHT = 5.0
SEPARATION = 1.0
# 3 m/s at 30 frames a second.
STRIDE = 0.1


def main() -> None:
    count, steps = (int(argument) for argument in sys.argv[1:])
    side = math.sqrt(count * AREA_EACH)
    model = BoidFlockers(count, side, side, speed=STRIDE, vision=SIGHT, separation=SEPARATION, seed=1)
    started = time.process_time()
    for _ in range(steps):
        model.step()
    seconds = time.process_time() - started
    neighbours = sum(len(boid.neighbors) for boid in model.agents) / count
    print(json.dumps({"seconds": seconds, "neighbours": neighbours, "version": version("mesa")}))


if __name__ == "__main__":
    main()

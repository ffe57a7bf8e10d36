// Where the viewer stands: on an orbit round a point, or behind one of the scene's cameras.

import { add, boundsOf, clamp, column, cross, dot, length, measuring, middle, multiply, subtract, transform, unit } from "./space.js";
/** @import {Vector} from "./space.js" */
/** @import {Actor, Stage} from "./stage.js" */

const ORBIT_FOV = (30 * Math.PI) / 180;
const OVERHEAD = Math.PI / 2 - 1e-3;

/** What one picture is taken with. */
export class View {
  /**
   * @param {{eye: Vector, forward: Vector, up: Vector, fov: number, distance: number}} lens `distance` is to the focus.
   * @param {number} aspect
   * @param {number} depth How far the stage reaches from the eye.
   */
  constructor({ eye, forward, up, fov, distance }, aspect, depth) {
    this.eye = eye;
    this.forward = forward;
    this.distance = distance;
    this.right = unit(cross(forward, up));
    this.up = cross(this.right, forward);
    /** Half the picture's width and height, a metre from the eye. */
    this.spread = [aspect * Math.tan(fov / 2), Math.tan(fov / 2)];
    const [near, far] = [distance / 50, 1.05 * Math.max(depth, distance)];
    const lens = new Float64Array(16);
    [lens[0], lens[5], lens[11]] = [1 / this.spread[0], 1 / this.spread[1], 1];
    [lens[10], lens[14]] = [(far + near) / (far - near), (-2 * far * near) / (far - near)];
    this.projection = multiply(lens, measuring(eye, [this.right, this.up, forward]));
  }

  /**
   * Through a point of the picture, whose edges are at −1 and 1.
   * @param {number} x
   * @param {number} y
   */
  ray(x, y) {
    return add(add(this.forward, this.right, x * this.spread[0]), this.up, y * this.spread[1]);
  }
}

export class Orbit {
  /** @type {Vector} */
  target = [0, 0, 0];
  distance = 1;
  azimuth = 0;
  elevation = 0;
  aspect = 1;
  /**
   * The view keeps to this until the viewer moves it.
   * @type {"whole" | "plan" | Actor | undefined}
   */
  preset;

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.size = Math.max(length(subtract(stage.bounds.max, stage.bounds.min)), 1e-6);
    this.preset = stage.cameras[0] ?? "whole";
  }

  /** @returns {View} */
  view() {
    const depth = (/** @type {Vector} */ eye) => length(subtract(eye, middle(this.stage.bounds))) + this.size;
    if (typeof this.preset === "object") {
      const [forward, up] = [0, 2].map((axis) => unit(column(/** @type {Actor} */ (this.preset).matrix, axis)));
      const eye = column(this.preset.matrix, 3);
      const distance = Math.max(dot(subtract(middle(this.stage.bounds), eye), forward), this.size / 20);
      // A narrow picture shows more above and below, rather than less at the sides.
      const fov = 2 * Math.atan(Math.tan((this.preset.facts.fov ?? ORBIT_FOV) / 2) * Math.max(1, 1.5 / this.aspect));
      return new View({ eye, forward, up, fov, distance }, this.aspect, depth(eye));
    }
    const level = Math.cos(this.elevation);
    /** @type {Vector} */
    const forward = [level * Math.cos(this.azimuth), level * Math.sin(this.azimuth), -Math.sin(this.elevation)];
    const eye = add(this.target, forward, -this.distance);
    return new View({ eye, forward, up: [0, 0, 1], fov: ORBIT_FOV, distance: this.distance }, this.aspect, depth(eye));
  }

  /** Takes up the preset. Of a few angles, it takes the one from which the stage looks largest. */
  frame() {
    if (typeof this.preset !== "string") return;
    const isPlan = this.preset === "plan";
    this.elevation = isPlan ? OVERHEAD : 0.62;
    const tries = (isPlan ? [90, 0] : [66, 45, 24]).map((degrees, rank) => {
      this.azimuth = (degrees * Math.PI) / 180;
      this.fit(this.stage.outline);
      return { azimuth: this.azimuth, cost: this.distance * (1 + 0.15 * rank) };
    });
    this.azimuth = tries.reduce((best, one) => (one.cost < best.cost ? one : best)).azimuth;
    this.fit(this.stage.outline);
  }

  /**
   * Keeps the angle, and fills the picture with these points.
   * @param {Vector[]} points
   */
  fit(points) {
    const bounds = boundsOf(points);
    this.target = middle(bounds);
    this.distance = Math.max(2 * length(subtract(bounds.max, bounds.min)), this.size / 100);
    for (let round = 0; round < 6; round++) {
      const view = this.view();
      const seen = boundsOf(points.map((point) => transform(view.projection, point)));
      const [x, y] = middle(seen);
      this.target = add(view.eye, view.ray(x, y), this.distance);
      const fill = Math.max((seen.max[0] - x) / 0.92, (seen.max[1] - y) / 0.8);
      this.distance = Math.max(this.distance * fill ** 0.75, this.size / 100);
    }
  }

  /** Leaves the preset, and goes on from where that looks. */
  release() {
    const { eye, forward, distance } = this.view();
    this.target = add(eye, forward, distance);
    this.distance = distance;
    this.azimuth = Math.atan2(forward[1], forward[0]);
    this.elevation = clamp(-Math.asin(clamp(forward[2], -1, 1)), -OVERHEAD, OVERHEAD);
    this.preset = undefined;
  }

  /**
   * Here and below, `x` and `y` are in the picture, whose edges are at −1 and 1.
   * @param {number} x
   * @param {number} y
   */
  turn(x, y) {
    this.release();
    this.azimuth -= 1.2 * x * this.aspect;
    this.elevation = clamp(this.elevation - 1.2 * y, Math.min(this.elevation, 0.02), OVERHEAD);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.release();
    const { right, up, spread } = this.view();
    // From above, the focus slides over the floor, so that it never sinks through it.
    const upward = this.elevation > 0.3 ? add([0, 0, 0], unit([up[0], up[1], 0]), 1 / Math.sin(this.elevation)) : up;
    this.target = add(add(this.target, right, -x * spread[0] * this.distance), upward, -y * spread[1] * this.distance);
  }

  /**
   * What is at `x` and `y` stays there.
   * @param {number} factor
   */
  zoom(factor, x = 0, y = 0) {
    this.release();
    const distance = clamp(this.distance / factor, this.size / 1000, this.size * 20);
    const share = 1 - distance / this.distance;
    this.pan(-x * share, -y * share);
    this.distance = distance;
  }
}

// A shape's triangles: their normals for drawing, and where a ray meets them.

import { between, unpack } from "./film.js";
import { add, boundsOf, corners, cross, dot, length, middle, subtract, unit } from "./space.js";
/** @import {PackedShape} from "./film.js" */
/** @import {Vector} from "./space.js" */

/** Faces that meet at less than 35° are shaded as one smooth surface. */
const SMOOTH = Math.cos((35 * Math.PI) / 180);
/** A point of more faces than this is the hub of a flat fan, or near enough. */
const MOST_NEIGHBOURS = 128;

export class Shape {
  /** @param {PackedShape} packed */
  constructor({ power, points, triangles }) {
    const [xs, ys, zs] = points.map((values) => unpack(values, 10 ** power));
    /** @type {Vector[]} */
    this.points = xs.map((x, place) => [x, ys[place], zs[place]]);
    this.indices = unpack(triangles);
    this.bounds = boundsOf(this.points);
    this.corners = corners(this.bounds);
  }

  /**
   * A corner and the two edges from it.
   * @param {number} face
   */
  triangle(face) {
    const [a, b, c] = [0, 1, 2].map((corner) => this.points[this.indices[3 * face + corner]]);
    return [a, subtract(b, a), subtract(c, a)];
  }

  /** A position and a normal for each corner of each triangle. */
  vertices() {
    const normals = Array.from({ length: this.indices.length / 3 }, (_, face) => {
      const [, one, other] = this.triangle(face);
      return unit(cross(one, other));
    });
    /** @type {Vector[][]} */
    const around = this.points.map(() => []);
    this.indices.forEach((point, corner) => around[point].push(normals[Math.floor(corner / 3)]));
    const vertices = new Float32Array(6 * this.indices.length);
    this.indices.forEach((point, corner) => {
      const own = normals[Math.floor(corner / 3)];
      const neighbours = around[point].length > MOST_NEIGHBOURS ? [own] : around[point];
      const sum = neighbours.reduce((sum, other) => (dot(own, other) > SMOOTH ? add(sum, other) : sum), [0, 0, 0]);
      vertices.set(this.points[point], 6 * corner);
      vertices.set(unit(sum), 6 * corner + 3);
    });
    return vertices;
  }

  /**
   * How many times `direction` the ray goes before it meets the shape, or infinity.
   * @param {Vector} origin
   * @param {Vector} direction
   */
  hit(origin, direction) {
    const centre = middle(this.bounds);
    const miss = length(cross(subtract(centre, origin), unit(direction)));
    let nearest = Infinity;
    if (!(miss <= length(subtract(this.bounds.max, centre)))) return nearest;
    for (let face = 0; face < this.indices.length / 3; face++) {
      const [corner, one, other] = this.triangle(face);
      const from = subtract(origin, corner);
      const [p, q] = [cross(direction, other), cross(from, one)];
      const [u, v, far] = [dot(from, p), dot(direction, q), dot(other, q)].map((part) => part / dot(one, p));
      if (u >= 0 && v >= 0 && u + v <= 1 && far > 0) nearest = Math.min(nearest, far);
    }
    return nearest;
  }
}

/** A shape whose points move. It has no creases. */
export class Cloth extends Shape {
  /** The frame that its points are at. */
  frame = 0;

  /** @param {PackedShape} packed */
  constructor(packed) {
    super(packed);
    this.first = this.points;
    this.frames = unpack(packed.frames ?? 0);
    this.moves = (packed.moves ?? []).map((ways) => ways.map((way) => Float32Array.from(unpack(way, 10 ** packed.power))));
  }

  /** @param {number} frame */
  pose(frame) {
    if (frame === this.frame) return;
    const [key, next, share] = between(this.frames, frame);
    const moved = (/** @type {Float32Array} */ way) => way[key] + (way[next] - way[key]) * share;
    const [xs, ys, zs] = this.moves;
    this.points = this.first.map((first, point) => add(first, [moved(xs[point]), moved(ys[point]), moved(zs[point])]));
    this.bounds = boundsOf(this.points);
    this.corners = corners(this.bounds);
    this.frame = frame;
  }

  vertices() {
    /** @type {Vector[]} */
    const sums = this.points.map(() => [0, 0, 0]);
    for (let face = 0; face < this.indices.length / 3; face++) {
      const [, one, other] = this.triangle(face);
      const facing = cross(one, other);
      for (const point of this.indices.slice(3 * face, 3 * face + 3)) sums[point] = add(sums[point], facing);
    }
    const normals = sums.map(unit);
    const vertices = new Float32Array(6 * this.indices.length);
    this.indices.forEach((point, corner) => {
      vertices.set(this.points[point], 6 * corner);
      vertices.set(normals[point], 6 * corner + 3);
    });
    return vertices;
  }
}

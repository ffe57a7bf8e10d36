// The film as data.rs writes it, and its tracks at any frame.

/** @import {Matrix, Vector} from "./space.js" */

/**
 * Whole numbers, each as its difference from the one before. A lone number is a column that never changes.
 * @typedef {number | number[]} Column
 */
/**
 * The frames, the powers of ten that places and scales count in, and the columns of a key. Those left off are at rest.
 * @typedef {[Column, number, number, ...Column[]]} PackedTrack
 */
/** @typedef {{name: string, shape: number, color: Vector}} Look */
/** @typedef {{frames: number[], values: number[]}} PackedSteps */
/**
 * A cloth also has the frames of its keys, and for each axis and point how far that has moved by then.
 * @typedef {{power: number, points: Column[], triangles: Column, frames?: Column, moves?: Column[][]}} PackedShape
 */
/**
 * @typedef {object} PackedThing
 * @property {string} name
 * @property {PackedTrack} track
 * @property {number} [parent]
 * @property {string} [kind]
 * @property {{heading: string, rows: [string, string][]}} [figures]
 * @property {number} [shape]
 * @property {Vector} [color]
 * @property {number} [lumens]
 * @property {number} [fov]
 * @property {PackedSteps} [states]
 * @property {PackedSteps} [content]
 */
/**
 * @typedef {object} Film
 * @property {number} fps
 * @property {number} start
 * @property {number} frames
 * @property {string | null} excerpt
 * @property {Vector | null} floor Its colour.
 * @property {{name: string, color: Vector}[]} states
 * @property {PackedShape[]} shapes
 * @property {PackedThing[]} things
 * @property {{looks: Look[], members: [number, number, PackedTrack][]}[]} swarms
 */

/** A place, a quaternion, a scale and a shear. */
const AT_REST = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0];
const QUATERNION_STEP = 1e-4;

/** @type {(packed: Column, step?: number) => number[]} */
export function unpack(packed, step = 1) {
  let sum = 0;
  return [packed].flat().map((difference) => (sum += difference) * step);
}

/**
 * The place of the last of the frames that is not after this one, or else 0.
 * @type {(frames: number[], frame: number) => number}
 */
function keyAt(frames, frame) {
  let [low, high] = [0, frames.length];
  while (high - low > 1) {
    const half = (low + high) >> 1;
    if (frames[half] <= frame) low = half;
    else high = half;
  }
  return low;
}

/**
 * The keys before and after a frame, and how far it is from the one to the other.
 * @type {(frames: number[], frame: number) => [number, number, number]}
 */
export function between(frames, frame) {
  const key = keyAt(frames, frame);
  const next = Math.min(key + 1, frames.length - 1);
  return [key, next, next > key ? Math.max(0, frame - frames[key]) / (frames[next] - frames[key]) : 0];
}

export class Steps {
  /** @param {PackedSteps} packed */
  constructor(packed) {
    this.frames = unpack(packed.frames);
    this.values = packed.values;
  }

  /** @param {number} frame */
  at(frame) {
    return this.values[keyAt(this.frames, frame)];
  }
}

const pose = new Float64Array(AT_REST.length);

export class Track {
  /** @param {PackedTrack} packed */
  constructor([frames, placePower, scalePower, ...columns]) {
    this.frames = unpack(frames);
    this.first = this.frames[0];
    this.last = this.frames[this.frames.length - 1];
    this.columns = AT_REST.map((rest, part) => {
      const step = part < 3 ? 10 ** placePower : part < 7 ? QUATERNION_STEP : 10 ** scalePower;
      return part < columns.length ? unpack(columns[part], step) : [rest];
    });
  }

  /**
   * @param {number} frame
   * @param {Matrix} m The matrix to fill.
   */
  at(frame, m = new Float64Array(16)) {
    const [key, next, share] = between(this.frames, frame);
    for (let part = 0; part < pose.length; part++) {
      const values = this.columns[part];
      pose[part] = values.length > 1 ? values[key] + (values[next] - values[key]) * share : values[0];
    }
    const x = pose[3], y = pose[4], z = pose[5], w = pose[6];
    const two = 2 / (x * x + y * y + z * z + w * w);
    m[0] = 1 - two * (y * y + z * z);
    m[1] = two * (x * y + z * w);
    m[2] = two * (x * z - y * w);
    m[4] = two * (x * y - z * w);
    m[5] = 1 - two * (x * x + z * z);
    m[6] = two * (y * z + x * w);
    m[8] = two * (x * z + y * w);
    m[9] = two * (y * z - x * w);
    m[10] = 1 - two * (x * x + y * y);
    for (let row = 0; row < 3; row++) {
      m[8 + row] = m[row] * pose[11] + m[4 + row] * pose[12] + m[8 + row] * pose[9];
      m[4 + row] = m[row] * pose[10] + m[4 + row] * pose[8];
      m[row] *= pose[7];
    }
    m[12] = pose[0];
    m[13] = pose[1];
    m[14] = pose[2];
    m[15] = 1;
    return m;
  }
}

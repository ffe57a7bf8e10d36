// Vectors, and 4 × 4 matrices by columns.

/** @typedef {[number, number, number]} Vector */
/** @typedef {Float64Array} Matrix */
/** @typedef {{min: Vector, max: Vector}} Bounds */

/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
export const add = (a, b, times = 1) => [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];
/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => add(a, b, -1);
/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector) => number} */
export const length = (a) => Math.sqrt(dot(a, a));
/** @type {(a: Vector) => Vector} */
export const unit = (a) => add([0, 0, 0], a, 1 / (length(a) || 1));
/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
/** @type {(m: Matrix, number: number) => Vector} */
export const column = (m, number) => [m[4 * number], m[4 * number + 1], m[4 * number + 2]];

/** @type {(a: Matrix, b: Matrix) => Matrix} */
export function multiply(a, b) {
  return new Float64Array(16).map((_, cell) => {
    const [row, start] = [cell & 3, cell & 12];
    return a[row] * b[start] + a[row + 4] * b[start + 1] + a[row + 8] * b[start + 2] + a[row + 12] * b[start + 3];
  });
}

/** @type {(m: Matrix, point: Vector) => Vector} */
export function transform(m, [x, y, z]) {
  const w = m[3] * x + m[7] * y + m[11] * z + m[15];
  /** @type {(row: number) => number} */
  const part = (row) => (m[row] * x + m[row + 4] * y + m[row + 8] * z + m[row + 12]) / w;
  return [part(0), part(1), part(2)];
}

/**
 * The matrix that takes a point to its distances from `origin` along three axes.
 * @type {(origin: Vector, axes: Vector[]) => Matrix}
 */
export function measuring(origin, axes) {
  const m = new Float64Array(16);
  axes.forEach((axis, row) => [...axis, -dot(axis, origin)].forEach((value, cell) => (m[4 * cell + row] = value)));
  m[15] = 1;
  return m;
}

/**
 * The inverse of a matrix with no perspective.
 * @type {(m: Matrix) => Matrix}
 */
export function inverse(m) {
  const [x, y, z] = [0, 1, 2].map((number) => column(m, number));
  const volume = dot(x, cross(y, z));
  const axes = [cross(y, z), cross(z, x), cross(x, y)].map((axis) => add([0, 0, 0], axis, 1 / volume));
  return measuring(column(m, 3), axes);
}

/** @type {(points: Iterable<Vector>) => Bounds} */
export function boundsOf(points) {
  /** @type {Bounds} */
  const bounds = { min: [Infinity, Infinity, Infinity], max: [-Infinity, -Infinity, -Infinity] };
  for (const point of points) {
    point.forEach((value, axis) => {
      bounds.min[axis] = Math.min(bounds.min[axis], value);
      bounds.max[axis] = Math.max(bounds.max[axis], value);
    });
  }
  return bounds.min[0] <= bounds.max[0] ? bounds : { min: [0, 0, 0], max: [0, 0, 0] };
}

/** @type {(bounds: Bounds) => Vector} */
export const middle = ({ min, max }) => add(min, subtract(max, min), 0.5);

/** @type {(bounds: Bounds) => Vector[]} */
export const corners = ({ min, max }) =>
  [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [(bits & 1 ? max : min)[0], (bits & 2 ? max : min)[1], (bits & 4 ? max : min)[2]]);

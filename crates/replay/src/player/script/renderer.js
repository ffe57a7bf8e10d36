// Draws a stage: one instanced call for each shape, first from the sun for the shadows and then from the eye.

import { FLOOR_PROGRAM, MOST_LAMPS, SHADOW_PROGRAM, SOLID_PROGRAM } from "./shaders.js";
import { add, column, cross, length, measuring, middle, subtract, unit } from "./space.js";
/** @import {Shape} from "./shape.js" */
/** @import {Matrix, Vector} from "./space.js" */
/** @import {Actor, Stage} from "./stage.js" */
/** @import {View} from "./view.js" */

const SHADOW_SIZE = 2048;
const SUN = unit([-0.5, -0.3, 0.9]);
/** A matrix and a colour. */
const INSTANCE_FLOATS = 20;
/** The light on a surface, in lux, at which a lamp gives half of the most that it can add. */
const HALF_LIT = 60;

/** @type {(gl: WebGL2RenderingContext, sources: string[]) => WebGLProgram} */
function link(gl, sources) {
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, place) => {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, sources[place]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    throw new Error(gl.getProgramInfoLog(program) ?? "a shader does not link");
  }
  return program;
}

/** All that have one shape. */
class Batch {
  count = 0;
  instances = new Float32Array(INSTANCE_FLOATS);

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Shape} shape
   */
  constructor(gl, shape) {
    this.vertexCount = shape.indices.length;
    this.layout = gl.createVertexArray();
    gl.bindVertexArray(this.layout);
    this.vertices = gl.createBuffer();
    /** The points that the graphics card has. A cloth gets new ones as it moves. */
    this.points = shape.points;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.vertices);
    gl.bufferData(gl.ARRAY_BUFFER, shape.vertices(), gl.STATIC_DRAW);
    for (const slot of [0, 1]) {
      gl.enableVertexAttribArray(slot);
      gl.vertexAttribPointer(slot, 3, gl.FLOAT, false, 24, 12 * slot);
    }
    this.buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
    for (const part of [0, 1, 2, 3, 4]) {
      gl.enableVertexAttribArray(2 + part);
      gl.vertexAttribPointer(2 + part, 4, gl.FLOAT, false, 4 * INSTANCE_FLOATS, 16 * part);
      gl.vertexAttribDivisor(2 + part, 1);
    }
  }

  /**
   * @param {Matrix} matrix
   * @param {Vector} color
   * @param {number} emphasis
   */
  add(matrix, color, emphasis) {
    const start = INSTANCE_FLOATS * this.count++;
    if (start === this.instances.length) {
      const full = this.instances;
      this.instances = new Float32Array(2 * start);
      this.instances.set(full);
    }
    this.instances.set(matrix, start);
    this.instances.set(color, start + 16);
    this.instances[start + 19] = emphasis;
  }
}

export class Renderer {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Stage} stage
   */
  constructor(gl, stage) {
    this.gl = gl;
    this.stage = stage;
    this.programs = { shadow: link(gl, SHADOW_PROGRAM), floor: link(gl, FLOOR_PROGRAM), solid: link(gl, SOLID_PROGRAM) };
    this.batches = stage.shapes.map((shape) => new Batch(gl, shape));
    const depths = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, depths);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_SIZE, SHADOW_SIZE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.shadows = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadows);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, depths, 0);
  }

  /**
   * @param {View} view
   * @param {Actor | undefined} chosen
   */
  draw(view, chosen) {
    const { gl, stage, programs } = this;
    const radius = Math.max(length(subtract(stage.bounds.max, stage.bounds.min)) / 2, 1e-6);
    const sun = this.sunView(view, radius);
    const begin = (/** @type {WebGLProgram} */ program, /** @type {Matrix} */ projection) => {
      const slot = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
      gl.useProgram(program);
      gl.uniformMatrix4fv(slot("projection"), false, [...projection]);
      gl.uniformMatrix4fv(slot("sunProjection"), false, [...sun.projection]);
      gl.uniform3fv(slot("eye"), view.eye);
      gl.uniform3fv(slot("sun"), SUN);
      gl.uniform1f(slot("shadowTexel"), sun.texel);
      return slot;
    };
    this.gather(chosen);

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadows);
    gl.viewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    begin(programs.shadow, sun.projection);
    this.drawBatches();

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const floor = begin(programs.floor, view.projection);
    const [x, y] = middle(stage.bounds);
    gl.uniform4f(floor("disc"), x, y, stage.floor, 3 * radius);
    gl.uniform1f(floor("cell"), 10 ** Math.floor(Math.log10(radius / (radius < 2 ? 2 : Math.min(radius, 15)))));
    gl.uniform4fv(floor("ground"), stage.film.floor ? [...stage.film.floor.map((part) => part / 255), 1] : [0, 0, 0, 0]);
    gl.disable(gl.DEPTH_TEST);
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);

    this.light(begin(programs.solid, view.projection));
    this.drawBatches();
  }

  /**
   * Shadows cover the whole stage, or from close by the part round the focus, where they are sharper.
   * @param {View} view
   * @param {number} radius
   */
  sunView(view, radius) {
    const isClose = 1.3 * view.distance < radius;
    const reach = isClose ? 1.3 * view.distance : 1.12 * radius;
    const centre = isClose ? add(view.eye, view.forward, view.distance) : middle(this.stage.bounds);
    const right = unit(cross([0, 0, 1], SUN));
    const spans = [reach, reach, -2.5 * radius];
    const axes = [right, cross(SUN, right), SUN].map((axis, row) => add([0, 0, 0], axis, 1 / spans[row]));
    return { projection: measuring(centre, axes), texel: (2 * reach) / SHADOW_SIZE };
  }

  /** @param {Actor | undefined} chosen */
  gather(chosen) {
    const { gl, stage, batches } = this;
    for (const [place, batch] of batches.entries()) {
      const shape = stage.shapes[place];
      batch.count = 0;
      if (batch.points === shape.points) continue;
      batch.points = shape.points;
      gl.bindBuffer(gl.ARRAY_BUFFER, batch.vertices);
      gl.bufferData(gl.ARRAY_BUFFER, shape.vertices(), gl.DYNAMIC_DRAW);
    }
    for (const actor of stage.visible) {
      const { shape = 0, color = [0, 0, 0], lumens } = actor.facts;
      const emphasis = lumens === undefined ? Number(actor.owner === chosen && (!actor.states || actor === chosen)) : 2;
      batches[shape].add(actor.matrix, stage.stateOf(actor)?.color ?? color, emphasis);
    }
    for (const { buffer, instances, count } of batches.filter((batch) => batch.count > 0)) {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferData(gl.ARRAY_BUFFER, instances, gl.DYNAMIC_DRAW, 0, INSTANCE_FLOATS * count);
    }
  }

  /** @param {(name: string) => WebGLUniformLocation | null} slot */
  light(slot) {
    const { gl } = this;
    const lumens = (/** @type {Actor} */ lamp) => lamp.facts.lumens ?? 0;
    const lamps = [...this.stage.lamps].sort((one, other) => lumens(other) - lumens(one)).slice(0, MOST_LAMPS);
    gl.uniform1f(slot("daylight"), lamps.length > 0 ? 0.75 : 1);
    gl.uniform1i(slot("lampCount"), lamps.length);
    if (lamps.length === 0) return;
    const strength = (/** @type {Actor} */ lamp) =>
      (lamp.facts.color ?? [0, 0, 0]).map((part) => ((part / 255) ** 2.2 * lumens(lamp)) / (4 * Math.PI * HALF_LIT));
    gl.uniform3fv(slot("lampPlaces"), lamps.flatMap((lamp) => column(lamp.matrix, 3)));
    gl.uniform3fv(slot("lampColors"), lamps.flatMap(strength));
  }

  drawBatches() {
    const { gl } = this;
    gl.enable(gl.DEPTH_TEST);
    for (const { layout, vertexCount, count } of this.batches.filter((batch) => batch.count > 0)) {
      gl.bindVertexArray(layout);
      gl.drawArraysInstanced(gl.TRIANGLES, 0, vertexCount, count);
    }
  }
}

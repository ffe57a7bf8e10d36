// The things and members of a film, posed at one frame.

import { Steps, Track } from "./film.js";
import { Cloth, Shape } from "./shape.js";
import { add, boundsOf, column, inverse, multiply, subtract, transform } from "./space.js";
/** @import {Film, PackedThing} from "./film.js" */
/** @import {Bounds, Matrix, Vector} from "./space.js" */

/** A thing, or a member of a swarm. */
export class Actor {
  /** @type {Actor | undefined} */
  parent;
  /**
   * What a click on it chooses: the flow element that it is a part of, or else itself. A server chooses itself.
   * @type {Actor}
   */
  owner = this;
  /** @type {Actor[]} */
  parts = [this];
  /** @type {Matrix} */
  matrix = new Float64Array(16);

  /**
   * @param {PackedThing} packed
   * @param {Actor[]} things Those before it.
   */
  constructor(packed, things) {
    this.facts = packed;
    /** It is paint on the floor. No name in a model starts so. */
    this.isMarking = packed.name.startsWith("(");
    this.track = new Track(packed.track);
    this.states = packed.states && new Steps(packed.states);
    this.content = packed.content && new Steps(packed.content);
    this.parent = things[packed.parent ?? -1];
    /** @type {boolean} */
    this.moves = this.track.last > this.track.first || Boolean(this.parent?.moves);
    if (this.parent?.owner.facts.kind && (!packed.kind || packed.kind === "server")) {
      this.parent.owner.parts.push(this);
      if (!packed.kind) this.owner = this.parent.owner;
    }
    this.pose(0);
  }

  /** @param {number} frame */
  pose(frame) {
    this.track.at(frame, this.matrix);
    if (this.parent) this.matrix = multiply(this.parent.matrix, this.matrix);
  }
}

export class Stage {
  frame = 0;
  /** @type {Actor[]} */
  things = [];
  /**
   * Those with a shape that are there at this frame.
   * @type {Actor[]}
   */
  visible = [];

  /** @param {Film} film */
  constructor(film) {
    this.film = film;
    this.shapes = film.shapes.map((packed) => (packed.moves ? new Cloth(packed) : new Shape(packed)));
    this.cloths = this.shapes.filter((shape) => shape instanceof Cloth);
    film.things.forEach((packed) => this.things.push(new Actor(packed, this.things)));
    this.members = film.swarms.flatMap(({ looks, members }) =>
      members.map(([id, look, track]) => new Actor({ ...looks[look], name: `${looks[look].name} ${id}`, track }, [])),
    );
    this.solids = this.things.filter((thing) => thing.facts.shape !== undefined);
    this.lamps = this.things.filter((thing) => thing.facts.lumens);
    this.cameras = this.things.filter((thing) => thing.facts.fov);
    const { outline, floor, busiest } = this.survey();
    /** Points that a view of the whole film must hold. */
    this.outline = outline;
    this.bounds = boundsOf(outline);
    /** The height of the floor. */
    this.floor = floor;
    /** The first frame that gives a fair picture, since a factory starts empty. */
    this.opening = this.things.some((thing) => thing.facts.kind) ? busiest : 0;
  }

  survey() {
    const LOOKS = 48;
    /** @type {Vector[]} */
    const outline = [];
    let floor = 0;
    const counts = Array.from({ length: LOOKS + 1 }, (_, look) => {
      this.pose((look / LOOKS) * (this.film.frames - 1));
      const stride = Math.ceil(this.visible.length / 500);
      const isCloth = (/** @type {Actor} */ actor) => this.shapes[actor.facts.shape ?? -1] instanceof Cloth;
      const shown = this.visible.filter((actor, place) => look === 0 || isCloth(actor) || (actor.moves && place % stride === 0));
      for (const actor of shown) {
        const corners = this.cornersOf(actor);
        outline.push(...corners);
        // The box round a turning wheel dips below the wheel.
        if (corners.some((corner) => corner[2] < floor)) floor = Math.min(floor, this.bottomOf(actor));
      }
      return this.visible.length - this.solids.length;
    });
    const early = counts.slice(0, LOOKS / 2);
    const busy = early.findIndex((count) => count >= 0.8 * Math.max(...early));
    if (outline.length === 0) outline.push([-1, -1, 0], [1, 1, 1]);
    return { outline, floor, busiest: Math.round((busy / LOOKS) * (this.film.frames - 1)) };
  }

  /** @param {number} frame */
  pose(frame) {
    this.frame = frame;
    for (const thing of this.things) if (thing.moves) thing.pose(frame);
    for (const cloth of this.cloths) cloth.pose(frame);
    const present = this.members.filter(({ track }) => track.first <= frame && frame < track.last + 1);
    for (const member of present) member.pose(frame);
    this.visible = this.solids.concat(present);
  }

  /** @param {Actor} actor */
  stateOf(actor) {
    return actor.states && this.film.states[actor.states.at(this.frame)];
  }

  /** @param {Actor} actor */
  cornersOf(actor) {
    const points = this.shapes[actor.facts.shape ?? -1]?.corners ?? [];
    return points.map((corner) => transform(actor.matrix, corner));
  }

  /** @param {Actor} actor One with a shape. */
  bottomOf({ facts, matrix }) {
    return this.shapes[facts.shape ?? -1].points.reduce((lowest, point) => Math.min(lowest, transform(matrix, point)[2]), Infinity);
  }

  /**
   * With all its parts.
   * @param {Actor} actor
   * @returns {Bounds}
   */
  boundsOf(actor) {
    const points = actor.parts.flatMap((part) => this.cornersOf(part));
    return boundsOf(points.length > 0 ? points : [column(actor.matrix, 3)]);
  }

  /**
   * The first that a ray meets.
   * @param {Vector} origin
   * @param {Vector} direction
   */
  pick(origin, direction) {
    let [nearest, found] = [Infinity, /** @type {Actor | undefined} */ (undefined)];
    for (const actor of this.visible.filter(({ isMarking }) => !isMarking)) {
      const inward = inverse(actor.matrix);
      const from = transform(inward, origin);
      const along = subtract(transform(inward, add(origin, direction)), from);
      const far = this.shapes[actor.facts.shape ?? -1].hit(from, along);
      if (far < nearest) [nearest, found] = [far, actor.owner];
    }
    return found;
  }
}

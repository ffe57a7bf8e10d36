// The names that float over things. Where two would overlap, the one that matters less moves up or gives way.

import { make } from "./page.js";
import { add, clamp, dot, inverse, length, middle, subtract, transform } from "./space.js";
/** @import {Vector} from "./space.js" */
/** @import {Actor, Stage} from "./stage.js" */
/** @import {View} from "./view.js" */

const MOST_LABELS = 400;
const LABEL_HEIGHT = 20;
/** The corner at the top right that the view's controls take. */
const TOOLS = { width: 250, height: 44 };
/** Square pixels of picture for each label, so that they do not cover a small one. */
const ROOM_EACH = 16000;
/** Kinds that are not here come after these. */
const RANKS = ["station", "combiner", "separator", "source", "sink", "buffer", "vehicle", "belt", "inlet", "outlet", "gate", "resource"];
const UNLABELLED = ["node", "path"];
/** A resource with more units than this has one label for all, over the first. */
const MOST_LABELLED_UNITS = 6;
/**
 * Metres to leave clear for the loads on a kind that is flat itself.
 * @type {Record<string, number | undefined>}
 */
const HEADROOM = { buffer: 0.7, vehicle: 0.9, belt: 0.3 };

export class Labels {
  /**
   * @param {HTMLElement} layer
   * @param {Stage} stage
   * @param {(actor: Actor) => void} choose
   */
  constructor(layer, stage, choose) {
    const rank = (/** @type {Actor} */ { facts }) => [...RANKS, facts.kind].indexOf(facts.kind);
    const named = stage.things.filter(({ facts, parent, isMarking }) =>
      facts.kind ? !UNLABELLED.includes(facts.kind) : !parent && !facts.fov && !isMarking,
    );
    this.layer = layer;
    this.stage = stage;
    this.actors = named.sort((one, other) => rank(one) - rank(other));
    // A server is reached by a click or by the keys. Its station has the label.
    const names = new Set(named.map(({ facts }) => facts.name));
    const textOf = (/** @type {Actor} */ { facts }) => {
      const [, resource, number] = facts.name.match(/^(.*) (\d+)$/) ?? [];
      if (facts.kind !== "resource" || !names.has(`${resource} ${MOST_LABELLED_UNITS + 1}`)) return facts.name;
      return number === "1" ? resource : undefined;
    };
    const labelled = this.actors.filter((actor) => actor.facts.kind !== "server" && textOf(actor) !== undefined);
    this.labels = labelled.slice(0, MOST_LABELS).map((actor) => {
      const count = make("b");
      const button = make("button", textOf(actor) ?? "", count);
      Object.assign(button, { type: "button", className: "replay-label", tabIndex: -1, onclick: () => choose(actor) });
      layer.append(button);
      return { actor, button, count, anchor: this.anchor(actor), width: 0 };
    });
  }

  /**
   * In the actor's own frame: over its middle, or for a belt, which may bend, over its point nearest to that.
   * @param {Actor} actor
   */
  anchor(actor) {
    const bounds = this.stage.boundsOf(actor);
    const inward = inverse(actor.matrix);
    const [x, y] = middle(bounds);
    const over = transform(inward, [x, y, bounds.max[2]]);
    const shape = actor.facts.kind === "belt" ? this.stage.shapes[actor.facts.shape ?? -1] : undefined;
    const far = (/** @type {Vector} */ point) => length(subtract(point, over));
    const onEdges = shape?.indices.map((corner, place, all) => {
      const from = shape.points[corner];
      const edge = subtract(shape.points[all[place % 3 === 2 ? place - 2 : place + 1]], from);
      return add(from, edge, clamp(dot(subtract(over, from), edge) / dot(edge, edge) || 0, 0, 1));
    });
    const point = onEdges?.reduce((best, point) => (far(point) < far(best) ? point : best)) ?? over;
    return add(point, [0, 0, HEADROOM[actor.facts.kind ?? ""] ?? 0]);
  }

  /**
   * @param {View} view
   * @param {Actor | undefined} chosen
   */
  place(view, chosen) {
    if (this.layer.hidden) return;
    const { clientWidth, clientHeight } = this.layer;
    for (const label of this.labels) label.width ||= label.button.offsetWidth;
    /** @type {{x: number, y: number, half: number}[]} */
    const taken = [];
    const first = this.labels.filter(({ actor }) => actor === chosen);
    for (const { actor, button, count, anchor, width } of new Set([...first, ...this.labels])) {
      const point = transform(actor.matrix, anchor);
      const [across, upward] = transform(view.projection, point);
      const half = width / 2 + (actor.content ? 12 : 2);
      const [x, low] = [clamp(((1 + across) * clientWidth) / 2, half, clientWidth - half), ((1 - upward) * clientHeight) / 2];
      const hasRoom = taken.length < (clientWidth * clientHeight) / ROOM_EACH;
      const mayShow = hasRoom && dot(subtract(point, view.eye), view.forward) > 0 && Math.max(Math.abs(across), Math.abs(upward)) < 1;
      const near = mayShow ? taken.filter((one) => Math.abs(one.x - x) < one.half + half) : [];
      const top = LABEL_HEIGHT + 6 + (x + half > clientWidth - TOOLS.width ? TOOLS.height : 0);
      const isFree = (/** @type {number} */ y) => y >= top && near.every((one) => Math.abs(one.y - y) >= LABEL_HEIGHT);
      const y = mayShow ? [low, low - LABEL_HEIGHT / 2, low - LABEL_HEIGHT].find(isFree) : undefined;
      button.style.visibility = y === undefined ? "hidden" : "";
      if (y === undefined) continue;
      taken.push({ x, y, half });
      button.style.translate = `calc(${Math.round(x)}px - 50%) ${Math.round(y) - LABEL_HEIGHT - 6}px`;
      button.classList.toggle("replay-chosen", actor === chosen);
      const content = String(actor.content?.at(this.stage.frame) || "");
      if (count.textContent !== content) count.textContent = content;
    }
  }
}

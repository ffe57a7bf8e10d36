// The names that float over things. Where two would overlap, the one that matters less gives way.

import { make } from "./page.js";
import { dot, inverse, length, middle, subtract, transform } from "./space.js";
/** @import {Vector} from "./space.js" */
/** @import {Actor, Stage} from "./stage.js" */
/** @import {View} from "./view.js" */

const MOST_LABELS = 400;
const LABEL_HEIGHT = 20;
/** Kinds that are not here come after these. */
const RANKS = ["station", "combiner", "separator", "source", "sink", "buffer", "vehicle", "belt", "gate", "resource"];
const UNLABELLED = ["node", "path"];

export class Labels {
  /**
   * @param {HTMLElement} layer
   * @param {Stage} stage
   * @param {(actor: Actor) => void} choose
   */
  constructor(layer, stage, choose) {
    const rank = (/** @type {Actor} */ { facts }) => [...RANKS, facts.kind].indexOf(facts.kind);
    const named = stage.things.filter(({ facts, parent }) => (facts.kind ? !UNLABELLED.includes(facts.kind) : !parent && !facts.fov));
    this.layer = layer;
    this.stage = stage;
    this.actors = named.sort((one, other) => rank(one) - rank(other));
    this.labels = this.actors.slice(0, MOST_LABELS).map((actor) => {
      const count = make("b");
      const button = make("button", actor.facts.name, count);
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
    return shape?.points.reduce((best, point) => (far(point) < far(best) ? point : best)) ?? over;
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
      const [x, y] = [((1 + across) * clientWidth) / 2, ((1 - upward) * clientHeight) / 2];
      const half = width / 2 + (actor.content ? 12 : 2);
      const isInSight = dot(subtract(point, view.eye), view.forward) > 0 && Math.max(Math.abs(across), Math.abs(upward)) < 1;
      const isShown = isInSight && !taken.some((one) => Math.abs(one.x - x) < one.half + half && Math.abs(one.y - y) < LABEL_HEIGHT);
      button.style.visibility = isShown ? "" : "hidden";
      if (!isShown) continue;
      taken.push({ x, y, half });
      button.style.translate = `calc(${Math.round(x)}px - 50%) ${Math.round(y) - LABEL_HEIGHT - 6}px`;
      button.classList.toggle("replay-chosen", actor === chosen);
      const content = String(actor.content?.at(this.stage.frame) || "");
      if (count.textContent !== content) count.textContent = content;
    }
  }
}

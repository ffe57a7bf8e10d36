// The card that shows the figures of what is chosen.

import { find, make, swatch } from "./page.js";
import { column } from "./space.js";
/** @import {Actor, Stage} from "./stage.js" */

/** @type {(rows: [string, Node | string][]) => HTMLElement[]} */
const definitions = (rows) => rows.flatMap(([name, value]) => [make("dt", name), make("dd", value)]);

export class Card {
  /** @type {Actor | undefined} */
  chosen;

  /**
   * @param {Element} root
   * @param {Stage} stage
   */
  constructor(root, stage) {
    this.stage = stage;
    this.card = find(root, "card", HTMLElement);
    this.now = find(root, "now", HTMLElement);
  }

  /** @param {Actor | undefined} actor */
  choose(actor) {
    this.chosen = actor;
    this.card.hidden = !actor;
    const { name = "", kind = "", figures } = actor?.facts ?? {};
    find(this.card, "name", HTMLElement).replaceChildren(name, " ", make("small", kind));
    find(this.card, "figures", HTMLElement).replaceChildren(...definitions(figures?.rows ?? []));
    find(this.card, "span", HTMLElement).textContent = figures?.heading ?? "";
    find(this.card, "whole", HTMLElement).hidden = !figures?.rows.length;
    this.update();
  }

  update() {
    const { chosen, stage } = this;
    if (!chosen) return;
    const states = chosen.parts.map((part) => stage.stateOf(part));
    /** @type {[string, Node | string][]} */
    const rows = stage.film.states
      .filter((state) => states.includes(state))
      .map((state, place) => {
        const count = states.filter((one) => one === state).length;
        const name = states.filter(Boolean).length > 1 ? `${count} ${state.name}` : state.name;
        return [place === 0 ? "state" : "", swatch({ ...state, name })];
      });
    if (chosen.content) rows.push(["loads in it", chosen.content.at(stage.frame).toLocaleString("en")]);
    const place = column(chosen.matrix, 3).map((part) => Number(part.toFixed(2)));
    const isThere = stage.visible.includes(chosen) || stage.things.includes(chosen);
    rows.push(["position", isThere ? `(${place.join(", ")}) m` : "not in sight"]);
    this.now.replaceChildren(...definitions(rows));
  }
}

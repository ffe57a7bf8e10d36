// The replay: it joins the stage, the renderer and the controls, and draws only when something has changed.

import { Card } from "./card.js";
import { Clock } from "./clock.js";
import { steer } from "./gestures.js";
import { Labels } from "./labels.js";
import { find, make, swatch } from "./page.js";
import { Renderer } from "./renderer.js";
import { corners } from "./space.js";
import { Stage } from "./stage.js";
import { Orbit } from "./view.js";
/** @import {Film} from "./film.js" */
/** @import {Actor} from "./stage.js" */

class Player {
  isDue = false;

  /**
   * @param {HTMLElement} root
   * @param {WebGL2RenderingContext} gl
   * @param {Film} film
   */
  constructor(root, gl, film) {
    this.root = root;
    this.canvas = find(root, "canvas", HTMLCanvasElement);
    this.views = find(root, "views", HTMLSelectElement);
    this.stage = new Stage(film);
    this.renderer = new Renderer(gl, this.stage);
    this.orbit = new Orbit(this.stage);
    /** @type {Orbit["preset"][]} */
    this.presets = [...this.stage.cameras, "whole", "plan"];
    this.card = new Card(root, this.stage);
    this.labels = new Labels(find(root, "labels", HTMLElement), this.stage, (actor) => this.choose(actor));
    this.clock = new Clock(root, film, () => this.redraw());
    this.clock.seek(this.stage.opening);
    this.fillIn(film);
    this.listen();
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.renderer = new Renderer(gl, this.stage);
      this.redraw();
    });
    new ResizeObserver(() => this.resize()).observe(this.canvas);
  }

  /** @param {Film} film */
  fillIn(film) {
    const used = new Set(film.things.flatMap((thing) => [...new Set(thing.states?.values)]));
    find(this.root, "legend", HTMLElement).append(...film.states.filter((_, state) => used.has(state)).map(swatch));
    const pieces = film.excerpt?.split("`") ?? [];
    find(this.root, "excerpt", HTMLElement).append(...pieces.map((text, place) => (place % 2 ? make("code", text) : text)));
    this.views.prepend(...this.stage.cameras.map((camera) => new Option(camera.facts.name)));
    this.showLabels(film.things.some((thing) => thing.kind));
  }

  listen() {
    const { root, canvas, orbit } = this;
    const onClick = (/** @type {string} */ name, /** @type {() => unknown} */ action) =>
      find(root, name, HTMLElement).addEventListener("click", action);
    const clicked = (/** @type {number} */ x, /** @type {number} */ y) => {
      const view = orbit.view();
      this.choose(this.stage.pick(view.eye, view.ray(x, y)));
    };
    steer(canvas, orbit, { moved: () => this.redraw(), clicked });
    canvas.addEventListener("dblclick", () => this.approach());
    this.views.addEventListener("change", () => this.takeView(this.views.selectedIndex));
    onClick("names", () => this.showLabels(Boolean(this.labels.layer.hidden)));
    onClick("close", () => this.choose(undefined));
    onClick("full", () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()));
    find(root, "full", HTMLElement).hidden = !document.fullscreenEnabled;

    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      " ": () => this.clock.toggle(),
      ",": () => this.clock.skip(-1),
      ".": () => this.clock.skip(1),
      0: () => this.takeView(0),
      l: () => this.showLabels(Boolean(this.labels.layer.hidden)),
      n: () => this.chooseNext(1),
      p: () => this.chooseNext(-1),
      Enter: () => this.approach(),
      Escape: () => this.choose(undefined),
    };
    canvas.addEventListener("keydown", (event) => {
      const action = keys[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }

  /** @param {boolean} areShown */
  showLabels(areShown) {
    this.labels.layer.hidden = !areShown;
    find(this.root, "names", HTMLElement).ariaPressed = String(areShown);
    this.redraw();
  }

  /** @param {Actor | undefined} actor */
  choose(actor) {
    this.card.choose(actor);
    this.canvas.focus({ preventScroll: true });
    this.redraw();
  }

  /** @param {number} way */
  chooseNext(way) {
    const { actors } = this.labels;
    const place = actors.findIndex((actor) => actor === this.card.chosen);
    this.choose(actors.at((place < 0 ? Math.min(way, 0) : place + way) % actors.length));
  }

  /** Moves up to what is chosen. */
  approach() {
    if (!this.card.chosen) return;
    this.orbit.release();
    this.orbit.fit(corners(this.stage.boundsOf(this.card.chosen)));
    this.orbit.zoom(0.5);
    this.redraw();
  }

  /** @param {number} place */
  takeView(place) {
    this.orbit.preset = this.presets[place];
    this.orbit.frame();
    this.redraw();
  }

  resize() {
    const { canvas, orbit } = this;
    if (canvas.clientWidth === 0 || canvas.clientHeight === 0) return;
    const density = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * density));
    orbit.aspect = canvas.clientWidth / canvas.clientHeight;
    orbit.frame();
    this.draw();
    this.root.dataset.ready = "";
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame((now) => {
      this.clock.tick(now);
      this.isDue = false;
      if (this.root.dataset.ready !== undefined) this.draw();
      if (this.clock.isPlaying) this.redraw();
    });
  }

  draw() {
    this.stage.pose(this.clock.frame);
    const view = this.orbit.view();
    this.renderer.draw(view, this.card.chosen);
    this.labels.place(view, this.card.chosen);
    this.card.update();
    const shown = this.orbit.preset ? this.presets.indexOf(this.orbit.preset) : this.presets.length;
    if (this.views.selectedIndex !== shown) this.views.selectedIndex = shown;
  }
}

for (const root of document.querySelectorAll(".replay:not([data-started])")) {
  if (!(root instanceof HTMLElement)) continue;
  const gl = find(root, "canvas", HTMLCanvasElement).getContext("webgl2", { preserveDrawingBuffer: true });
  root.dataset.started = "";
  if (!gl) continue;
  find(root, "plain", HTMLElement).hidden = true;
  find(root, "player", HTMLElement).hidden = false;
  new Player(root, gl, JSON.parse(find(root, "film", HTMLScriptElement).text));
}

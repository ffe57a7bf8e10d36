// Play, pause, speed and the time slider.

import { find } from "./page.js";
import { clamp } from "./space.js";
/** @import {Film} from "./film.js" */

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800, 7200, 86400];
/** At first a film plays at the lowest speed at which it lasts no longer than this, in seconds. */
const PATIENCE = 900;
/** But it plays no faster than shows this many changes of state or content in a second, so that the eye can follow. */
const MOST_CHANGES = 3;

/** @type {(seconds: number, decimals: number) => string} */
function clockText(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const [days, hours, minutes] = [rounded / 86400, (rounded / 3600) % 24, (rounded / 60) % 60].map(Math.floor);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals > 0 ? 3 + decimals : 2, "0");
  const time = hours + days > 0 ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
  return days > 0 ? `${days} d ${time}` : time;
}

export class Clock {
  frame = 0;
  isPlaying = false;
  /**
   * When the last picture was drawn while playing, in milliseconds.
   * @type {number | undefined}
   */
  ticked;

  /**
   * @param {Element} root
   * @param {Film} film
   * @param {() => void} changed
   */
  constructor(root, film, changed) {
    this.film = film;
    this.changed = changed;
    this.last = film.frames - 1;
    this.button = find(root, "play", HTMLButtonElement);
    this.slider = find(root, "time", HTMLInputElement);
    this.speed = find(root, "speed", HTMLSelectElement);
    this.reading = find(root, "clock", HTMLElement);
    const seconds = this.last / film.fps;
    this.decimals = seconds < 60 ? 2 : 0;
    const speeds = SPEEDS.filter((speed) => speed <= 2 || speed <= seconds / 4);
    this.speed.append(...speeds.map((speed) => new Option(`${speed}×`, String(speed))));
    const changes = film.things.flatMap(({ states, content }) => [states, content].map((steps) => (steps?.frames.length ?? 1) - 1));
    const fastest = (MOST_CHANGES * seconds) / changes.reduce((sum, count) => sum + count, 0);
    const calm = speeds.filter((speed) => speed === 1 || (speed > 1 && speed <= fastest));
    this.speed.value = String(calm.find((speed) => seconds / speed <= PATIENCE) ?? calm.at(-1));
    this.slider.max = String(this.last);
    for (const control of [this.button, this.slider, this.speed, this.reading]) control.hidden = this.last === 0;
    this.button.addEventListener("click", () => this.toggle());
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    this.slider.addEventListener("keydown", (event) => {
      const way = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
      if (way === 0) return;
      event.preventDefault();
      this.skip(way);
    });
  }

  toggle() {
    this.isPlaying = !this.isPlaying && this.last > 0;
    this.ticked = undefined;
    this.button.ariaLabel = this.isPlaying ? "Pause" : "Play";
    this.seek(this.isPlaying && this.frame === this.last ? 0 : this.frame);
  }

  /** @param {number} frame */
  seek(frame) {
    const { start, fps } = this.film;
    this.frame = clamp(frame, 0, this.last);
    this.slider.value = String(this.frame);
    this.slider.style.setProperty("--played", `${(100 * this.frame) / this.last}%`);
    this.slider.ariaValueText = clockText(start + this.frame / fps, this.decimals);
    this.reading.textContent = `${this.slider.ariaValueText} / ${clockText(start + this.last / fps, this.decimals)}`;
    this.changed();
  }

  /**
   * By a two-hundredth of the film, and at least a frame.
   * @param {number} way
   */
  skip(way) {
    this.seek(Math.round(this.frame) + way * Math.ceil(this.last / 200));
  }

  /** @param {number} now In milliseconds. */
  tick(now) {
    if (!this.isPlaying) return;
    // A page that was out of sight goes on where it was.
    const seconds = Math.min((now - (this.ticked ?? now)) / 1000, 1);
    this.ticked = now;
    this.seek(this.frame + seconds * Number(this.speed.value) * this.film.fps);
    if (this.frame === this.last) this.toggle();
  }
}

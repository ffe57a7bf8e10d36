// The mouse, fingers and keys that move the view.

/** @import {Orbit} from "./view.js" */

/** A press that moves fewer pixels than this is a click. */
const CLICK_REACH = 6;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [0.08, 0], ArrowRight: [-0.08, 0], ArrowUp: [0, -0.08], ArrowDown: [0, 0.08] };
/** @type {Record<string, number | undefined>} */
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Orbit} orbit
 * @param {{moved: () => void, clicked: (x: number, y: number) => void}} tell
 */
export function steer(canvas, orbit, tell) {
  /** @type {Map<number, [number, number]>} */
  const pointers = new Map();
  let travelled = 0;

  /** @type {(event: MouseEvent) => [number, number]} */
  const inPicture = (event) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [(2 * (event.clientX - left)) / width - 1, 1 - (2 * (event.clientY - top)) / height];
  };
  /** @type {(one: number[], other: number[]) => number} */
  const pixels = (one, other) => (Math.hypot((one[0] - other[0]) * orbit.aspect, one[1] - other[1]) * canvas.clientHeight) / 2;

  canvas.addEventListener("pointerdown", (event) => {
    travelled = pointers.size > 0 ? Infinity : 0;
    pointers.set(event.pointerId, inPicture(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), inPicture(event)];
    if (!before) return;
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    const [x, y] = [now[0] - before[0], now[1] - before[1]];
    pointers.set(event.pointerId, now);
    travelled += pixels(before, now);
    if (travelled < CLICK_REACH) return;
    if (other) {
      orbit.pan(x / 2, y / 2);
      const factor = (pixels(now, other) + 1) / (pixels(before, other) + 1);
      orbit.zoom(factor, (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    } else if (event.shiftKey || event.buttons > 1) orbit.pan(x, y);
    else orbit.turn(x, y);
    tell.moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < CLICK_REACH) tell.clicked(...inPicture(event));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  /** @param {WheelEvent} event */
  const wheel = (event) => {
    // Until the replay has been touched, the wheel scrolls the page past it.
    if (!event.ctrlKey && !canvas.closest(".replay")?.matches(":focus-within")) return;
    event.preventDefault();
    const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3);
    orbit.zoom(1.2 ** -notches, ...inPicture(event));
    tell.moved();
  };
  canvas.parentElement?.addEventListener("wheel", (event) => isOverCard(event) || wheel(event), { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const [arrow, factor] = [ARROWS[event.key], ZOOMS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || factor)) return;
    if (arrow) orbit[event.shiftKey ? "pan" : "turn"](...arrow);
    if (factor) orbit.zoom(factor);
    event.preventDefault();
    tell.moved();
  });
}

/** @param {Event} event */
function isOverCard({ target }) {
  return target instanceof Element && target.closest(".replay-card") !== null;
}

// The replay's own elements in the page. Text from a model only ever becomes a text node.

/** @import {Vector} from "./space.js" */

/**
 * @template {Element} T
 * @param {Element} root
 * @param {string} name Its class, after `replay-`.
 * @param {new () => T} type
 * @returns {T}
 */
export function find(root, name, type) {
  const found = root.querySelector(`.replay-${name}`);
  if (found instanceof type) return found;
  throw new Error(`the replay has no ${name}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {(Node | string)[]} children
 */
export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** @param {{name: string, color: Vector}} state */
export function swatch({ name, color }) {
  const dot = make("i");
  dot.style.background = `rgb(${color.join()})`;
  return make("span", dot, name);
}

// Controls with their labels.

import { h } from "./dom.js";

/** @import {Attributes} from "./dom.js" */

/** @param {string} label @param {Attributes} attributes */
export function field(label, attributes, tag = "input") {
  return h("label.field", { key: label }, label, h(tag, attributes));
}

/** @param {string} label @param {Attributes} attributes */
export function checkbox(label, attributes) {
  return h("label.tick", { key: label }, h("input", { type: "checkbox", ...attributes }), label);
}

/**
 * @param {string} label
 * @param {string[][]} choices Each is a value and its name.
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function select(label, choices, value, choose, selector = "label.field") {
  const options = choices.map(([each, name]) => h("option", { key: each, value: each }, name));
  const onchange = (/** @type {any} */ event) => choose(event.target.value);
  const menu = h("select", { value, "aria-label": label, onchange }, options);
  return h(selector, { key: label }, label, menu);
}

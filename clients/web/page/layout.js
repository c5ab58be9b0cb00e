// The shapes that many screens have: a titled card, a row of buttons, a row that links, a table.

import { h } from "./dom.js";

/** @import {Child} from "./dom.js" */

/** @param {string} title @param {Child[]} content @param {string} [classes] */
export function card(title, content, classes) {
  const attributes = { key: title, "aria-label": title, class: classes };
  return h("section.card", attributes, h("h2", title), content);
}

/** @param {...Child} buttons */
export function buttonRow(...buttons) {
  return h("div.buttons", buttons);
}

/**
 * @param {string | number} key @param {string} href @param {string} verb @param {Child} words
 * @param {Child} [below] What belongs to the row, and not to its link.
 */
export function linkRow(key, href, verb, words, below) {
  return h("li", { key }, h("a", { href }, h("span", words), h("span.verb", verb)), below);
}

/** @param {string} selector @param {Child | undefined} headings @param {Child} rows */
export function table(selector, headings, rows) {
  return h(selector, headings && h("thead", h("tr", headings)), h("tbody", rows));
}

/** @param {string[]} names @param {string} [classes] */
export function columnHeadings(names, classes) {
  return names.map((name) => h("th", { scope: "col", class: classes }, name));
}

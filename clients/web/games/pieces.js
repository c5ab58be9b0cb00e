// Art that both games use. Each side has a colour and an emblem, so neither is needed alone.

import { h } from "../page/dom.js";

/** @import {Attributes, Child} from "../page/dom.js" */

/** @typedef {number | string} Side Its number, or the name of its colour. */

const SIDES = [
  { name: "blue circle", fill: "#1f6fe0", ink: "#fff", d: "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0" },
  { name: "red triangle", fill: "#d63c2a", ink: "#fff", d: "M0-8 8 6H-8z" },
  { name: "yellow square", fill: "#f4b826", ink: "#3d2b00", d: "M-6-6H6V6H-6z" },
  { name: "purple diamond", fill: "#7d3fb8", ink: "#fff", d: "M0-8.5 7.5 0 0 8.5-7.5 0z" },
  { name: "green cross", fill: "#2c7a4b", ink: "#fff", d: "M-3-8H3V-3H8V3H3V8H-3V3H-8V-3H-3z" },
  { name: "orange bar", fill: "#f08a24", ink: "#3d2b00", d: "M-8-3H8V3H-8z" },
];
/** An added game may give a seat any of a picture's colours, by name. */
const OTHER_SIDES = [
  {
    name: "black star",
    fill: "#1d232b",
    ink: "#fff",
    d: "M0-9 2.5-2.5 9 0 2.5 2.5 0 9-2.5 2.5-9 0-2.5-2.5z",
  },
  { name: "white hexagon", fill: "#fffdf9", ink: "#66707e", d: "M-7 0-3.5-6H3.5L7 0 3.5 6H-3.5z" },
  { name: "grey pillar", fill: "#66707e", ink: "#fff", d: "M-3-8H3V8H-3z" },
  { name: "light wedge", fill: "#f0d9b5", ink: "#3d2b00", d: "M0 8 8-6H-8z" },
  { name: "dark arrow", fill: "#b58863", ink: "#3d2b00", d: "M8 0-6 8V-8z" },
];
const FIGURE = "M-18-3C-18-15-12-26-7-32A11.5 11.5 0 1 1 7-32C12-26 18-15 18-3Q0 6-18-3z";

/** @param {string} d @param {string} fill @param {Attributes} [more] */
export function shape(d, fill, more) {
  return h("path", { d, fill, ...more });
}

/** @param {string} d @param {string} stroke @param {number} width @param {Attributes} [more] */
export function line(d, stroke, width, more) {
  return shape(d, "none", { stroke, "stroke-width": width, ...more });
}

/** @param {number} x @param {number} y @param {number} scale @param {...Child} children */
export function at(x, y, scale, ...children) {
  return h("g", { transform: `translate(${x} ${y}) scale(${scale})` }, children);
}

/** @param {string} viewBox @param {...Child} children Decoration: its meaning is given in words. */
export function picture(viewBox, ...children) {
  return h("svg", { viewBox, "aria-hidden": true }, children);
}

/** @param {string} selector @param {string} viewBox @param {string} label @param {...Child} art */
export function labelledPicture(selector, viewBox, label, ...art) {
  return h(selector, { viewBox, role: "img", "aria-label": label }, art);
}

/** @param {number} inset From the edges of a square of 100 units. @param {Attributes} more */
export function insetSquare(inset, more) {
  return h("rect", {
    x: inset,
    y: inset,
    width: 100 - 2 * inset,
    height: 100 - 2 * inset,
    ...more,
  });
}

/** @param {number} side A worker or explorer, standing on the origin. */
export function figure(side) {
  const { fill, ink, d } = SIDES[side];
  return [
    h("ellipse", { cx: 2, cy: 0, rx: 22, ry: 7, fill: "#0003" }),
    line(FIGURE, "#14243a", 7, { opacity: 0.55 }),
    shape(FIGURE, fill, { stroke: "#fff", "stroke-width": 5, "paint-order": "stroke" }),
    shape("M7-32C12-26 18-15 18-3Q13 0 9 0C12-10 9-22 3-30z", "#0002"),
    h("circle", { cx: -4, cy: -45, r: 3.5, fill: "#fff6" }),
    at(0, -14, 1, shape(d, ink)),
  ];
}

/** @param {Side} side */
function lookOf(side) {
  if (typeof side === "number") return SIDES[side % SIDES.length];
  return [...SIDES, ...OTHER_SIDES].find(({ name }) => name.startsWith(`${side} `)) ?? SIDES[0];
}

/** @param {Side} side The colour of a line, which must show on a light page and on a dark one. */
export function sideColour(side) {
  return { black: "#66707e", white: "#b58863" }[side] ?? lookOf(side).fill;
}

/** @param {Side} side */
export function emblem(side) {
  const { name, fill, ink, d } = lookOf(side);
  const disc = h("circle", { r: 13.5, fill, stroke: "#8a94a3" });
  return labelledPicture("svg.emblem", "-14 -14 28 28", name, disc, shape(d, ink));
}

/** The mark of an action that scores or wins, around the origin. */
export const STAR = shape("M0-20 6-7 20-6 9 4 12 18 0 11-12 18-9 4-20-6-6-7z", "#ffd23e", {
  stroke: "#5c3d00",
  "stroke-width": 2.5,
});

/** The mark of a square to step to, around the origin. */
export const STEP = [
  h("circle", { r: 13, fill: "#14243a", opacity: 0.75 }),
  h("circle", { r: 8.5, fill: "#ffd23e", stroke: "#fff", "stroke-width": 3 }),
];

/** @param {string} kind "offered", "chosen", "last" or "better", around a 100-unit square. */
export function outline(kind) {
  const box = insetSquare(3, { rx: 9 });
  return h("g.outline", { class: kind }, box, box);
}

/** @param {number[]} from @param {number[]} to The step of a better action, between two points. */
export function betterArrow([x, y], [toX, toY]) {
  const [length, angle] = [Math.hypot(toX - x, toY - y), Math.atan2(toY - y, toX - x)];
  const d = `M24-5H${length - 22}V-14L${length} 0 ${length - 22} 14V5H24z`;
  return shape(d, "#5df2a0", {
    class: "better",
    stroke: "#14243a",
    "stroke-width": 2,
    transform: `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`,
  });
}

/**
 * One illustrated point of a game's guide.
 * @param {Child} art
 * @param {string} title
 * @param {string} text
 */
export function guideStep(art, title, text) {
  return h("li", h("div.figure", art), h("div", h("h3", title), h("p", text)));
}

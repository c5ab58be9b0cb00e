// Santorini's pieces, each within a square of 100 units, seen from above and a little to the south.

import { h } from "../../page/dom.js";
import { at, figure, insetSquare, line, shape } from "../pieces.js";

/** White, blue and grey, as in the box. A storey's roof spans `top` to `eave`; its wall lies below. */
const STOREYS = [
  { inset: 8, top: 12, eave: 73, foot: 92, roof: "#fffdf8", wall: "#e2d9c6", edge: "#a89d86" },
  { inset: 17, top: 9, eave: 52, foot: 69, roof: "#c4e2fa", wall: "#84b6e2", edge: "#4f84b5" },
  { inset: 26, top: 6, eave: 32, foot: 48, roof: "#aab1bb", wall: "#727b89", edge: "#4b535f" },
];

/** How far down its square a piece stands, by level. */
export const FLOOR = [74, 60, 43, 26];

/** @param {number} level 1 to 3 */
function storey(level) {
  const { inset, top, eave, foot, roof, wall, edge } = STOREYS[level - 1];
  const box = { x: inset, y: top, width: 100 - 2 * inset, height: foot - top, rx: 5 };
  const arch = (/** @type {number} */ x) => `M${x - 3.5} ${foot - 3}v-7a3.5 3.5 0 0 1 7 0v7z`;
  const windows = [[50], [41, 59], [37, 50, 63]][level - 1];
  return [
    h("rect", { ...box, x: inset + 3, y: top + 3, fill: "#0002" }),
    h("rect", { ...box, fill: wall, stroke: edge, "stroke-width": 1.2 }),
    h("rect", { ...box, height: eave - top, fill: roof, stroke: edge, "stroke-width": 1.2 }),
    shape(windows.map(arch).join(""), level === 3 ? "#f3f5f8" : "#21508f"),
  ];
}

/** A dome, standing on the origin. */
const DOME = [
  h("ellipse", { cx: 2, cy: 0, rx: 29, ry: 9, fill: "#0003" }),
  shape("M-27-8v5a27 9 0 0 0 54 0v-5z", "#fff", { stroke: "#8d97a5" }),
  shape("M-26-8a26 28 0 0 1 52 0a26 8 0 0 1-52 0", "#123f94"),
  shape("M-26-8a26 28 0 0 1 35-26C17-24 18-12 13-1Q-16 2-26-8", "#1d57bd"),
  line("M-18-15q2-11 11-15", "#9cc4ff", 3),
  h("circle", { cy: -37, r: 3.2, fill: "#ffd23e", stroke: "#7a5800" }),
];

/** @param {number} level @param {boolean} domed */
function build(level, domed) {
  return h(
    "g",
    [1, 2, 3].slice(0, level).map((each) => h("g.rises", { key: each }, storey(each))),
    domed &&
      h("g.rises", at(50, FLOOR[level] + [-2, 0, 3, 5][level], [1.25, 1.15, 1, 0.85][level], DOME)),
    level > 0 && !domed && h("text.level", { x: 19, y: 88.5 }, level),
  );
}

const BUILDINGS = [0, 1, 2, 3].map((level) => [build(level, false), build(level, true)]);

/** @param {number} level */
export function building(level, domed = false) {
  return BUILDINGS[level][Number(domed)];
}

/** @param {number} square */
export function lawn(square) {
  const [x, y] = [18 + ((square * 37) % 60), 24 + ((square * 53) % 60)];
  return [
    insetSquare(1.5, { rx: 8, fill: square % 2 ? "#93bd6c" : "#9fc677" }),
    line(`M${x} ${y}l-3-6m6 6v-8m3 8 3-6`, "#74a052", 1.6),
  ];
}

/** @param {boolean} dome The mark of a square to build on, around the origin. */
export function buildMark(dome) {
  return [
    h("circle", { r: 15, fill: "#ffd23e", stroke: "#14243a", "stroke-width": 2 }),
    dome ? shape("M-9 5a9 11 0 0 1 18 0z", "#14243a") : line("M-7 0H7M0-7V7", "#14243a", 4),
  ];
}

/**
 * A row of squares, for the guide.
 * @param {{level: number, domed?: boolean, side?: number, mark?: import("../../page/dom.js").Child}[]} squares
 */
export function squareRow(squares) {
  return squares.map(({ level, domed, side, mark }, index) =>
    at(
      index * 100,
      0,
      1,
      lawn(index),
      building(level, domed),
      side !== undefined && at(50, FLOOR[level], 1, figure(side)),
      mark && at(50, FLOOR[level] - 16, 1, mark),
    ),
  );
}

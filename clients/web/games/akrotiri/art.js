// Akrotiri's tiles and cards. Each terrain has a sign and each temple a letter, beside their colours.

import { h } from "../../page/dom.js";
import { at, line, picture, shape } from "../pieces.js";
import { enumName, points } from "./words.js";

/** @import {Goal, Tile} from "../../api/protocol.js" */
/** @import {Child, VNode} from "../../page/dom.js" */

/** @type {Record<string, {ground: string, sign: Child}>} Signs are some 24 units wide. */
export const TERRAINS = {
  forest: {
    ground: "#5c9e5a",
    sign: [
      line("M0 6v6", "#4a3018", 3),
      shape("M0-13 7-3H4L10 7H-10L-4-3H-7z", "#1c5632"),
      shape("M0-13V7H-10L-4-3H-7z", "#2a7042"),
    ],
  },
  mountain: {
    ground: "#b3a9a6",
    sign: [
      shape("M-13 9-1-11 13 9z", "#776c6c"),
      shape("M-1-11 13 9H3z", "#584e51"),
      shape("M-1-11 4.5-3 1-4-2-1-3-4-6-2.5z", "#fff"),
    ],
  },
  farm: {
    ground: "#f0d27c",
    sign: [
      line("M-5 12V-7M5 12V-10", "#96640f", 1.6),
      line(
        "M-9-6l4 4 4-4M-9-1l4 4 4-4M-9 4l4 4 4-4M1-9l4 4 4-4M1-4l4 4 4-4M1 1l4 4 4-4",
        "#ad7514",
        2,
      ),
    ],
  },
  wetland: {
    ground: "#8ad3cd",
    sign: [
      line("M-11 6q3-3 5.5 0t5.5 0 5.5 0 5.5 0M-7 11q3-3 5 0t5 0 5 0", "#1d7488", 1.8),
      line("M-3 3V-8M4 3V-5M-4 3q-1-5-5-7", "#22664f", 1.5),
      line("M-3-11v5M4-8v4", "#63401f", 3.4),
    ],
  },
};

/** @type {Record<string, [string, string]>} Each colour and the ink that reads on it. */
const TEMPLES = {
  red: ["#c9301f", "#fff"],
  blue: ["#1c58c4", "#fff"],
  green: ["#12763a", "#fff"],
  yellow: ["#ffcf24", "#3d2b00"],
};

/** @type {Record<string, Child>} */
const RESOURCES = {
  fish: [
    shape("M-15 0Q-4-14 8-2L15-8V8L8 2Q-4 14-15 0", "#2478c8", {
      stroke: "#10467d",
      "stroke-width": 1.2,
    }),
    h("circle", { cx: -8, cy: -1.5, r: 1.7, fill: "#fff" }),
    line("M-3-4q2 4 0 8", "#a9d5ff", 1.3),
  ],
  gold: [
    h("circle", { r: 12.5, fill: "#f7bd25", stroke: "#8f5f00", "stroke-width": 1.5 }),
    line("M0 0a2 2 0 0 1 3 2 4 4 0 0 1-8-1 6 6 0 0 1 12-3", "#8f5f00", 1.8),
  ],
};

/** @param {string} colour A temple some 44 units wide, around the origin. */
function temple(colour) {
  const [fill, ink] = TEMPLES[colour];
  return [
    shape("M0-23 22-9V-5H18V15H22V20H-22V15H-18V-5H-22V-9z", fill, {
      stroke: "#fffaf0",
      "stroke-width": 5,
      "paint-order": "stroke",
    }),
    line("M-17-7H17M-13-3V13M13-3V13M-18 16H18", ink, 1.8, { opacity: 0.75 }),
    h("text.letter", { y: 11.5, fill: ink }, colour[0].toUpperCase()),
  ];
}

const CORNERS = [
  [0, 0],
  [100, 0],
  [100, 100],
  [0, 100],
];

/** @param {string} terrain @param {number} corner The one that this half owns, clockwise from north-west. */
function half(terrain, corner) {
  const { ground, sign } = TERRAINS[terrain];
  const [x, y] = CORNERS[corner];
  /** @param {number} dx @param {number} dy @param {number} scale */
  const inward = (dx, dy, scale) => at(Math.abs(x - dx), Math.abs(y - dy), scale, sign);
  return [
    shape(`M${CORNERS[(corner + 3) % 4]} ${CORNERS[corner]} ${CORNERS[(corner + 1) % 4]}z`, ground),
    inward(18, 18, 1),
    inward(56, 14, 0.8),
    inward(14, 56, 0.8),
  ];
}

/** @param {Tile} tile */
function centre({ first, second, temple: colour, resource, terrain }) {
  if (colour) return temple(enumName(colour));
  const disc = { r: 19, stroke: "#fffaf0", "stroke-width": 2.5 };
  if (resource) return [h("circle", { ...disc, fill: "#fffaf0" }), RESOURCES[enumName(resource)]];
  const { ground, sign } = TERRAINS[enumName(terrain ?? "")];
  return [first !== second && h("circle", { ...disc, fill: ground }), at(0, 0, 1.1, sign)];
}

/** @type {Map<string, VNode>} */
const tiles = new Map();

/** @param {Tile} tile @param {number} [rotation] A tile 100 units wide. Its signs stay upright. */
export function tileArt(tile, rotation = 0) {
  const key = JSON.stringify([tile, rotation]);
  const turns = rotation / 90;
  const art =
    tiles.get(key) ??
    h(
      "g",
      shape("M0 0H100V100H0z", TERRAINS[enumName(tile.first)].ground),
      half(enumName(tile.first), turns),
      half(enumName(tile.second), (turns + 2) % 4),
      line("M.5.5H99.5V99.5H.5z", "#2c2416", 1, { opacity: 0.4 }),
      at(50, 50, 1, centre(tile)),
    );
  tiles.set(key, art);
  return art;
}

/** @param {Goal} goal Its pattern, in a box of 100 by 68 units. */
function pattern(goal) {
  const { ground, sign } = TERRAINS[enumName(goal.terrain)];
  const plots =
    enumName(goal.shape) === "line"
      ? [
          [50, 34],
          [19, 34],
          [81, 34],
        ]
      : [
          [34.5, 49.5],
          [34.5, 18.5],
          [65.5, 49.5],
        ];
  const plot = { x: -15, y: -15, width: 30, height: 30, rx: 3, fill: ground, stroke: "#0005" };
  return plots.map(([x, y], index) =>
    at(
      x,
      y,
      1,
      h("rect", plot),
      index ? at(0, 0, 0.9, sign) : at(0, 1, 0.58, temple(enumName(goal.colour))),
    ),
  );
}

/** @param {Goal} goal A card of 100 by 132 units. */
export function cardArt(goal) {
  const [fill, ink] = TEMPLES[enumName(goal.colour)];
  return [
    h("rect", { width: 100, height: 132, rx: 9, fill: "#fffaf0" }),
    shape("M0 28V9a9 9 0 0 1 9-9H91a9 9 0 0 1 9 9V28z", fill),
    h("text.colour", { x: 8, y: 20, fill: ink }, enumName(goal.colour)),
    h("circle", { cx: 85, cy: 14, r: 11, fill: "#fffaf0" }),
    h("text.points", { x: 85, y: 20 }, points(goal)),
    at(0, 31, 1, pattern(goal)),
    h("text.caption", { x: 50, y: 113 }, enumName(goal.terrain)),
    h("text.caption", { x: 50, y: 127 }, enumName(goal.shape)),
  ];
}

/** @param {string} label The back of a card. */
export function cardBack(label) {
  return [
    h("rect", { width: 100, height: 132, rx: 9, fill: "#a84e2c" }),
    h("rect", { x: 7, y: 7, width: 86, height: 118, rx: 5, fill: "none", stroke: "#f3d9ae" }),
    line("M50 54a4 4 0 0 1 7 3 9 9 0 0 1-18-1 14 14 0 0 1 28-2 20 20 0 0 1-39 6", "#f3d9ae", 3.5),
    h("text.back", { x: 50, y: 108 }, label),
  ];
}

/** @param {string} resource */
export function resourceIcon(resource) {
  return picture("-16 -16 32 32", RESOURCES[resource]);
}

/** @param {number} heading Degrees from north. An arrow on the edge by which a tile is entered. */
export function entryArrow(heading) {
  return h(
    "g",
    { transform: `rotate(${heading} 50 50)` },
    h("circle", { cx: 50, cy: 91, r: 12, fill: "#14243a", stroke: "#ffd23e", "stroke-width": 2 }),
    line("M44 91l6-6 6 6M50 85v12", "#fff", 2.8),
  );
}

// A picture's cells in SVG. Each is 100 units wide.

import { h } from "../../page/dom.js";
import { insetSquare } from "../pieces.js";

/** @import {PictureCaption, PictureCell} from "../../api/protocol.js" */

const [DARK_INK, LIGHT_INK] = ["#14243a", "#fff"];

/** For each of the protocol's colours, its shade and that of text on it. */
const SHADES = new Map([
  ["blue", ["#1f6fe0", LIGHT_INK]],
  ["red", ["#d63c2a", LIGHT_INK]],
  ["purple", ["#7d3fb8", LIGHT_INK]],
  ["orange", ["#f08a24", DARK_INK]],
  ["green", ["#2c7a4b", LIGHT_INK]],
  ["yellow", ["#f4b826", DARK_INK]],
  ["black", ["#1d232b", LIGHT_INK]],
  ["white", ["#fffdf9", DARK_INK]],
  ["light", ["#f0d9b5", DARK_INK]],
  ["dark", ["#b58863", DARK_INK]],
  ["grey", ["#66707e", LIGHT_INK]],
]);
const BARE = ["#f6f1e7", DARK_INK];

/** @param {string} [colour] In small letters: "blue". */
export function colourName(colour = "") {
  return colour.replace("PICTURE_COLOUR_", "").toLowerCase();
}

/** @param {string} [colour] */
export function shade(colour) {
  return SHADES.get(colourName(colour)) ?? BARE;
}

/** @param {{x?: number, y?: number}} cell */
export function place({ x = 0, y = 0 }) {
  return `translate(${x * 100} ${y * 100})`;
}

/** @param {PictureCell} cell @param {string} [board] The whole board's ground, if it has one. */
export function cellArt(cell, board) {
  const { name, label, piece, ground } = cell;
  const [fill, ink] = shade(piece || ground || board);
  const size = [0, 62, 42, 32][[...(label ?? "")].length];
  return h(
    "g",
    { key: name, transform: place(cell) },
    (ground || !board) && insetSquare(1, { rx: 6, fill: shade(ground)[0] }),
    piece && h("circle", { cx: 50, cy: 50, r: 42, fill, stroke: DARK_INK, "stroke-width": 3 }),
    // The board's lines would strike a bare label out.
    label && board && !piece && !ground && h("circle", { cx: 50, cy: 50, r: 32, fill }),
    // The selector asks for the text form of a character that also has an emoji, such as a pawn.
    label && h("text", { x: 50, y: 52, fill: ink, "font-size": size }, `${label}\uFE0E`),
  );
}

/** @param {PictureCaption} caption @param {number} size Of its letters. */
export function captionArt(caption, size) {
  const [fill, ink] = caption.ground ? shade(caption.ground) : [undefined, LIGHT_INK];
  return h(
    "g",
    { transform: place(caption) },
    fill && h("rect", { x: 1, y: 1, width: 98, height: 98, rx: 30, fill }),
    h("text", { x: 50, y: 52, fill: ink, "font-size": size }, caption.text),
  );
}

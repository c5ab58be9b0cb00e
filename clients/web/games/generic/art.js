// A picture's cells in SVG. Each is 100 units wide.

import { h } from "../../page/dom.js";
import { insetSquare } from "../pieces.js";

/** @import {PictureCell} from "../../api/protocol.js" */

const [DARK_INK, LIGHT_INK] = ["#14243a", "#fff"];

/** For each of the protocol's colours, its shade and that of text on it. */
const SHADES = new Map([
  ["BLUE", ["#1f6fe0", LIGHT_INK]],
  ["RED", ["#d63c2a", LIGHT_INK]],
  ["PURPLE", ["#7d3fb8", LIGHT_INK]],
  ["ORANGE", ["#f08a24", DARK_INK]],
  ["GREEN", ["#2c7a4b", LIGHT_INK]],
  ["YELLOW", ["#f4b826", DARK_INK]],
  ["BLACK", ["#1d232b", LIGHT_INK]],
  ["WHITE", ["#fffdf9", DARK_INK]],
  ["LIGHT", ["#f0d9b5", DARK_INK]],
  ["DARK", ["#b58863", DARK_INK]],
  ["GREY", ["#66707e", LIGHT_INK]],
]);
const BARE = ["#f6f1e7", DARK_INK];

/** @param {string} [colour] */
export function colourName(colour = "") {
  return colour.replace("PICTURE_COLOUR_", "");
}

/** @param {string} [colour] */
function shade(colour) {
  return SHADES.get(colourName(colour)) ?? BARE;
}

/** @param {PictureCell} cell */
export function place({ x = 0, y = 0 }) {
  return `translate(${x * 100} ${y * 100})`;
}

/** @param {PictureCell} cell */
export function cellArt(cell) {
  const { name, label, piece, ground } = cell;
  const [fill, ink] = shade(piece || ground);
  const size = [...(label ?? "")].length > 1 ? 34 : 56;
  return h(
    "g",
    { key: name, transform: place(cell) },
    insetSquare(1, { rx: 6, fill: shade(ground)[0] }),
    piece && h("circle", { cx: 50, cy: 50, r: 40, fill, stroke: DARK_INK, "stroke-width": 3 }),
    // The selector asks for the text form of a character that also has an emoji, such as a pawn.
    label && h("text", { x: 50, y: 52, fill: ink, "font-size": size }, `${label}\uFE0E`),
  );
}

// A picture's board: its art, its captions, and over them a target for each cell.

import { h } from "../../page/dom.js";
import { at, outline, STEP } from "../pieces.js";
import { captionArt, cellArt, colourName, place, shade } from "./art.js";

/** @import {Picture, PictureCell} from "../../api/protocol.js" */

/** @typedef {{offered: boolean, mark: string | false, onclick?: () => void}} Use */

/** The fewest cells across and down that a board has room for, so that a small one is not huge. */
const SMALLEST = 5;
/** The room, in cells, for the captions on one side of the board. */
const MARGIN = 0.6;

/** @param {Picture} picture @param {(name: string) => Use} useOf */
export function drawBoard({ cells = [], lines = [], captions = [], ground }, useOf) {
  const byName = new Map(cells.map((cell) => [cell.name, cell]));
  const [across, down] = /** @type {const} */ (["x", "y"]).map((axis) => {
    const size = 1 + Math.max(...cells.map((cell) => cell[axis] ?? 0));
    const places = captions.map((caption) => caption[axis] ?? 0);
    const margin = captions.some((caption) => caption.ground) ? 1 : MARGIN;
    const start = Math.max(-margin, Math.min(0, ...places));
    const end = Math.min(size + margin, Math.max(size - 1, ...places) + 1);
    /** @param {number} [wanted] A caption outside the cells is drawn close to them. */
    const near = (wanted = 0) =>
      Math.min(Math.max(wanted, -(1 + margin) / 2), size - (1 - margin) / 2);
    return { size, start, length: end - start, near };
  });
  const width = Math.max(across.length, down.length, SMALLEST);
  const left = across.start - (width - across.length) / 2;
  const centre = (/** @type {string} */ name) => {
    const { x = 0, y = 0 } = byName.get(name) ?? {};
    return `${x * 100 + 50} ${y * 100 + 50}`;
  };
  const [fill, ink] = shade(ground);
  return h(
    "svg.picture",
    {
      role: "group",
      "aria-label": "Board",
      viewBox: [left, down.start, width, down.length].map((units) => units * 100).join(" "),
    },
    ground && h("rect", { width: across.size * 100, height: down.size * 100, rx: 8, fill }),
    h("path.joins", {
      d: lines.map(({ start, end }) => `M${centre(start)}L${centre(end)}`).join(""),
      stroke: ground ? ink : "#c9d4e2",
      "stroke-width": ground ? 4 : 8,
    }),
    h(
      "g.art",
      { "aria-hidden": true },
      cells.map((cell) => cellArt(cell, ground)),
    ),
    h(
      "g.captions",
      { "aria-hidden": true },
      captions.map((each) =>
        captionArt(
          { ...each, x: across.near(each.x), y: down.near(each.y) },
          Math.min(56, 18 + 2.2 * width),
        ),
      ),
    ),
    h(
      "g.targets",
      cells.map((cell) => target(cell, useOf(cell.name), useOf(cell.standsFor ?? cell.name))),
    ),
  );
}

/** @param {PictureCell} cell @param {Use} own @param {Use} picked Of the cell that it stands for. */
function target(cell, { offered, mark }, { onclick }) {
  const { name, label, piece } = cell;
  const words = [colourName(piece), label].filter(Boolean).join(" ");
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    if (!event.repeat) onclick?.();
  }
  return h(
    "g.cell",
    {
      key: name,
      class: offered && "offered",
      transform: place(cell),
      role: "button",
      "data-cell": name,
      "aria-label": `${name}: ${words || "empty"}`,
      "aria-disabled": !onclick,
      tabindex: offered ? 0 : -1,
      onclick,
      onkeydown,
    },
    h("title", name),
    h("rect.target", { width: 100, height: 100, rx: 6 }),
    mark && outline(mark),
    offered && (words ? outline("offered") : at(50, 50, 1.15, STEP)),
  );
}

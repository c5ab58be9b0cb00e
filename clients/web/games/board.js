// A square board: its art, its coordinates, and a grid of buttons over it for pointers, keys and
// screen readers. Squares are numbered as in the protocol, and each is 100 units of art wide.

import { h } from "../page/dom.js";
import { picture } from "./pieces.js";

/** @import {Child} from "../page/dom.js" */

/** @typedef {{file: number, rank: number, span: number}} Viewport Its south-west corner and width. */
/** @typedef {{words: string, offer?: string, choose?: () => void}} Cell */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Grid {
  /** @param {number} size */
  constructor(size) {
    this.size = size;
  }

  /** @param {number} square */
  name(square) {
    return "abcdefghi"[square % this.size] + (Math.floor(square / this.size) + 1);
  }

  /** @param {number} square Its north-west corner in the art. */
  corner(square) {
    const [file, rank] = [square % this.size, Math.floor(square / this.size)];
    return { x: file * 100, y: (this.size - 1 - rank) * 100 };
  }

  /** @param {number} square */
  centre(square) {
    const { x, y } = this.corner(square);
    return [x + 50, y + 50];
  }

  /** @param {number} square @param {...Child} art */
  on(square, ...art) {
    const { x, y } = this.corner(square);
    return h("g", { key: square, transform: `translate(${x} ${y})` }, art);
  }

  /** @param {Iterable<number>} squares @param {(square: number) => Child} art */
  layer(squares, art) {
    const drawn = [...squares].map((square) => this.on(square, art(square)));
    return h("g", drawn);
  }

  /** @param {Viewport} viewport Its squares in rows, from the north. */
  rows({ file, rank, span } = { file: 0, rank: 0, span: this.size }) {
    const steps = [...Array(span).keys()];
    return steps.map((row) =>
      steps.map((column) => file + column + this.size * (rank + span - 1 - row)),
    );
  }

  /**
   * @param {object} board
   * @param {string} board.game
   * @param {Child} board.art
   * @param {(square: number) => Cell} board.cell
   * @param {Viewport} [board.viewport]
   */
  draw({ game, art, cell, viewport }) {
    const rows = this.rows(viewport);
    const { x, y } = this.corner(rows[0][0]);
    const cells = new Map(rows.flat().map((square) => [square, cell(square)]));
    const offered = rows.flat().filter((square) => cells.get(square)?.offer);
    // Tab stops at the squares on offer, and the arrows reach all the others.
    const stops = new Set(offered.length ? offered : [rows[0][0]]);
    const squareButton = (/** @type {number} */ square) => {
      const { words, offer, choose } = /** @type {Cell} */ (cells.get(square));
      return h(
        "div",
        { key: square, role: "gridcell" },
        h("button", {
          type: "button",
          class: offer && "offered",
          "data-square": this.name(square),
          "aria-label": `${this.name(square)}: ${words}${offer ? `. ${offer}` : ""}`,
          "aria-disabled": !choose,
          title: `${this.name(square)}: ${words}`,
          tabindex: stops.has(square) ? 0 : -1,
          onclick: choose,
        }),
      );
    };
    const labels = (/** @type {number[]} */ squares, /** @type {number} */ part) =>
      squares.map((square) => h("span", this.name(square)[part]));
    const westEdge = rows.map(([square]) => square);
    return h(
      "div.board",
      { class: game },
      h("div.ranks", { "aria-hidden": true }, labels(westEdge, 1)),
      h("div.files", { "aria-hidden": true }, labels(rows[0], 0)),
      picture(`${x} ${y} ${rows.length * 100} ${rows.length * 100}`, art),
      h(
        "div.squares",
        { role: "grid", "aria-label": "Board", onkeydown: moveFocus },
        rows.map((row) =>
          h("div", { key: this.name(row[0])[1], role: "row" }, row.map(squareButton)),
        ),
      ),
    );
  }
}

/** @param {KeyboardEvent & {currentTarget: HTMLElement, target: HTMLButtonElement}} event */
function moveFocus(event) {
  const step = ARROWS[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  const rows = [...event.currentTarget.children].map((row) => [...row.querySelectorAll("button")]);
  const row = rows.findIndex((buttons) => buttons.includes(event.target));
  rows[row + step[0]]?.[rows[row].indexOf(event.target) + step[1]]?.focus();
}

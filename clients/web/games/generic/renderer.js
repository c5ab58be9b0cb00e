// Draws any game from its picture. An action is put together by picking its cells in order. One
// that has no cells, or shares them with another, gets a button.

import { button, h } from "../../page/dom.js";
import { withConfirmation } from "../confirmation.js";
import { drawBoard } from "./board.js";

/** @import {Action} from "../../api/protocol.js" */
/** @import {Picking} from "../confirmation.js" */
/** @import {Drawing, Scene} from "../registry.js" */

/** @param {Action} action @returns {string[]} */
const cellsOf = (action) => action.generic?.cells ?? [];

/** @param {Action[]} legal @param {string[]} picked */
const startingWith = (legal, picked) =>
  legal.filter((action) => picked.every((name, index) => cellsOf(action)[index] === name));

export function createRenderer() {
  /** @type {string[]} */
  let picked = [];
  let version = 0;

  /** @param {Scene & Picking} scene @returns {Drawing} */
  function draw({ update, legal, better, pick, redraw }) {
    if (update.version !== version || !legal.length) [picked, version] = [[], update.version];
    const picture = update.picture ?? {};
    const drawn = new Set(picture.cells?.map(({ name }) => name));
    const clickable = legal.filter((action) => cellsOf(action).every((name) => drawn.has(name)));
    const open = startingWith(clickable, picked);
    const next = new Set(open.flatMap((action) => cellsOf(action)[picked.length] ?? []));
    const buttons = [
      ...open.filter((action) => cellsOf(action).length === picked.length),
      ...(picked.length ? [] : legal.filter((action) => !clickable.includes(action))),
    ];

    /** @param {string[]} cells */
    function revise(cells) {
      picked = cells;
      redraw();
    }
    /** @param {string[]} cells The action that they make up, if they can lead to no other. */
    function completed(cells) {
      const [first, ...others] = startingWith(clickable, cells);
      return !others.length && cellsOf(first).length === cells.length ? first : undefined;
    }
    /** @param {string} name Only a marked cell can complete an action. Any other starts again. */
    function click(name) {
      const cells = [...picked, name];
      const action = next.has(name) && completed(cells);
      if (action) pick(action);
      else if (next.has(name)) revise(cells);
      else revise(firsts.has(name) && !picked.includes(name) && !completed([name]) ? [name] : []);
    }
    const firsts = new Set(clickable.map((action) => cellsOf(action)[0]));
    const back = picked.length ? () => revise(picked.slice(0, -1)) : undefined;
    const last = cellsOf(update.event.action ?? {});
    /** @param {string} name */
    function markOf(name) {
      if (cellsOf(better ?? {}).includes(name)) return "better";
      return picked.includes(name) ? "chosen" : last.includes(name) && "last";
    }
    const usual = [next.size && "Pick a marked cell.", buttons.length && "Choose an action."];

    return {
      board: drawn.size
        ? drawBoard(picture, (name) => ({
            offered: next.has(name),
            mark: markOf(name),
            onclick: back || next.has(name) ? () => click(name) : undefined,
          }))
        : h("pre.card.board-text", { "aria-label": "Board", tabindex: 0 }, picture.text),
      instruction: (!back && picture.prompt) || usual.filter(Boolean).join(" Or: "),
      controls: [
        buttons.length > 0 &&
          h(
            "div.buttons.actions",
            { role: "group", "aria-label": "Legal actions" },
            buttons.map((action) =>
              button(action.generic?.notation ?? "", () => pick(action), { class: "small" }),
            ),
          ),
        back && button("Back", back),
      ],
      panel: picture.panels?.map(({ title, text }) =>
        h("section.card.picture-panel", { key: title }, h("h3", title), h("p", text)),
      ),
      keys: { escape: back },
    };
  }
  return withConfirmation(draw, (action) => `Play ${action.generic?.notation}?`);
}

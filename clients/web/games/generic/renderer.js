// Draws any game from its picture. An action is put together by picking its cells in order. One
// that has no cells, or shares them with another, gets a button.

import { button, h } from "../../page/dom.js";
import { outline } from "../pieces.js";
import { cellArt, colourName, place } from "./art.js";

/** @import {Action, Picture, PictureCell} from "../../api/protocol.js" */
/** @import {Drawing, Scene} from "../registry.js" */

/** The fewest cells across and down that a board has room for, so that a small one is not huge. */
const SMALLEST = 5;

/** @param {Action} action @returns {string[]} */
const cellsOf = (action) => action.generic?.cells ?? [];

/** @param {Action[]} legal @param {string[]} picked */
const startingWith = (legal, picked) =>
  legal.filter((action) => picked.every((name, index) => cellsOf(action)[index] === name));

/** @returns {(scene: Scene) => Drawing} */
export function createRenderer() {
  /** @type {string[]} */
  let picked = [];
  let version = 0;

  return ({ update, legal, better, act, redraw }) => {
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
    function pick(cells) {
      const [first, ...others] = startingWith(clickable, cells);
      picked = first ? cells : [];
      if (cells.length && first && !others.length && cellsOf(first).length === cells.length)
        act(first);
      else redraw();
    }
    /** @param {string} name The first cell of another action starts again. */
    const click = (name) =>
      pick(next.has(name) ? [...picked, name] : picked.includes(name) ? [] : [name]);
    const live = new Set([...next, ...picked, ...clickable.map((action) => cellsOf(action)[0])]);
    const back = picked.length ? () => pick(picked.slice(0, -1)) : undefined;
    const last = cellsOf(update.event.action ?? {});
    /** @param {string} name */
    function markOf(name) {
      if (next.has(name)) return "offered";
      if (picked.includes(name)) return "chosen";
      return cellsOf(better ?? {}).includes(name) ? "better" : last.includes(name) && "last";
    }

    return {
      board: drawn.size
        ? board(picture, markOf, (name) => (live.has(name) ? () => click(name) : undefined))
        : h("pre.card.board-text", { "aria-label": "Board", tabindex: 0 }, picture.text),
      instruction: [next.size && "Pick a marked cell.", buttons.length && "Choose an action."]
        .filter(Boolean)
        .join(" Or: "),
      controls: [
        buttons.length > 0 &&
          h(
            "div.buttons.actions",
            { role: "group", "aria-label": "Legal actions" },
            buttons.map((action) =>
              button(action.generic?.notation ?? "", () => act(action), { class: "small" }),
            ),
          ),
        back && button("Back", back),
      ],
      panel: picture.panels?.map(({ title, text }) =>
        h("section.card.picture-panel", { key: title }, h("h3", title), h("p", text)),
      ),
      keys: { escape: back },
    };
  };
}

/**
 * @param {Picture} picture
 * @param {(name: string) => string | false} markOf
 * @param {(name: string) => (() => void) | undefined} clickOn
 */
function board({ cells = [], lines = [] }, markOf, clickOn) {
  const byName = new Map(cells.map((cell) => [cell.name, cell]));
  const [width, height] = /** @type {const} */ (["x", "y"]).map(
    (axis) => 1 + Math.max(...cells.map((cell) => cell[axis] ?? 0)),
  );
  const across = Math.max(width, height, SMALLEST);
  const centre = (/** @type {string} */ name) => {
    const { x = 0, y = 0 } = byName.get(name) ?? {};
    return `${x * 100 + 50} ${y * 100 + 50}`;
  };

  /** @param {PictureCell} cell */
  function target(cell) {
    const { name, label, piece } = cell;
    const [mark, onclick] = [markOf(name), clickOn(name)];
    const words = [colourName(piece).toLowerCase(), label].filter(Boolean).join(" ");
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onclick?.();
    }
    return h(
      "g.cell",
      {
        key: name,
        class: mark === "offered" && mark,
        transform: place(cell),
        role: "button",
        "data-cell": name,
        "aria-label": `${name}: ${words || "empty"}`,
        "aria-disabled": !onclick,
        tabindex: mark === "offered" ? 0 : -1,
        onclick,
        onkeydown,
      },
      h("title", name),
      h("rect.target", { width: 100, height: 100, rx: 6 }),
      mark && outline(mark),
    );
  }

  return h(
    "svg.picture",
    {
      role: "group",
      "aria-label": "Board",
      viewBox: `${(width - across) * 50} 0 ${across * 100} ${height * 100}`,
    },
    h("path.joins", {
      d: lines.map(({ start, end }) => `M${centre(start)}L${centre(end)}`).join(""),
    }),
    h("g.art", { "aria-hidden": true }, cells.map(cellArt)),
    h("g.targets", cells.map(target)),
  );
}

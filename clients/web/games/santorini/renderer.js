// Santorini's board, on which an action is put together: a worker, its step, then a build.

import { button, h } from "../../page/dom.js";
import { Grid } from "../board.js";
import { withConfirmation } from "../confirmation.js";
import { at, betterArrow, figure, line, outline, picture, STAR, STEP } from "../pieces.js";
import { building, buildMark, FLOOR, lawn } from "./art.js";

/** @import {Action, SantoriniView} from "../../api/protocol.js" */
/** @import {Child} from "../../page/dom.js" */
/** @import {Picking} from "../confirmation.js" */
/** @import {Drawing, Scene} from "../registry.js" */

/** @typedef {{words: string, mark?: Child, choose: () => void}} Offer */
/** @typedef {{origin?: number, target?: number, dome?: boolean}} Draft */

export const GRID = new Grid(5);
const SQUARES = GRID.rows().flat();
const LAWN = GRID.layer(SQUARES, lawn);

/** @param {Action} action Its move, with the zeros that JSON leaves out. */
export function moveOf(action) {
  const move = action.santorini?.move;
  return move && { origin: 0, target: 0, dome: false, ...move, action };
}

export function createRenderer() {
  /** @type {Draft} */
  let draft = {};
  let version = 0;
  /** @type {number[][]} Each side's workers, in an order that lasts, so that a moved one glides. */
  let workersBySide = [];

  /** @param {Scene & Picking} scene @returns {Drawing} */
  function draw(scene) {
    const view = /** @type {SantoriniView} */ (scene.update.view?.santorini);
    if (version !== scene.update.version) draft = {};
    version = scene.update.version;
    /** @param {Draft} next */
    function revise(next) {
      draft = next;
      scene.redraw();
    }
    const { origin, target } = draft;
    workersBySide = view.sides.map(({ workers = [] }, side) =>
      keepOrder(
        workersBySide[side] ?? [],
        workers.map((square) => (square === origin ? (target ?? square) : square)),
      ),
    );
    const { offers, instruction, kinds } = listOffers(scene, draft, revise);
    const back =
      origin === undefined || !scene.legal.length
        ? undefined
        : () => revise(target === undefined ? {} : { origin });
    const choose = (/** @type {boolean} */ dome) =>
      kinds.size > 1 ? () => revise({ ...draft, dome }) : undefined;
    return {
      board: drawBoard(scene, view, workersBySide, offers, target ?? origin),
      instruction,
      controls: [
        kinds.size > 1 &&
          h(
            "div.switch",
            { role: "group", "aria-label": "What to build" },
            [false, true].map((dome) =>
              h(
                "button",
                { "aria-pressed": dome === Boolean(draft.dome), onclick: choose(dome) },
                picture("0 0 100 100", building(Number(!dome), dome)),
                dome ? "Dome" : "Block",
              ),
            ),
          ),
        back && button("Back", back),
      ],
      panel: legend(view),
      keys: { escape: back, b: choose(false), d: choose(true) },
    };
  }
  return withConfirmation(draw, question);
}

/** @param {Action} action */
function question(action) {
  const move = moveOf(action);
  if (!move) return `Place a worker on ${GRID.name(action.santorini?.place ?? 0)}?`;
  if (move.build === undefined) return `Climb to ${GRID.name(move.target)}?`;
  return `Build a ${move.dome ? "dome" : "block"} on ${GRID.name(move.build)}?`;
}

/** @param {number[]} before @param {number[]} now */
function keepOrder(before, now) {
  const arrived = now.filter((square) => !before.includes(square));
  const kept = before.flatMap((square) => (now.includes(square) ? [square] : arrived.splice(0, 1)));
  return [...kept, ...arrived];
}

/**
 * Narrow the legal actions to those that fit the draft, and say what a click on each square does.
 * @param {Scene & Picking} scene
 * @param {Draft} draft
 * @param {(next: Draft) => void} revise
 */
function listOffers({ legal, update, pick, propose }, draft, revise) {
  /** @type {Map<number, Offer>} */
  const offers = new Map();
  /** @type {Set<boolean>} Whether a dome, a block or both can be built. */
  const kinds = new Set();
  let instruction = "Choose one of your workers.";
  for (const action of legal) {
    const move = moveOf(action);
    const choose = () => pick(action);
    if (!move) {
      instruction = "Place a worker on any free square.";
      offers.set(action.santorini?.place ?? 0, {
        words: "Place a worker",
        mark: at(0, 0, 0.6, STEP),
        choose,
      });
      continue;
    }
    const { origin, target, build, dome } = move;
    if (draft.target === undefined) {
      const again = origin === draft.origin;
      offers.set(origin, {
        words: again ? "Let go of this worker" : "Choose this worker",
        choose: () => revise(again ? {} : { origin }),
      });
      if (!again) continue;
      instruction = "Move it to a marked square.";
      offers.set(
        target,
        build === undefined
          ? { words: "Climb and win", mark: STAR, choose }
          : { words: "Move here", mark: STEP, choose: () => revise({ origin, target }) },
      );
    } else if (origin === draft.origin && target === draft.target && build !== undefined) {
      instruction = "Now build on a marked square.";
      kinds.add(dome);
      // While blocks are chosen, a square that takes only a dome still offers it.
      if (draft.dome ? dome : !dome || !offers.has(build)) {
        const words = dome ? "Build a dome" : "Build a block";
        // Below level 3 a player expects a block, although none may be left.
        const unexpected = dome && !draft.dome && update.view?.santorini?.levels[build] !== 3;
        const mark = buildMark(dome);
        offers.set(build, { words, mark, choose: unexpected ? () => propose(action) : choose });
      }
    }
  }
  return { offers, instruction, kinds };
}

/**
 * @param {Scene} scene
 * @param {SantoriniView} view
 * @param {number[][]} workersBySide
 * @param {Map<number, Offer>} offers
 * @param {number | undefined} chosen
 */
function drawBoard(
  { recent, names, better },
  { levels, domes = [] },
  workersBySide,
  offers,
  chosen,
) {
  /** @param {number} square */
  function floor(square) {
    const { x, y } = GRID.corner(square);
    return [x + 50, y + FLOOR[levels[square]]];
  }
  const last = chosen === undefined ? moveOf(recent.at(-1)?.event.action ?? {}) : undefined;
  const art = [
    LAWN,
    GRID.layer(SQUARES, (square) => building(levels[square], domes.includes(square))),
    h(
      "g.trail",
      last?.build !== undefined && GRID.on(last.build, outline("last")),
      last && [
        line(`M${floor(last.origin)} ${floor(last.target)}`, "#14243a", 5, {
          "stroke-dasharray": "0 10",
        }),
        h("circle", { transform: `translate(${floor(last.origin)})`, r: 6, fill: "#14243a" }),
      ],
    ),
    GRID.layer(offers.keys(), (square) => {
      const mark = offers.get(square)?.mark;
      const y = FLOOR[levels[square]] - 18 + levels[square] * 3;
      return mark ? at(50, y, 1, mark) : outline("offered");
    }),
    h("g", chosen !== undefined && GRID.on(chosen, outline("chosen"))),
    workersBySide.map((workers, side) =>
      workers.map((square, index) =>
        h(
          "g.glides",
          { key: `${side} ${index}`, transform: `translate(${floor(square)})` },
          figure(side),
        ),
      ),
    ),
    better && h("g", markBetter(better)),
  ];
  /** @param {number} square */
  function cell(square) {
    const side = workersBySide.findIndex((workers) => workers.includes(square));
    const owners = names.filter((_, seat) => seat % workersBySide.length === side).join(" and ");
    const words = [
      levels[square] ? `level ${levels[square]}` : "ground",
      domes.includes(square) && "dome",
      owners && `worker of ${owners}`,
    ];
    const { words: offered, choose } = offers.get(square) ?? {};
    return { words: words.filter(Boolean).join(", "), offer: offered, choose };
  }
  return GRID.draw({ game: "santorini", art, cell });
}

/** @param {Action} action */
function markBetter(action) {
  const move = moveOf(action);
  if (!move) return GRID.on(action.santorini?.place ?? 0, outline("better"));
  const { origin, target, build, dome } = move;
  return [
    build !== undefined && GRID.on(build, outline("better"), at(78, 22, 0.85, buildMark(dome))),
    betterArrow(GRID.centre(origin), GRID.centre(target)),
  ];
}

/** @param {SantoriniView} view */
function legend({ piecesLeft }) {
  const pieces = [building(1), building(2), building(3), building(0, true)];
  return h(
    "section.card",
    h("h2", piecesLeft ? "Pieces left" : "The buildings"),
    h(
      "ul.legend",
      ["Level 1", "Level 2", "Level 3", "Dome"].map((name, index) =>
        h(
          "li",
          picture("0 0 100 100", lawn(index), pieces[index]),
          name,
          piecesLeft && h("strong", `× ${piecesLeft[index]}`),
        ),
      ),
    ),
  );
}

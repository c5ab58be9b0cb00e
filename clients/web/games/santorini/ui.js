// How Santorini is shown: its GameUI, with its texts, cover picture and guide.

import { h } from "../../page/dom.js";
import { at, figure, guideStep, line, picture, shape, STAR, STEP } from "../pieces.js";
import { building, buildMark, FLOOR, squareRow } from "./art.js";
import { GRID, moveOf, createRenderer } from "./renderer.js";

/** @import {Rules} from "../../api/protocol.js" */

/** @param {Rules} rules */
function optionsOf({ santorini: options }) {
  return {
    topOnly: options?.domes === "SANTORINI_DOMES_TOP_ONLY",
    box: options?.supply === "SANTORINI_SUPPLY_BOX",
    teams: options?.teams === true,
  };
}

/** @type {import("../registry.js").GameUI} */
export const santorini = {
  title: "Santorini",
  tagline: "Move, build, and be the first to climb to the third level. No luck, for two to four.",
  howToWin:
    "Get a worker onto level 3. Each turn, move one square, at most one level up, then build beside it.",
  createRenderer,
  showsOption: (option, seats) => option !== "teams" || seats === 4,

  variants(rules) {
    const { topOnly, box, teams } = optionsOf(rules);
    return [
      ...(topOnly ? ["domes on level 3 only"] : []),
      ...(box ? ["limited pieces"] : []),
      ...(teams ? ["teams"] : []),
    ];
  },

  seatInfo(view, seat) {
    const sides = view.santorini?.sides ?? [];
    return { side: seat % sides.length, out: sides[seat % sides.length].out };
  },

  describeAction(action) {
    const move = moveOf(action);
    if (!move) return `placed a worker on ${GRID.name(action.santorini?.place ?? 0)}`;
    const step = `${GRID.name(move.origin)} to ${GRID.name(move.target)}`;
    if (move.build === undefined) return `climbed from ${step}`;
    return `moved ${step} and built a ${move.dome ? "dome" : "block"} on ${GRID.name(move.build)}`;
  },

  describeConsequences({ view: before }, { view, event, outcome, seat }, names) {
    if (outcome) return [];
    return (view?.santorini?.sides ?? []).flatMap(({ out }, side) => {
      if (!out || before?.santorini?.sides[side].out) return [];
      const withdrew = !event.action && (event.seat ?? 0) === side;
      const [who, has, is] = side === seat ? ["You", "have", "are"] : [names[side], "has", "is"];
      return `${who} ${withdrew ? is : `${has} no move left, and ${is}`} out. The others play on.`;
    });
  },

  describeEnding: (reason, actor, second) =>
    ({
      climb: `${actor} climbed to level 3.`,
      blocked: `${second} had no move left.`,
    })[reason],

  cover: () =>
    picture(
      "0 0 480 200",
      shape("M0 0H480V200H0z", "#fbdca6"),
      h("circle", { cx: 408, cy: 92, r: 44, fill: "#f7a94a" }),
      shape("M0 108H480V200H0z", "#2a8fc0"),
      line("M384 118h48M394 128h30M20 132h26M440 160h24M8 170h20", "#bfe6f5", 3),
      shape("M30 200 48 140 84 104H352L410 142 436 200z", "#a9623f"),
      shape("M44 150Q52 96 100 84H330Q392 96 414 150 380 186 230 186T44 150", "#9fc677"),
      at(182, 20, 1.05, building(3), at(50, FLOOR[3] + 6, 0.85, figure(0))),
      at(96, 46, 0.92, building(3, true)),
      at(282, 52, 0.92, building(2)),
      at(146, 104, 0.76, building(1), at(50, FLOOR[1], 1.1, figure(1))),
      at(240, 108, 0.74, building(1, true)),
      at(364, 160, 0.85, figure(1)),
      at(96, 162, 0.85, figure(0)),
    ),

  guide(rules) {
    const { topOnly, box, teams } = optionsOf(rules);
    const row = (/** @type {Parameters<typeof squareRow>[0]} */ squares) =>
      picture("0 -14 300 114", squareRow(squares));
    return [
      h(
        "ol.guide-steps",
        guideStep(
          row([{ level: 0, side: 0 }, { level: 0 }, { level: 0, side: 1 }]),
          "Place your workers",
          teams
            ? "Each player places one worker. Partners share their two workers, and win or lose together."
            : "Each player puts two workers on free squares. After that, a turn is a move and a build.",
        ),
        guideStep(
          row([
            { level: 0, mark: STEP },
            { level: 1, side: 0 },
            { level: 2, mark: STEP },
          ]),
          "Move one worker",
          "One square in any direction, diagonals too: at most one level up, or any number down. Workers and domes block the way.",
        ),
        guideStep(
          row([
            { level: 1, mark: buildMark(false) },
            { level: 0, side: 0 },
            { level: 3, domed: true },
          ]),
          "Build beside it",
          "A block raises a square by one level, up to 3. A dome closes a square for good, and goes on " +
            (topOnly ? "level 3 only." : "any level."),
        ),
        guideStep(
          row([{ level: 1 }, { level: 2, side: 0 }, { level: 3, mark: STAR }]),
          "Climb to win",
          "Step onto level 3 and you win, so put a dome on your opponent's tower in time. A player who cannot move and build is out.",
        ),
      ),
      h(
        "p.quiet",
        box && "Pieces are limited here: one that has run out cannot be built. ",
        "Santorini is by Gordon Hamilton, and is played here without god powers. ",
        !topOnly && "The publisher's rules allow domes on level 3 only, which is an option here.",
      ),
    ];
  },
};

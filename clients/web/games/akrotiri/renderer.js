// Akrotiri's board, and the steps of a turn: choose, place, explore.

import { button, h } from "../../page/dom.js";
import { Grid } from "../board.js";
import { withConfirmation } from "../confirmation.js";
import {
  at,
  betterArrow,
  figure,
  insetSquare,
  labelledPicture,
  line,
  outline,
  STAR,
} from "../pieces.js";
import { tileArt, entryArrow } from "./art.js";
import { panel } from "./cards.js";
import { goalName, points, priceWords, tileWords } from "./words.js";

/** @import {Action, AkrotiriView, Tile} from "../../api/protocol.js" */
/** @import {Child} from "../../page/dom.js" */
/** @import {Picking} from "../confirmation.js" */
/** @import {Drawing, Scene} from "../registry.js" */

/** @typedef {{square?: number, turns?: number, take?: Action}} Draft */
/** @typedef {Map<number, {words: string, art: Child, choose: () => void}>} Offers */
/** @typedef {Omit<Drawing, "board"> & {offers?: Offers}} Step */
/** @typedef {Scene & Picking & {view: AkrotiriView, draft: Draft, revise: (next: Draft) => void}} Turn */

export const GRID = new Grid(9);
const MIN_VIEWPORT = 5;

export function createRenderer() {
  /** @type {Draft} */
  let draft = {};
  let version = 0;

  /** @param {Scene & Picking} scene @returns {Drawing} */
  function draw(scene) {
    const view = /** @type {AkrotiriView} */ (scene.update.view?.akrotiri);
    if (version !== scene.update.version) draft = {};
    version = scene.update.version;
    /** @param {Draft} next */
    function revise(next) {
      draft = next;
      scene.redraw();
    }
    const turn = { ...scene, view, draft, revise };
    const exploring = view.phase === "AKROTIRI_PHASE_EXPLORE";
    const { offers = new Map(), ...step } = view.drawn
      ? place(turn, view.drawn)
      : (exploring ? explore : choose)(turn);
    return {
      ...step,
      board: drawBoard(turn, offers),
      panel: panel(scene, view, draft.take, (take) => revise({ take })),
    };
  }
  return withConfirmation(draw, question);
}

/** @param {Action} action */
function question({ akrotiri: { swap, explore: walk } = {} }) {
  if (swap) return `Swap the tile for ${priceWords(swap)}?`;
  return walk?.square === undefined ? "Stay here?" : `Walk to ${GRID.name(walk.square)}?`;
}

/** @param {Turn} turn @returns {Step} */
function choose({ legal, act, draft: { take }, revise }) {
  if (take) {
    const goal = take.akrotiri?.take?.goal;
    const back = () => revise({});
    return {
      instruction: `Take ${goal ? goalName(goal) : "the top card of the deck"}? That ends your turn.`,
      controls: [button("Take it", () => act(take), { class: "primary" }), button("Back", back)],
      keys: { escape: back },
    };
  }
  const action = legal.find(({ akrotiri }) => akrotiri?.draw);
  const draw = action && (() => act(action));
  return {
    instruction: "Draw a tile and explore, or spend the turn on taking a goal card.",
    controls: draw && button("Draw a tile", draw, { class: "primary" }),
    keys: { t: draw },
  };
}

/** @param {Turn} turn @param {Tile} tile @returns {Step} */
function place({ legal, act, pick, draft, revise }, tile) {
  const fits = bySquare(legal, ({ akrotiri: it }) => it?.place && (it.place.square ?? 0));
  const rotation = (/** @type {Action | undefined} */ action) => action?.akrotiri?.place?.rotation;
  const rotations = fits.get(draft.square ?? -1) ?? [];
  const turns = draft.turns ?? 0;
  const chosen = rotations.at(turns % (rotations.length || 1));
  const turnIt = rotations.length > 1 ? () => revise({ ...draft, turns: turns + 1 }) : undefined;
  const lay = chosen && (() => act(chosen));
  const back = chosen && (() => revise({}));
  const turnedWords = tileWords(tile, rotation(chosen));
  const turnedArt = tileArt(tile, rotation(chosen));
  /** @type {Offers} */
  const offers = new Map();
  for (const [square, [first]] of fits) {
    offers.set(
      square,
      square === draft.square
        ? {
            words: `Trying ${turnedWords}${turnIt ? ". Turn it" : ""}`,
            art: [turnedArt, outline("chosen"), turnIt && TURN_MARK],
            choose: () => turnIt?.(),
          }
        : {
            words: "Try the tile here",
            art: [
              h("g.ghost", at(14, 14, 0.72, tileArt(tile, rotation(first)))),
              outline("offered"),
            ],
            choose: () => revise({ square }),
          },
    );
  }
  const swaps = legal.map((action) => {
    const price = action.akrotiri?.swap;
    return price && button(`Swap for ${priceWords(price)}`, () => pick(action), { class: "small" });
  });
  const advice = turnIt ? "Turn it if you like, then place it." : "It fits there one way only.";
  return {
    offers,
    instruction: chosen ? advice : "Choose a marked square for this tile.",
    controls: [
      labelledPicture("svg.drawn", "0 0 100 100", `Drawn: ${turnedWords}`, turnedArt),
      lay
        ? [button("Place", lay, { class: "primary" }), turnIt && button("Turn", turnIt)]
        : h("div.swaps", swaps),
      back && button("Back", back),
    ],
    keys: { r: turnIt, p: lay, escape: back },
  };
}

const TURN_MARK = at(
  84,
  16,
  1,
  h("circle", { r: 13, fill: "#ffd23e", stroke: "#14243a", "stroke-width": 1.5 }),
  line("M6 3A6.5 6.5 0 1 1 5-4M6-8v5H1", "#14243a", 2.2),
);

/** @param {Turn} turn @returns {Step} */
function explore({ legal, act, pick, propose, update, view, draft, revise }) {
  const here = view.players[update.toMove ?? 0].explorer ?? 0;
  const steps = bySquare(legal, ({ akrotiri: it }) => it?.explore && (it.explore.square ?? here));
  /** @type {Offers} */
  const offers = new Map();
  for (const [square, actions] of steps) {
    const scores = actions.length > 1;
    // Players click their explorer to select it, and click away to close the choice of goals.
    const walk = square === here || draft.square !== undefined ? propose : pick;
    offers.set(square, {
      words: (square === here ? "Stay here" : "Go here") + (scores ? " and score" : ""),
      art: [
        outline(square === draft.square ? "chosen" : "offered"),
        scores && at(80, 20, 0.85, STAR),
        square !== here && entryArrow(90 * [GRID.size, 1, -GRID.size, -1].indexOf(square - here)),
      ],
      choose: scores ? () => revise({ square }) : () => walk(actions[0]),
    });
  }
  const choices = steps.get(draft.square ?? -1);
  if (choices) {
    const back = () => revise({});
    const plain = choices.find((action) => !action.akrotiri?.explore?.goal);
    const scoring = choices.map((action) => {
      const goal = action.akrotiri?.explore?.goal;
      return (
        goal &&
        button(`Score ${goalName(goal)} (+${points(goal)})`, () => act(action), {
          class: "primary",
        })
      );
    });
    return {
      offers,
      instruction: "You can score a goal there.",
      controls: [scoring, plain && button("Do not score", () => act(plain)), button("Back", back)],
      keys: { escape: back },
    };
  }
  const staying = steps.get(here);
  const stay = staying?.length === 1 ? () => act(staying[0]) : offers.get(here)?.choose;
  const starred = legal.length > steps.size ? " A star marks where you can score." : "";
  return {
    offers,
    instruction: `Walk your explorer to a marked tile, or stay.${starred}`,
    controls: stay && button("Stay", stay),
    keys: { s: stay },
  };
}

/** @param {Action[]} actions @param {(action: Action) => number | undefined} squareOf */
function bySquare(actions, squareOf) {
  /** @type {Map<number, Action[]>} */
  const groups = new Map();
  for (const action of actions) {
    const square = squareOf(action);
    if (square !== undefined) groups.set(square, [...(groups.get(square) ?? []), action]);
  }
  return groups;
}

/** @param {number[]} squares The part of the board to show: the island, and the sea beside it. */
function viewportFor(squares) {
  const files = squares.map((square) => square % GRID.size);
  const ranks = squares.map((square) => Math.floor(square / GRID.size));
  const [across, up] = [files, ranks].map((all) => ({
    low: Math.max(0, Math.min(...all) - 1),
    high: Math.min(GRID.size, Math.max(...all) + 2),
  }));
  const span = Math.max(MIN_VIEWPORT, across.high - across.low, up.high - up.low);
  const [file, rank] = [across, up].map(({ low, high }) =>
    Math.max(0, Math.min(GRID.size - span, Math.floor((low + high - span) / 2))),
  );
  return { file, rank, span };
}

/** @param {Turn} turn @param {Offers} offers */
function drawBoard({ view, recent, names, better, update }, offers) {
  const laid = new Map(view.board.map((each) => [each.placement.square ?? 0, each]));
  const viewport = viewportFor([...laid.keys()]);
  const last = recent.map(({ event }) => event.action?.akrotiri?.place).findLast(Boolean);
  // Explorers shrink less than the tiles do, so that they are found on a full board.
  const scale = 0.42 + 0.06 * viewport.span;
  const explorers = view.players.map(({ explorer = 0 }, seat) => {
    const { x, y } = GRID.corner(explorer);
    const transform = `translate(${x + (seat ? 83 : 17)} ${y + 94}) scale(${scale})`;
    return h("g.glides", { key: seat, transform }, figure(seat));
  });
  const tiles = [...laid].map(([square, { tile, placement }]) =>
    GRID.on(square, h("g.rises", tileArt(tile, placement.rotation))),
  );
  const art = [
    GRID.layer(GRID.rows(viewport).flat(), (square) => SEA[Number(square % 4 === 0)]),
    GRID.layer(laid.keys(), () => SHALLOWS),
    GRID.layer(laid.keys(), () => BEACH),
    h("g", tiles),
    GRID.layer(last ? [last.square ?? 0] : [], () => outline("last")),
    GRID.layer(offers.keys(), (square) => offers.get(square)?.art),
    explorers,
    better && h("g", markBetter(better, view, update.toMove ?? 0)),
  ];
  /** @param {number} square */
  function cell(square) {
    const there = laid.get(square);
    const words = [
      there ? tileWords(there.tile, there.placement.rotation) : "sea",
      ...view.players.flatMap(({ explorer = 0 }, seat) =>
        explorer === square ? [`explorer of ${names[seat]}`] : [],
      ),
    ];
    const offer = offers.get(square);
    return { words: words.join(", "), offer: offer?.words, choose: offer?.choose };
  }
  return GRID.draw({ game: "akrotiri", art, cell, viewport });
}

/** @param {Action} action @param {AkrotiriView} view @param {number} seat */
function markBetter({ akrotiri: { place: laid, explore: walk } = {} }, { drawn, players }, seat) {
  if (laid && drawn) {
    const tile = at(10, 10, 0.8, tileArt(drawn, laid.rotation));
    return GRID.on(laid.square ?? 0, tile, outline("better"));
  }
  if (!walk) return undefined;
  const here = players[seat].explorer ?? 0;
  const { square = here, goal } = walk;
  return [
    GRID.on(square, outline("better"), goal && at(80, 20, 0.85, STAR)),
    square !== here && betterArrow(GRID.centre(here), GRID.centre(square)),
  ];
}

const WATER = insetSquare(2, { rx: 7, fill: "#ffffff10" });
const SEA = [WATER, [WATER, line("M32 52q6-6 12 0t12 0 12 0", "#ffffff38", 2.2)]];
const SHALLOWS = insetSquare(-12, { rx: 20, fill: "#4fb0d2" });
const BEACH = insetSquare(-5, { rx: 10, fill: "#f6e7c1" });

// How Akrotiri is shown: its GameUI, with its texts, cover picture and guide.

import { h } from "../../page/dom.js";
import { at, figure, guideStep, line, picture, shape, STAR } from "../pieces.js";
import { cardArt, TERRAINS, tileArt, entryArrow } from "./art.js";
import { holdings } from "./cards.js";
import { GRID, createRenderer } from "./renderer.js";
import { goalName, points, priceWords } from "./words.js";

/** @import {Goal, Rules, Tile} from "../../api/protocol.js" */

/** @param {Rules} rules */
function optionsOf({ akrotiri: options }) {
  return {
    goals: Number(options?.goalsToEnd || 5),
    perPoint: Number(options?.resourcesPerPoint || 1),
  };
}

/** @param {string} name As in a record: "mountain-red-farm". */
function sampleTile(name, rotation = 0) {
  const [first, centre, second] = name.split("-");
  const kind = centre in TERRAINS ? "terrain" : /fish|gold/.test(centre) ? "resource" : "temple";
  return tileArt(/** @type {Tile} */ ({ first, second, [kind]: centre }), rotation);
}

/** @param {string} name As in a record: "red-farm-line". */
function sampleCard(name) {
  const [colour, terrain, form] = name.split("-");
  return [
    h("rect", { x: -1, y: -1, width: 102, height: 135, rx: 10, fill: "#0004" }),
    cardArt(/** @type {Goal} */ ({ colour, terrain, shape: form })),
  ];
}

/** @type {import("../registry.js").GameUI} */
export const akrotiri = {
  title: "Akrotiri",
  tagline:
    "Lay tiles, shape an island, and walk to its temples to score your secret goals. For two.",
  howToWin:
    "Lay tiles to make the pattern on one of your goal cards, then stand on its temple to score it. The most points win.",
  createRenderer,
  showsOption: () => true,

  variants(rules) {
    const { goals, perPoint } = optionsOf(rules);
    return [
      ...(goals === 5 ? [] : [`ends at ${goals} ${goals === 1 ? "goal" : "goals"}`]),
      ...(perPoint === 1 ? [] : [`${perPoint} resources a point`]),
    ];
  },

  seatInfo(view, seat) {
    const player = view.akrotiri?.players[seat] ?? {};
    return { side: seat, score: player.score ?? 0, detail: holdings(player) };
  },

  describeAction({ akrotiri: { take, place, swap, explore } = {} }) {
    if (take) return take.goal ? `took ${goalName(take.goal)}` : "took a card from the deck";
    if (place) return `placed the tile on ${GRID.name(place.square ?? 0)}`;
    if (swap) return `swapped the tile for ${priceWords(swap)}`;
    if (!explore) return "drew a tile";
    const { square, goal } = explore;
    const step = square === undefined ? "stayed" : `walked to ${GRID.name(square)}`;
    return goal ? `${step} and scored ${goalName(goal)} for ${points(goal)}` : step;
  },

  describeConsequences({ view: before }, { view, event }) {
    const swapped = event.action?.akrotiri?.swap ? 1 : 0;
    const count =
      (view?.akrotiri?.discarded?.length ?? 0) -
      (before?.akrotiri?.discarded?.length ?? 0) -
      swapped;
    if (count < 1) return [];
    return [
      `${count === 1 ? "A tile" : `${count} tiles`} fitted nowhere, and ${count === 1 ? "was" : "were"} discarded.`,
    ];
  },

  describeTieBreak({ akrotiri: view }) {
    const goals = (view?.players ?? []).map(({ scored = [] }) => scored.length);
    return `the number of goals scored decides: ${Math.max(...goals)} to ${Math.min(...goals)}`;
  },

  describeEnding: (reason, actor) =>
    ({
      goals: `${actor} scored the goal that ends the match.`,
      tiles: "There are no tiles left.",
    })[reason],

  cover: () =>
    picture(
      "0 0 480 200",
      shape("M0 0H480V200H0z", "#1f7fb0"),
      line(
        "M14 40q6-6 12 0t12 0M20 170q6-6 12 0t12 0M430 182q6-6 12 0t12 0M300 16q6-6 12 0t12 0",
        "#ffffff55",
        2.5,
      ),
      line("M56 28H200V100H272V172H128V100H56zM200 28h72v72", "#4fb0d2", 26),
      line("M56 28H200V100H272V172H128V100H56zM200 28h72v72", "#f6e7c1", 10),
      at(56, 28, 0.72, sampleTile("forest-fish-mountain")),
      at(128, 28, 0.72, sampleTile("mountain-red-farm")),
      at(200, 28, 0.72, sampleTile("farm-wetland-forest")),
      at(128, 100, 0.72, sampleTile("farm-gold-wetland")),
      at(200, 100, 0.72, sampleTile("forest-blue-wetland", 90)),
      at(140, 96, 0.66, figure(0)),
      at(262, 168, 0.66, figure(1)),
      at(298, 56, 0.82, h("g", { transform: "rotate(-9)" }, sampleCard("blue-forest-line"))),
      at(378, 42, 0.82, h("g", { transform: "rotate(8)" }, sampleCard("red-farm-corner"))),
    ),

  guide(rules) {
    const { goals, perPoint } = optionsOf(rules);
    const farms = [
      at(0, 0, 1, sampleTile("mountain-gold-farm", 180)),
      at(100, 0, 1, sampleTile("mountain-red-farm")),
      at(200, 0, 1, sampleTile("farm-fish-wetland")),
    ];
    const cards = ["red-farm-line", "green-forest-corner", "blue-wetland-line"];
    return [
      h(
        "ol.guide-steps",
        guideStep(
          picture("0 0 300 100", farms),
          "Draw a tile and place it",
          "It goes beside the island, and touching edges must be the same land. Once a turn, you may pay two resources to swap it for the next tile.",
        ),
        guideStep(
          picture(
            "0 0 300 100",
            farms,
            at(120, 92, 0.9, figure(0)),
            entryArrow(270),
            at(200, 0, 1, entryArrow(90)),
          ),
          "Then walk one tile, or stay",
          "North, east, south or west. Each time you arrive on fish or gold, you get one.",
        ),
        guideStep(
          picture("0 0 300 100", farms, at(120, 92, 0.9, figure(0)), at(180, 20, 1, STAR)),
          "Score a goal at its temple",
          "Stand on a temple of the card's colour, with three tiles that show its land, the temple's among them. A line has the temple in the middle (5 points); a corner is any three of a 2×2 block (3 points).",
        ),
        guideStep(
          picture(
            "-4 -4 338 142",
            cards.map((name, index) => at(index * 115, 0, 1, sampleCard(name))),
          ),
          "Or take another goal",
          "That takes your whole turn. Your hand is secret, and after scoring it is refilled to two.",
        ),
      ),
      h(
        "p",
        h("strong", "The end. "),
        `The match ends when a player has scored ${goals === 1 ? "a goal" : `${goals} goals`}, or with the last tile. `,
        `Add a point for ${perPoint === 1 ? "each resource" : `every ${perPoint} resources`} left. `,
        "The most points win; then the most goals.",
      ),
      h("p.quiet", "This is not the published boat-and-excavation game of the same name."),
    ];
  },
};

// The GameUI of any game that the page has no folder for. It is made from what the server says of
// the game, all of which is shown as text.

import { h } from "../../page/dom.js";
import { picture, shape } from "../pieces.js";
import { cellArt } from "./art.js";
import { createRenderer } from "./renderer.js";

/** @import {Game, Match, Rules} from "../../api/protocol.js" */

/**
 * @param {Game} game
 * @param {Match} [match] The match that it is for, if any.
 * @returns {import("../registry.js").GameUI}
 */
export function genericUI(game, match) {
  const { name, title, summary = "", guide = "" } = game;
  return {
    title,
    tagline: summary,
    howToWin: summary || (guide && "See how to play."),
    createRenderer,
    showsOption: () => true,
    seatInfo: (_, seat) => ({ side: match?.seats[seat].team ?? seat }),
    describeAction: (action) => `played ${action.generic?.notation}`,
    guide: () => (guide || summary).split(/\n\s*\n/).map((paragraph) => h("p", paragraph)),
    cover: () => cover(name),
    variants: (rules) => genericVariants(rules, game),

    describeEnding: (reason, actor) =>
      ({ resign: `${actor} resigned.`, timeout: `${actor} ran out of time.` })[reason] ??
      `The match is over: ${reason}.`,
  };
}

/** @param {Rules} rules @param {Game} [game] Rules that name no version mean the server's. */
export function isCurrent({ gameVersion }, game) {
  return !gameVersion || gameVersion === game?.version;
}

/**
 * The version, unless the game is still at its first, and the options that are not at their defaults.
 * Only the defaults of the server's own version are known, so for another all options are named.
 * @param {Rules} rules
 * @param {Game} [game] Absent if the server no longer has it.
 */
export function genericVariants(rules, game) {
  const { generic = {}, gameVersion = 0 } = rules;
  const current = isCurrent(rules, game);
  const known = (current && game?.options) || [];
  const chosen = Object.entries(generic)
    .map(([name, value]) => [name, String(value).toLowerCase()])
    .filter(([name, value]) => value !== known.find((each) => each.name === name)?.defaultValue)
    .map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`)
    .sort();
  return gameVersion > 1 || !current ? [`version ${gameVersion}`, ...chosen] : chosen;
}

/** @param {string} name Pieces on a board, in a pattern that follows from it. */
function cover(name) {
  const pieces = /** @type {const} */ (["PICTURE_COLOUR_BLUE", "PICTURE_COLOUR_RED"]);
  const cells = Array.from({ length: 21 }, (_, place) =>
    cellArt({
      name: String(place),
      x: place % 7,
      y: Math.floor(place / 7),
      piece: pieces.at((name.charCodeAt(place % name.length) + place) % 4),
      ground: `PICTURE_COLOUR_${place % 2 ? "DARK" : "LIGHT"}`,
    }),
  );
  return picture("0 0 700 292", shape("M0 0H700V300H0z", "#b58863"), cells);
}

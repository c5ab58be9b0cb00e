// The GameUI of any game that the page has no folder for. It is made from what the server says of
// the game, all of which is shown as text.

import { h } from "../../page/dom.js";
import { picture, shape } from "../pieces.js";
import { cellArt } from "./art.js";
import { createRenderer } from "./renderer.js";

/** @import {Game, Match} from "../../api/protocol.js" */

/**
 * @param {Game} game
 * @param {Match} [match] The match that it is for, if any.
 * @returns {import("../registry.js").GameUI}
 */
export function genericUI({ name, title, summary = "", guide = "", options = [] }, match) {
  return {
    title,
    tagline: summary,
    howToWin: summary || "See how to play.",
    createRenderer,
    showsOption: () => true,
    seatInfo: (_, seat) => ({ side: match?.seats[seat].team ?? seat }),
    describeAction: (action) => `played ${action.generic?.notation}`,
    guide: () => (guide || summary).split(/\n\s*\n/).map((paragraph) => h("p", paragraph)),
    cover: () => cover(name),

    variants: ({ generic = {} }) =>
      options
        .map((option) => ({ ...option, value: String(generic[option.name]).toLowerCase() }))
        .filter((option) => option.name in generic && option.value !== option.defaultValue)
        .map((option) => `${option.name.replaceAll("_", " ")} ${option.value}`),

    describeEnding: (reason, actor) =>
      ({ resign: `${actor} resigned.`, timeout: `${actor} ran out of time.` })[reason] ??
      `The match is over: ${reason}.`,
  };
}

/** @param {string} name Pieces on a board, in a pattern that follows from it. */
function cover(name) {
  const cells = Array.from({ length: 21 }, (_, place) => {
    const piece = ["BLUE", "RED"][(name.charCodeAt(place % name.length) + place) % 4];
    return cellArt({
      name: String(place),
      x: place % 7,
      y: Math.floor(place / 7),
      piece: piece && `PICTURE_COLOUR_${piece}`,
      ground: `PICTURE_COLOUR_${place % 2 ? "DARK" : "LIGHT"}`,
    });
  });
  return picture("0 0 700 292", shape("M0 0H700V300H0z", "#b58863"), cells);
}

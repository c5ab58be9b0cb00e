// The GameUI of any game that the page has no folder for. It is made from what the server says of
// the game, all of which is shown as text.

import { h } from "../../page/dom.js";
import { picture, shape, sideColour } from "../pieces.js";
import { colourName } from "./art.js";
import { createRenderer } from "./renderer.js";

/** @import {Game, Match, Picture, Rules} from "../../api/protocol.js" */

/**
 * @param {Game} game
 * @param {Match} [match] The match that it is for, if any.
 * @returns {import("../registry.js").GameUI}
 */
export function genericUI(game, match) {
  const { title, summary = "", guide = "" } = game;
  /** @param {number} seat @param {Picture} [picture] */
  function seatLabel(seat, { seatLabels = game.seatLabels, out } = {}) {
    const { name: label, colour } = seatLabels?.[seat] ?? {};
    const side = colourName(colour) || (match?.seats[seat].team ?? seat);
    return { side, label, out: out?.includes(seat) };
  }
  return {
    title,
    tagline: summary,
    howToWin: summary || (guide && "See how to play."),
    createRenderer,
    showsOption: () => true,
    describeAction: (action) => `played ${action.generic?.notation}`,
    guide: () => (guide || summary).split(/\n\s*\n/).map((paragraph) => h("p", paragraph)),
    cover: () => cover(title),
    variants: (rules) => genericVariants(rules, game),
    seatLabel,
    seatInfo: (_, seat, drawn) => seatLabel(seat, drawn),

    describeConsequences: (before, { picture: after, outcome, seat: mine }, names) =>
      (after?.out ?? [])
        .filter((seat) => !outcome && !before.picture?.out?.includes(seat))
        .map(
          (seat) => `${seat === mine ? "You are" : `${names[seat]} is`} out. The others play on.`,
        ),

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

/** @param {string} title Its initials, since any drawing of pieces would be of some other game. */
function cover(title) {
  const words = title.match(/[\p{L}\p{N}][\p{L}\p{N}']*/gu) ?? [];
  const initials = words.slice(0, 3).map(([first]) => first.toUpperCase());
  return picture(
    "0 0 480 200",
    shape("M0 0H480V200H0z", "#2b4565"),
    h("circle", { cx: 240, cy: 100, r: 78, fill: sideColour([0, 1, 3, 4][title.length % 4]) }),
    h("text", { x: 240, y: 102, fill: "#fff", "font-size": 60 }, initials.join("")),
  );
}

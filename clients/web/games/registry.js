// The games that the page can draw. A GameUI has its game's pictures and texts, but none of its
// rules: it offers only the legal actions that the server lists.

import { allPages } from "../api/connect.js";
import { akrotiri } from "./akrotiri/ui.js";
import { genericUI, isCurrent } from "./generic/ui.js";
import { santorini } from "./santorini/ui.js";

/** @import {Action, Game, Match, Picture, Rules, Update, View} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */

/**
 * @typedef {object} Scene One version of a match, to be drawn.
 * @property {Update} update
 * @property {Update[]} recent The updates of the latest turn, oldest first.
 * @property {string[]} names By seat.
 * @property {Action[]} legal Empty unless the viewer may act now.
 * @property {Action} [better] One to mark on the board, such as a hint.
 * @property {(action: Action) => void} act
 * @property {() => void} redraw
 */

/**
 * @typedef {object} Drawing
 * @property {Child} board
 * @property {string} [instruction] What to do next, if the viewer may act.
 * @property {Child} [controls]
 * @property {Child} [panel] Whatever is shown beside the board.
 * @property {Record<string, (() => void) | undefined>} [keys] Shortcuts, by lower-case key.
 */

/**
 * @typedef {object} SeatInfo
 * @property {import("./pieces.js").Side} side
 * @property {string} [label] What the game calls the seat: "White".
 * @property {boolean} [out]
 * @property {number} [score]
 * @property {Child} [detail]
 */

/**
 * @typedef {object} GameUI
 * @property {string} title
 * @property {string} tagline
 * @property {string} howToWin How to win, in a sentence or two. Empty if there is no guide.
 * @property {() => Child} cover
 * @property {(rules: Rules) => Child} guide The rules on one screen.
 * @property {(rules: Rules) => string[]} variants The options that differ from the defaults.
 * @property {(option: string, seats: number) => boolean} showsOption Whether a menu shows an option.
 * @property {(view: View, seat: number, picture?: Picture) => SeatInfo} seatInfo
 * @property {(seat: number) => SeatInfo} [seatLabel] What is known of a seat before the match.
 * @property {(action: Action) => string} describeAction Text to follow the player's name.
 * @property {(reason: string, actor: string, second: string) => string | undefined} describeEnding
 * @property {(before: Update, update: Update, names: string[]) => string[]} [describeConsequences]
 *   Sentences on what the rules did by themselves after an event.
 * @property {(view: View) => string} [describeTieBreak] Text to follow "The score is 9 to 9, so".
 * @property {() => (scene: Scene) => Drawing} createRenderer The renderer remembers the
 *   action that the player is putting together.
 */

/** @type {Map<string, GameUI>} The built-in games, and the generic ones once they are loaded. */
export const GAME_UIS = new Map([
  ["santorini", santorini],
  ["akrotiri", akrotiri],
]);

/**
 * The server's games that the page can draw, the built-in ones first.
 * @param {AbortSignal} [signal]
 */
export async function loadGames(signal) {
  /** @type {Game[]} */
  const games = [];
  for await (const page of allPages("GameService/ListGames", {}, signal)) {
    games.push(...(page.games ?? []));
  }
  for (const game of games) if (game.generic) GAME_UIS.set(game.name, genericUI(game));
  return [...GAME_UIS.keys()].flatMap((name) => games.filter((game) => game.name === name));
}

/** @param {Match} match @param {AbortSignal} signal */
export async function uiFor(match, signal) {
  const { game: name, generic, seatCount } = match.rules;
  if (!generic) return GAME_UIS.get(name);
  const described = (await loadGames(signal)).find((game) => game.name === name);
  if (described && isCurrent(match.rules, described)) return genericUI(described, match);
  // The game has gone or has another version, so the server's guide is not this match's.
  return genericUI({ name, title: described?.title ?? name, seatCounts: [seatCount] }, match);
}

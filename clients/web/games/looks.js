// The games that the page can draw. A look knows how its game appears and is spoken of, and
// nothing of what is allowed: it offers the legal actions that the server lists.

import { akrotiri } from "./akrotiri/look.js";
import { santorini } from "./santorini/look.js";

/** @import {Action, Rules, Update, View} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */

/**
 * @typedef {object} Scene One version of a match, to be drawn.
 * @property {Update} update
 * @property {Update[]} recent The updates of the latest turn, oldest first.
 * @property {string[]} names By seat.
 * @property {Action[]} legal Empty unless the reader may act now.
 * @property {(action: Action) => void} act
 * @property {() => void} redraw
 */

/**
 * @typedef {object} Drawing
 * @property {Child} board
 * @property {string} [instruction] What to do next, if the reader may act.
 * @property {Child} [controls]
 * @property {Child} [panel] Whatever lies beside the board.
 * @property {Record<string, (() => void) | undefined>} [keys] Shortcuts, by lower-case key.
 */

/**
 * @typedef {object} Look
 * @property {string} title
 * @property {string} pitch
 * @property {string} aim How to win, in a sentence or two.
 * @property {() => Child} cover
 * @property {(rules: Rules) => Child} guide The rules on one screen.
 * @property {(rules: Rules) => string[]} variants The options that differ from the defaults.
 * @property {(rules: Rules) => boolean} hasTeams
 * @property {(option: string, seats: number) => boolean} offers Whether a menu shows an option.
 * @property {(view: View, seat: number) => {side: number, out?: boolean, score?: number, detail?: Child}} seat
 * @property {(action: Action) => string} tell An action, to follow its player's name.
 * @property {(reason: string, actor: string, second: string) => string | undefined} ending
 * @property {() => (scene: Scene) => Drawing} table Makes a drawer, which holds a half-made action.
 */

/** @type {ReadonlyMap<string, Look>} */
export const LOOKS = new Map([
  ["santorini", santorini],
  ["akrotiri", akrotiri],
]);

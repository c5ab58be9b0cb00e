// The page knows the built-in games from the start, and the titles of others once it has asked.

import { GAME_UIS, loadGames } from "./registry.js";

/** @import {Rules} from "../api/protocol.js" */

/** @type {Promise<unknown> | undefined} */
let asked;

/** @param {Rules[]} rules Resolves when their games can be named. Failing that, they go by their ids. */
export async function learnGames(rules) {
  if (rules.every(({ game }) => GAME_UIS.has(game))) return;
  await (asked ??= loadGames().catch(() => undefined));
}

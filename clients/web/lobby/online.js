// Who is online.

import { allPages } from "../api/connect.js";
import { playerName } from "../page/names.js";
import { conjunction } from "../page/wording.js";

/** @import {OnlinePlayer} from "../api/protocol.js" */

const MOST_PAGES = 5;

/** @param {AbortSignal} signal */
export async function listOnline(signal) {
  /** @type {OnlinePlayer[]} */
  const online = [];
  let pages = 0;
  for await (const { players = [] } of allPages("LobbyService/ListOnlinePlayers", {}, signal)) {
    online.push(...players);
    if (++pages === MOST_PAGES) break;
  }
  return online;
}

/** @param {OnlinePlayer} online A house bot has no Play stream until it has compiled its search. */
export function isGettingReady({ player, bot }) {
  return Boolean(player.house && !bot);
}

/** @param {string[]} names */
export function gettingReadyWords(names) {
  const who = conjunction.format(names.map(playerName));
  return `${who} ${names.length > 1 ? "are" : "is"} getting ready, which takes up to a minute the first time.`;
}

// Who is online.

import { call } from "../api/connect.js";
import { playerName } from "../page/names.js";

/** @import {OnlinePlayer} from "../api/protocol.js" */

const MOST_PAGES = 5;

/** @param {AbortSignal} signal Until it is aborted, the server is asked until it answers. */
export async function listOnline(signal) {
  /** @type {OnlinePlayer[]} */
  const online = [];
  let pageToken = "";
  for (let page = 0; page < MOST_PAGES && (pageToken || !page); page++) {
    const request = { pageSize: 200, pageToken };
    const options = { signal, retryForMs: Infinity };
    const found = await call("LobbyService/ListOnlinePlayers", request, options);
    online.push(...(found.players ?? []));
    pageToken = found.nextPageToken ?? "";
  }
  return online;
}

/** @param {OnlinePlayer} online A house bot has no Play stream until it has compiled its search. */
export function isGettingReady({ player, bot }) {
  return Boolean(player.house && !bot);
}

/** @param {string[]} names */
export function gettingReadyWords(names) {
  const who = new Intl.ListFormat("en-GB").format(names.map(playerName));
  return `${who} ${names.length > 1 ? "are" : "is"} getting ready, which takes up to a minute the first time.`;
}

// Who is online.

import { call } from "../api/connect.js";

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

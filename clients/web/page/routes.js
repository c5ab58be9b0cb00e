// Addresses. They live in the fragment, so an invitation code never reaches a server's log.

import { load, save } from "../api/storage.js";
import { h } from "./dom.js";
import { playerName } from "./names.js";

export const LOBBY = "#/";
export const SEEK = "#/seek";

const CODES_KEPT = 50;

/**
 * @param {string} id
 * @param {{code?: string, replay?: boolean}} [options] `replay` shows it from the start.
 */
export function matchRoute(id, { code = savedInvitationCode(id), replay = false } = {}) {
  const query = String(
    new URLSearchParams({ ...(code && { code }), ...(replay && { from: "start" }) }),
  );
  return `#/match/${id}${query && `?${query}`}`;
}

/** @param {string} fragment */
export function parseMatchRoute(fragment) {
  const [, id, query] = /^#\/match\/(\w+)\/?(?:\?(.*))?/.exec(fragment) ?? [];
  if (!id) return undefined;
  const parameters = new URLSearchParams(query);
  const code = parameters.get("code") ?? undefined;
  return { id: id.toLowerCase(), code, replay: parameters.has("from") };
}

/** @param {string} name */
export function playerRoute(name) {
  return `#/player/${encodeURIComponent(name)}`;
}

/** @param {string} name Shown as a link to the player's page. */
export function playerLink(name) {
  return h("a.player-link", { key: name, href: playerRoute(name) }, playerName(name));
}

/** @param {string} [name] Without one, the ladder that has most players. */
export function ladderRoute(name = "") {
  return `#/ladder/${name}`;
}

/** @param {string} id @returns {string | undefined} */
export function savedInvitationCode(id) {
  return load("codes")?.[id];
}

/**
 * Remember a match's code, so that its link can be shown again.
 * @param {string} id
 * @param {string} code
 */
export function saveInvitationCode(id, code) {
  const codes = Object.entries({ ...load("codes"), [id]: code });
  save("codes", Object.fromEntries(codes.slice(-CODES_KEPT)));
}

/** @param {string} route Whether its screen is the one on show, however that was opened. */
export function isOnScreen(route) {
  const screen = (/** @type {string} */ fragment) =>
    fragment.toLowerCase().replace(/\/?(\?.*)?$/, "");
  return screen(route) === screen(location.hash);
}

/** @param {string} fragment The NAME and the PARTs of `#/NAME/PART/PART`. */
export function parseRoute(fragment) {
  const [, name = "", path = ""] = /^#\/(\w+)\/?([^?]*)/.exec(fragment) ?? [];
  try {
    return { name, parts: path.split("/").map(decodeURIComponent) };
  } catch {
    return { name, parts: path.split("/") };
  }
}

/** Build the current screen anew. */
export function rebuildScreen() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

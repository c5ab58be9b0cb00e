// Actions on their way to the server. One is sent until it is answered or given up, whatever screen
// the player goes on to, and after a reload too: the server applies a repeat only once.

import { callUntilAnswered, TheraError } from "../api/connect.js";
import { loadForTab, saveForTab } from "../api/storage.js";
import { attempt } from "../page/requests.js";

/** @import {RequestOf} from "../api/protocol.js" */
/** @typedef {RequestOf<"MatchService/Act"> & {matchId: string, version: number}} ActRequest */

/** Fires "change" when an action leaves, arrives or fails. */
export const outboxEvents = new EventTarget();

/** @type {Map<string, {request: ActRequest, stop: AbortController, arrived: boolean}>} By match. */
const outbox = new Map();

function changed() {
  const unanswered = [...outbox.values()].filter(({ arrived }) => !arrived);
  saveForTab(
    "outbox",
    unanswered.map(({ request }) => request),
  );
  outboxEvents.dispatchEvent(new Event("change"));
}

/** @param {string} matchId @param {number} version Whether the player has answered it. */
export function isAnswered(matchId, version) {
  return outbox.get(matchId)?.request.version === version;
}

/** @param {string} matchId Stops sending the action, because its position is no longer current. */
export function forgetAction(matchId) {
  outbox.get(matchId)?.stop.abort();
  if (outbox.delete(matchId)) changed();
}

/** @param {string} matchId A new screen has fetched the match, so it needs no delivered action. */
export function forgetIfArrived(matchId) {
  if (outbox.get(matchId)?.arrived) outbox.delete(matchId);
}

/** @param {ActRequest} request */
export async function sendAction(request) {
  const { matchId } = request;
  if (isAnswered(matchId, request.version)) return;
  forgetAction(matchId);
  const entry = { request, stop: new AbortController(), arrived: false };
  outbox.set(matchId, entry);
  changed();
  await attempt({ doing: "Sending your move", key: entry }, async (givenUp) => {
    const signal = AbortSignal.any([givenUp, entry.stop.signal]);
    try {
      await callUntilAnswered("MatchService/Act", request, signal);
      entry.arrived = true;
    } catch (error) {
      if (!(error instanceof TheraError && error.reason === "STALE_VERSION")) throw error;
    }
  });
  if (!entry.arrived && outbox.get(matchId) === entry) outbox.delete(matchId);
  changed();
}

/** Send what a reload interrupted. */
export function resumeOutbox() {
  for (const request of loadForTab("outbox") ?? []) sendAction(request);
}

// Answering a challenge, and how long there is to do that.

import { call } from "../api/connect.js";
import { confirmed } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { matchRoute } from "../page/routes.js";
import { tournamentTitle } from "../tournament/matches.js";
import { whileUnchanged } from "./my-matches.js";

/** @import {Match} from "../api/protocol.js" */

/** @type {Map<string, number | undefined>} Keyed by match id. Times are by this device's clock. */
const deadlines = new Map();

/** @param {Match} match Milliseconds, or undefined until the server has said. */
export function timeToAnswer({ id }) {
  if (!deadlines.has(id)) {
    deadlines.set(id, undefined);
    call("MatchService/GetMatch", { matchId: id, legalForms: { actions: false } }).then(
      ({ update: { dueMs = 0, elapsedMs = 0 } }) =>
        deadlines.set(id, Date.now() + dueMs - elapsedMs),
      () => undefined, // The alert is still useful without a deadline.
    );
  }
  const deadline = deadlines.get(id);
  return deadline && deadline - Date.now();
}

/** @param {Match} match */
export function accept({ id }) {
  const open = () => location.assign(matchRoute(id));
  return attemptCall("Joining the match", "MatchService/JoinMatch", { matchId: id }, open);
}

/** @param {Match} match @param {() => void} [done] */
export async function decline(match, done) {
  const consequence = `You will lose this match, and it counts in ${tournamentTitle(match)}.`;
  const ask = () =>
    confirmed("Forfeit the match?", consequence, "Forfeit it", whileUnchanged(match));
  if (match.tournamentId && !(await ask())) return;
  await attemptCall("Declining", "MatchService/DeclineMatch", { matchId: match.id }, done);
}

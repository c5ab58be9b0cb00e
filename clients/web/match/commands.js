// What a player can ask of a match besides an action: to resign, a rematch, its link, its record.

import { isOver, whileUnchanged } from "../alerts/my-matches.js";
import { call } from "../api/connect.js";
import { h } from "../page/dom.js";
import { saveFile } from "../page/files.js";
import { confirmed, copyField, openDialog } from "../page/notices.js";
import { attempt, attemptCall } from "../page/requests.js";
import { matchRoute } from "../page/routes.js";
import { conjunction, seatNames } from "../page/wording.js";
import { tournamentTitle } from "../tournament/matches.js";

/** @import {Match} from "../api/protocol.js" */
/** @import {Timeline} from "./timeline.js" */

/** @param {Timeline} timeline */
export async function resign({ match, newest: { seat: mine = 0 } }) {
  const sideOf = (/** @type {number} */ seat) => match.seats[seat].team ?? seat;
  const partners = seatNames(match).filter(
    (_, seat) => seat !== mine && sideOf(seat) === sideOf(mine),
  );
  const consequence = partners.length
    ? `You will lose this match, and so will your partner ${conjunction.format(partners)}.`
    : match.seats.length > 2
      ? "You will be out of this match."
      : "You will lose this match.";
  const places = [
    ...(match.tournamentId ? [`in ${tournamentTitle(match)}`] : []),
    ...(match.rated ? ["on the ladder"] : []),
  ];
  const counts = places.length ? ` It counts ${conjunction.format(places)}.` : "";
  if (!(await confirmed("Resign?", consequence + counts, "Resign", whileUnchanged(match)))) return;
  await attemptCall("Resigning", "MatchService/Resign", { matchId: match.id });
}

/** @param {Match} played */
export function rematch(played) {
  /** @param {AbortSignal} signal A match has only one rematch, so skip those already played. */
  async function offer(signal) {
    let match = played;
    while (isOver(match)) {
      ({ match } = await call("MatchService/Rematch", { matchId: match.id }, { signal }));
    }
    return match;
  }
  return attempt("Offering a rematch", offer, ({ id }) => location.assign(matchRoute(id)));
}

/** @param {Match} match @param {string} code */
export function shareLink({ id }, code) {
  return openDialog("Link for watchers", () => [
    h("p", "This match is private. Whoever has this link can watch it, and its rematches."),
    copyField("Link for watchers", new URL(matchRoute(id, { code }), location.href).href),
  ]);
}

/** @param {Match} match @param {string | undefined} invitationCode */
export function downloadRecord({ id, rules }, invitationCode) {
  return attempt("Fetching the record", async (signal) => {
    const request = { matchId: id, invitationCode };
    const { record } = await call("MatchService/ExportMatch", request, { signal });
    saveFile(`${rules.game}-${id}.json`, "application/json", [record, "\n"]);
  });
}

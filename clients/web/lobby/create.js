// Creating a match with the lobby's settings.

import { myMatches, mySeat } from "../alerts/my-matches.js";
import { call } from "../api/connect.js";
import { identity, randomText } from "../api/identity.js";
import { ensureNamed } from "../page/account.js";
import { notify } from "../page/notices.js";
import { attempt } from "../page/requests.js";
import { matchRoute, saveInvitationCode } from "../page/routes.js";

/** @import {Setup} from "./setup.js" */

// Seats that name no player. No name begins with a star.
export const ME = "*me";
export const OPEN = "*open";

/** @param {Setup} setup @param {string[]} seats */
export async function createMatch(setup, seats, inviteOnly = false) {
  const request = {
    ...setup.terms,
    requestId: randomText(),
    seats: seats.map((seat) =>
      seat === ME ? { creator: true } : seat === OPEN ? {} : { player: seat },
    ),
    inviteOnly,
  };
  if (!(await ensureNamed())) return;
  /** @param {AbortSignal} signal */
  async function send(signal) {
    const { match, invitationCode } = await call("MatchService/CreateMatch", request, { signal });
    if (invitationCode) saveInvitationCode(match.id, invitationCode);
    return matchRoute(match.id, { replay: !seats.includes(ME) });
  }
  await attempt(
    "Starting the match",
    send,
    (href) => location.assign(href),
    (href) => notify("The match that you asked for is ready.", { href }),
  );
}

/** @param {Setup} setup @param {string[]} others As many as fit are seated. Other seats stay open. */
export function withMe(setup, others) {
  const seats = Array.from({ length: setup.seatCount - 1 }, (_, index) => others[index] ?? OPEN);
  return seats.toSpliced(setup.pickSeat(), 0, ME);
}

/** @param {Setup} setup @param {string} name If they have yet to answer a challenge, it is shown. */
export function challenge(setup, name) {
  const unanswered = myMatches().find(
    ({ match }) =>
      match.creator === identity()?.name &&
      mySeat(match) !== undefined &&
      !match.tournamentId &&
      match.seats.some(({ player, reservedFor }) => !player && reservedFor === name),
  );
  if (!unanswered) return createMatch(setup, withMe(setup, [name]));
  location.assign(matchRoute(unanswered.match.id));
}

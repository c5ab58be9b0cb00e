// What there is to tell of the player's matches. It follows from how they stand now, and from what
// the player has seen of them in any tab.

import { identity } from "../api/identity.js";
import { load, save } from "../api/storage.js";
import { playerName } from "../page/names.js";
import { abortWords, conjunction, gameTitle, resultWords, seatNames } from "../page/wording.js";
import { isCounted, tournamentTitle, walkoverWords } from "../tournament/matches.js";
import { myPlace, mySeat } from "./my-matches.js";

/** @import {Match} from "../api/protocol.js" */

const SEEN_KEPT = 200;

/** @param {Match} match Whether the player knows that it has started, or ended. */
export function isSeen({ id, status }) {
  return load("seen")?.includes(`${id} ${status}`);
}

/** @param {Match} match */
export function markSeen(match) {
  if (isSeen(match)) return;
  save("seen", [...(load("seen") ?? []), `${match.id} ${match.status}`].slice(-SEEN_KEPT));
}

/** @param {Match} match Such as "with bob in Spring cup". */
export function withWhom(match) {
  const others = seatNames(match).filter((_, seat) => seat !== myPlace(match));
  const where = match.tournamentId ? ` in ${tournamentTitle(match)}` : "";
  return `with ${conjunction.format(others)}${where}`;
}

/** @param {Match} match */
export function offerWords(match) {
  if (match.tournamentId) return `Your match ${withWhom(match)} is ready`;
  const offer = match.rematchOf
    ? "wants a rematch"
    : `challenges you to ${gameTitle(match.rules.game)}`;
  return `${playerName(match.creator ?? "")} ${offer}`;
}

/**
 * @param {Match} match One that is over.
 * @returns {{title: string, detail: string} | undefined} Nothing, if its end is no news.
 */
export function endWords(match) {
  const { outcome, abortReason, creator = "" } = match;
  const me = identity()?.name;
  const seat = mySeat(match);
  const subject = `Your match ${withWhom(match)}`;
  if (outcome) {
    if (seat === undefined) return undefined;
    const how = { timeout: ", on time", resign: ", by resignation" }[outcome.reason] ?? "";
    const detail = `${resultWords(match, seat).replace(/!$/, "")}${how}.`;
    return { title: `${subject} is over`, detail };
  }
  if (match.tournamentId && !isCounted(match)) return undefined;
  const walkover = walkoverWords(match, me);
  if (walkover) {
    return { title: `${subject} is over`, detail: `${walkover.headline}: ${walkover.recap}` };
  }
  // A challenge that the player did not take up simply goes.
  if (seat === undefined && (creator !== me || match.tournamentId)) return undefined;
  if (abortReason === "ABORT_REASON_CANCELLED" && creator === me && !match.tournamentId) {
    return undefined;
  }
  return { title: `${subject} is off`, detail: abortWords(match) };
}

/**
 * Whether another match with the same players has made the end of this one old news.
 * @param {Match} ended @param {Match} open
 */
export function isOvertaken(ended, open) {
  const players = (/** @type {Match} */ match) => seatNames(match).sort().join();
  if (players(ended) !== players(open)) return false;
  if (!ended.outcome && !ended.tournamentId) return true;
  if (!ended.outcome && isCounted(ended) && !walkoverWords(ended)) return true;
  const isLater = Date.parse(open.createTime ?? "") >= Date.parse(ended.endTime ?? "");
  return isLater && mySeat(open) !== undefined;
}

// Matches in words.

import { genericVariants } from "../games/generic/ui.js";
import { GAME_UIS } from "../games/registry.js";
import { playerName } from "./names.js";

/** @import {Match, Rules, Seek, TimeControl} from "../api/protocol.js" */

/** @type {Record<string, string>} */
const ABORTS = {
  ABORT_REASON_NEVER_FILLED: "Its seats were not filled in time.",
  ABORT_REASON_NO_FIRST_ACTION: "The first move did not come in time.",
  ABORT_REASON_DECLINED: "The challenge was declined.",
  ABORT_REASON_CANCELLED: "Its creator cancelled it.",
  ABORT_REASON_BY_HOST: "The host stopped it.",
  ABORT_REASON_GAME_FAILED: "The game's own code failed. The host's log says how.",
  ABORT_REASON_CALLED_AWAY: "A bot was called to a tournament, so nobody wins or loses.",
  ABORT_REASON_RUNNER_LOST: "The runner of its bots was lost, so nobody wins or loses.",
  ABORT_REASON_RULES_CHANGED: "Its game was changed or removed, so nobody wins or loses.",
  ABORT_REASON_DAMAGED:
    "The server lost or damaged its record of the match, so nobody wins or loses.",
};

export const conjunction = new Intl.ListFormat("en-GB");

/** @param {Match} match */
export function abortWords(match) {
  if (match.tournamentId && match.abortReason === "ABORT_REASON_CANCELLED") {
    return "Its tournament took it back, as happens at a pause or a restart. That is nobody's loss.";
  }
  return ABORTS[match.abortReason ?? ""] ?? "It ended with no result.";
}

/** @param {Match} match */
export function seatNames(match) {
  return match.seats.map((seat) => playerName(seat.player ?? seat.reservedFor ?? "anyone"));
}

/** @param {Match} match */
export function versus(match) {
  const names = seatNames(match);
  const sides = match.seats.map(({ team }, seat) => team ?? seat);
  return [...new Set(sides)]
    .map((side) => names.filter((_, seat) => sides[seat] === side).join(" & "))
    .join(" vs ");
}

/**
 * @param {Match} match One that has finished.
 * @param {number} [seat] The viewer's.
 */
export function resultWords(match, seat) {
  const ranks = match.outcome?.ranks ?? [];
  const winners = seatNames(match).filter((_, index) => ranks[index] === 1);
  if (winners.length === ranks.length) return "A draw";
  if (seat !== undefined && ranks[seat] === 1) {
    if (winners.length === 1) return "You win!";
    return match.seats[seat].team === undefined ? "You share the win!" : "Your team wins!";
  }
  return `${conjunction.format(winners)} ${winners.length > 1 ? "win" : "wins"}`;
}

/** @param {Seek} terms */
export function termsWords({ rules, timeControl, rated }) {
  return [clockWords(timeControl), rated ? "rated" : "casual", ...variants(rules)].join(" · ");
}

/** @param {Rules} rules What tells them from their game's other rule sets, besides the seats. */
export function variants(rules) {
  return GAME_UIS.get(rules.game)?.variants(rules) ?? genericVariants(rules);
}

/** @param {string} game */
export function gameTitle(game) {
  return GAME_UIS.get(game)?.title ?? game;
}

/** @param {TimeControl} [control] */
export function clockWords({ baseMs, incrementMs, perTurnMs } = {}) {
  if (perTurnMs) return `${duration(perTurnMs)} a turn`;
  if (!baseMs) return "no clock";
  return duration(baseMs) + (incrementMs ? ` + ${duration(incrementMs)}` : "");
}

/** @param {number} ms */
export function duration(ms) {
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000} h`;
  return ms % 60_000 === 0 ? `${ms / 60_000} min` : `${ms / 1000} s`;
}

/** @param {number} ms Shown as a clock shows it: "4:07". */
export function clockFace(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (/** @type {number} */ number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

/** @param {number} ms Time left: as on a clock in its last hour, and in round words before. */
export function timeWords(ms) {
  const hours = Math.round(ms / 3_600_000);
  if (ms < 3_600_000) return clockFace(ms);
  if (hours < 3) return `${Math.floor(ms / 60_000)} minutes`;
  return hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`;
}

/** @param {number} ms The time that something took: "0.4 s", "12 s", "2:05". */
export function tookWords(ms) {
  if (ms >= 59_500) return clockFace(Math.round(ms / 1000) * 1000);
  return `${(ms / 1000).toFixed(ms < 9950 ? 1 : 0)} s`;
}

/** @param {number} seat The protocol counts seats from 0, so the page names them by their order. */
export function ordinal(seat) {
  return ["1st", "2nd", "3rd"][seat] ?? `${seat + 1}th`;
}

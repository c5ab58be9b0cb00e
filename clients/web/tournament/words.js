// Tournaments in words, and their addresses.

import { playerName } from "../page/names.js";
import { gameTitle } from "../page/wording.js";

/** @import {Format, Pairing, Tournament} from "../api/protocol.js" */

export const TOURNAMENTS = "#/tournaments";
export const NEW_TOURNAMENT = "#/tournaments/new";

/** @type {Record<Format, string>} */
export const FORMATS = {
  TOURNAMENT_FORMAT_ROUND_ROBIN: "Round robin",
  TOURNAMENT_FORMAT_SWISS: "Swiss",
  TOURNAMENT_FORMAT_KNOCKOUT: "Knockout",
};

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {string} id */
export function tournamentRoute(id) {
  return `#/tournament/${id}`;
}

/** @param {string} text Names, as people type or paste them. */
export function readNames(text) {
  return text.split(/[\s,;@]+/).filter(Boolean);
}

/** @param {number} [points] */
export function pointWords(points = 0) {
  if (points % 1 === 0.5) return `${Math.floor(points) || ""}½`;
  return String(Math.round(100 * points) / 100);
}

/** @param {Tournament} tournament */
export function hasStarted({ status, round }) {
  return (
    status !== "TOURNAMENT_STATUS_OPEN" && !(status === "TOURNAMENT_STATUS_CANCELLED" && !round)
  );
}

/** @param {Tournament} tournament */
export function kindWords({ setup, entrantCount = 0 }) {
  const entrants = `${entrantCount} ${entrantCount === 1 ? "entrant" : "entrants"}`;
  return [gameTitle(setup.rules.game), FORMATS[setup.format], entrants].join(" · ");
}

/** @param {Tournament} tournament */
export function progressWords({
  setup,
  status,
  round,
  roundCount,
  decidedCount = 0,
  matchCount = 0,
}) {
  const byRounds = round && setup.format !== "TOURNAMENT_FORMAT_ROUND_ROBIN";
  const done = `${decidedCount} of ${matchCount} matches`;
  const starts = setup.startTime && `Starts ${MOMENT.format(new Date(setup.startTime))}`;
  return {
    TOURNAMENT_STATUS_OPEN: starts || (setup.open ? "Open to all" : "Not started"),
    TOURNAMENT_STATUS_RUNNING: byRounds ? `Round ${round} of ${roundCount} · ${done}` : done,
    TOURNAMENT_STATUS_PAUSED: `Paused · ${done}`,
    TOURNAMENT_STATUS_FINISHED: "Finished",
    TOURNAMENT_STATUS_CANCELLED: "Cancelled",
  }[status];
}

/** @param {Pairing} pairing */
export function playersWords({ players }) {
  return players.map(playerName).join(" vs ");
}

/** @param {Pairing} pairing Whether it has no result because its game failed. */
export function hasFailed({ status }) {
  return status === "PAIRING_STATUS_GAME_FAILED";
}

/** @param {Pairing} pairing Who forfeited it, and why. */
export function forfeitWords({ players, forfeits = [] }) {
  return forfeits
    .map(({ seat = 0, description }) => `${playerName(players[seat])} ${description}`)
    .join(", ");
}

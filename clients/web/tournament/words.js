// Tournaments in words, and their addresses.

import { sizeWords } from "../hand-in/words.js";
import { playerName, trueName } from "../page/names.js";
import { conjunction, duration, gameTitle } from "../page/wording.js";

/** @import {Format, Pairing, Tournament} from "../api/protocol.js" */

export const TOURNAMENTS = "#/tournaments";
export const NEW_TOURNAMENT = "#/tournaments/new";

/** @type {Record<Format, string>} */
export const FORMATS = {
  TOURNAMENT_FORMAT_ROUND_ROBIN: "Round robin",
  TOURNAMENT_FORMAT_SWISS: "Swiss",
  TOURNAMENT_FORMAT_KNOCKOUT: "Knockout",
  TOURNAMENT_FORMAT_LEAGUE: "League",
};

export const GRACES = [
  ["30000", "30 seconds"],
  ["120000", "2 minutes"],
  ["600000", "10 minutes"],
  ["3600000", "1 hour"],
  ["86400000", "1 day"],
];

/** Those who lose for one of these were there, and played. Every other cause is a forfeit. */
const LOST_IN_PLAY = new Set(["crashed", "illegal", "slow", "resigned"]);

export const SEATED_UNASKED =
  "As the organiser, you are seated in your matches without being asked.";

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {string} id */
export function tournamentRoute(id) {
  return `#/tournament/${id}`;
}

/** @param {string} text Names, as people type or paste them, or as the page shows them. */
export function readNames(text) {
  return (text.match(/[^\s,;@]+( \(guest\))?/g) ?? []).map(trueName);
}

/** @param {string} time */
export function momentWords(time) {
  return MOMENT.format(new Date(time));
}

/** @param {number} count @param {string} one @param {string} many */
export function counted(count, one, many) {
  return `${count} ${count === 1 ? one : many}`;
}

/** @param {number} [points] */
export function pointWords(points = 0) {
  return String(Math.round(100 * points) / 100);
}

/** @param {Tournament} tournament */
export function hasStarted({ status, round }) {
  return (
    status !== "TOURNAMENT_STATUS_OPEN" && !(status === "TOURNAMENT_STATUS_CANCELLED" && !round)
  );
}

/** @param {Tournament} tournament Whether it is a league whose final has begun. */
export function isFinal({ league }) {
  return league?.phase === "LEAGUE_PHASE_FINAL";
}

/** @param {Partial<Tournament>} tournament @param {number} round */
export function roundWords({ league }, round) {
  return league ? ["Ladder", "Final"][round - 1] : `Round ${round}`;
}

/** @param {Tournament} tournament */
export function kindWords({ setup, entrantCount = 0 }) {
  const entrants = counted(entrantCount, "entrant", "entrants");
  return [gameTitle(setup.rules.game), FORMATS[setup.format], entrants].join(" · ");
}

/** @param {Tournament} tournament */
export function scheduleWords({ setup, league, roundCount }) {
  const { rules, format, matchesPerPair = 0, graceMs = 0, finalMatches = 0, handIn } = setup;
  const rounds = format === "TOURNAMENT_FORMAT_SWISS" && (setup.rounds ?? roundCount);
  const table = rules.seatCount > 2 ? "table" : "pair";
  return [
    `${rules.seatCount} seats`,
    rounds && counted(rounds, "round", "rounds"),
    league
      ? `a final of ${counted(finalMatches, "match", "matches")} each`
      : `${counted(matchesPerPair, "match", "matches")} for each ${table}`,
    setup.randomOpenings && "random openings",
    handIn
      ? `handed-in bots, with ${sizeWords(handIn.memoryBytes ?? 0)} of memory`
      : `waits ${duration(graceMs)} for the absent`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Tournament} tournament */
export function progressWords({
  setup,
  status,
  league,
  round,
  roundCount,
  entrantCount = 0,
  decidedCount = 0,
  matchCount = 0,
}) {
  const byRounds = round && !league && setup.format !== "TOURNAMENT_FORMAT_ROUND_ROBIN";
  const done = league ? leagueWords(league, status) : `${decidedCount} of ${matchCount} matches`;
  const waitsFor =
    entrantCount < setup.rules.seatCount ? "it has enough entrants" : "all versions are in";
  const isDue =
    Date.parse(setup.startTime ?? "") <= Date.now() &&
    (setup.handIn || entrantCount < setup.rules.seatCount);
  const starts =
    setup.startTime &&
    (isDue ? `Starts once ${waitsFor}` : `Starts ${momentWords(setup.startTime)}`);
  return {
    TOURNAMENT_STATUS_OPEN: starts || (setup.open ? "Open to all" : "Not started"),
    TOURNAMENT_STATUS_RUNNING: byRounds ? `Round ${round} of ${roundCount} · ${done}` : done,
    TOURNAMENT_STATUS_PAUSED: `Paused · ${done}`,
    TOURNAMENT_STATUS_FINISHED: "Finished",
    TOURNAMENT_STATUS_CANCELLED: "Cancelled",
  }[status];
}

/** @param {Tournament["league"] & {}} league @param {Tournament["status"]} status */
function leagueWords(league, status) {
  const { phase, ladderDecidedCount = 0, finalDecidedCount = 0, finalMatchCount = 0 } = league;
  if (phase === "LEAGUE_PHASE_FINAL")
    return `Final · ${finalDecidedCount} of ${finalMatchCount} matches`;
  const rests = phase === "LEAGUE_PHASE_RESTING" && status === "TOURNAMENT_STATUS_RUNNING";
  const played = `Ladder · ${counted(ladderDecidedCount, "match", "matches")}`;
  return rests ? `${played} · resting until a new version comes` : played;
}

/** @param {Tournament} tournament To follow its progress. */
export function winnerWords({ status, winners = [] }) {
  if (status !== "TOURNAMENT_STATUS_FINISHED") return "";
  if (!winners.length) return ", with no winner";
  const names = winners.length < 4 ? conjunction.format(winners.map(playerName)) : winners.length;
  return `: ${names} ${winners.length > 1 ? "share first place" : "wins"}`;
}

/** @param {Pairing} pairing */
export function playersWords({ players, versions = [] }) {
  return players
    .map((name, seat) => playerName(name) + (versions[seat] ? ` v${versions[seat]}` : ""))
    .join(" vs ");
}

/** @param {Pairing} pairing Whether it has no result because its game, or its runners, failed. */
export function hasFailed({ status }) {
  return status === "PAIRING_STATUS_GAME_FAILED";
}

/** @param {Pairing[]} failed Why they have no result. */
export function failureWords(failed) {
  const culprits = failed.map(({ reason }) => (reason === "runner_lost" ? "runners" : "the game"));
  return `${[...new Set(culprits)].sort().join(" or ")} failed`;
}

/** @param {Pairing} pairing Who forfeited it, and why. */
export function forfeitWords({ players, forfeits = [] }) {
  return forfeits
    .map(({ seat = 0, description }) => `${playerName(players[seat])} ${description}`)
    .join(", ");
}

/** @param {Pairing} pairing One that has a result. @param {string} [viewer] */
export function verdictWords({ players, points = [] }, viewer) {
  const best = Math.max(0, ...points);
  const winners = players.filter((_, seat) => best && points[seat] === best);
  if (winners.length === players.length) return "A draw";
  if (viewer && players.includes(viewer)) return winners.includes(viewer) ? "You win" : "You lose";
  const names = conjunction.format(winners.map(playerName)) || "Nobody";
  return `${names} ${winners.length > 1 ? "win" : "wins"}`;
}

/** @param {{cause?: string}} loss */
export function isForfeit({ cause = "" }) {
  return !LOST_IN_PLAY.has(cause);
}

/**
 * Its round, its result, and how that came about.
 * @param {Partial<Tournament>} tournament @param {Pairing} pairing
 */
export function pairingDetails(tournament, pairing) {
  const { round, status, matchId, points, forfeits, onlyFor, rulings } = pairing;
  return [
    roundWords(tournament, round),
    points?.map(pointWords).join("–"),
    status === "PAIRING_STATUS_CALLED" && (matchId ? "under way" : "waits for a runner"),
    hasFailed(pairing) && `no result: ${failureWords([pairing])}`,
    forfeits && `${forfeits.some(isForfeit) ? "forfeit: " : ""}${forfeitWords(pairing)}`,
    onlyFor && `counts only for ${playerName(onlyFor)}`,
    rulings && `${rulings.length > 1 ? "rulings" : "ruling"} ${rulings.join(", ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

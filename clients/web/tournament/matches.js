// A match's part in its tournament, which the match itself knows only by its id.

import { isOver } from "../alerts/my-matches.js";
import { callUntilAnswered, TheraError } from "../api/connect.js";
import { h } from "../page/dom.js";
import { forfeitWords, roundWords, tournamentRoute, verdictWords } from "./words.js";

/** @import {Match, Pairing, Tournament} from "../api/protocol.js" */

/** @type {Map<string, Tournament>} By their ids. */
const tournaments = new Map();
/** @type {Map<string, Pairing | undefined>} By the match's id. One that was replaced has none. */
const pairings = new Map();
/** @type {Map<string, Promise<void>>} Each screen asks anew, since a referee may change either. */
const asked = new Map();
addEventListener("hashchange", () => asked.clear());

/** @param {string} key @param {() => Promise<void>} ask A refusal leaves the words less exact. */
function askOnce(key, ask) {
  const refused = (/** @type {unknown} */ error) => {
    if (!(error instanceof TheraError)) throw error;
  };
  if (!asked.has(key)) asked.set(key, ask().catch(refused));
  return asked.get(key);
}

/** @param {Match[]} matches Resolves when their tournaments can be named, and their forfeits told. */
export async function learnTournaments(matches) {
  for (const match of matches) {
    const { tournamentId } = match;
    if (!tournamentId) continue;
    await askOnce(tournamentId, async () => {
      const answer = await callUntilAnswered("TournamentService/GetTournament", { tournamentId });
      tournaments.set(tournamentId, answer.tournament);
    });
    if (match.status === "MATCH_STATUS_ABORTED") await learnPairing(match);
  }
}

/** @param {Match} match One of a tournament. */
export function learnPairing(match) {
  const { id: matchId, tournamentId, seats } = match;
  const key = `${matchId} ${isOver(match)}`;
  return askOnce(key, async () => {
    const request = { tournamentId, matchId, player: seats[0].reservedFor };
    const answer = await callUntilAnswered("TournamentService/ListPairings", request);
    pairings.set(matchId, answer.pairings?.[0]);
    if (isOver(match) && !isCounted(match)) asked.delete(key);
  });
}

/** @param {Match} match Whether its tournament has taken in its end, which takes a moment. */
export function isCounted({ id }) {
  return pairings.has(id) && pairings.get(id)?.status !== "PAIRING_STATUS_CALLED";
}

/** @param {Match} match */
export function tournamentTitle({ tournamentId = "" }) {
  return tournaments.get(tournamentId)?.setup.title ?? "a tournament";
}

/** @param {Match} match Nothing, unless it is a tournament's. */
export function tournamentLink(match) {
  if (!match.tournamentId) return undefined;
  const round = pairings.get(match.id)?.round;
  const link = h("a", { href: tournamentRoute(match.tournamentId) }, tournamentTitle(match));
  const stage = round && roundWords(tournaments.get(match.tournamentId) ?? {}, round);
  return h("p.part-of", link, stage && ` · ${stage.toLowerCase()}`);
}

/** @param {Match} match */
export function backToTournament({ tournamentId }) {
  const href = tournamentId && tournamentRoute(tournamentId);
  return href && h("a.button.primary", { href }, "Back to the tournament");
}

/**
 * @param {Match} match One that was aborted.
 * @param {string} [viewer]
 * @returns {{headline: string, recap: string} | undefined} Nothing, unless it gave a result.
 */
export function walkoverWords({ id }, viewer) {
  const pairing = pairings.get(id);
  if (pairing?.status !== "PAIRING_STATUS_DECIDED") return undefined;
  const verdict = verdictWords(pairing, viewer);
  if (!pairing.forfeits) return { headline: verdict, recap: "A referee gave this result." };
  return { headline: `${verdict} by forfeit`, recap: `${forfeitWords(pairing)}.` };
}

/** @param {Match} match One that has finished. Empty unless a referee has overruled its result. */
export function overruledWords(match) {
  if (!isCounted(match)) return "";
  const pairing = pairings.get(match.id);
  if (pairing?.status !== "PAIRING_STATUS_DECIDED") return "After a ruling, it no longer counts.";
  const isRuled = pairing.reason === "ruling" || pairing.forfeits?.some(isDisqualification);
  return isRuled ? `After a ruling, it counts otherwise: ${verdictWords(pairing)}.` : "";
}

/** @param {{cause?: string}} loss */
function isDisqualification({ cause }) {
  return cause === "disqualified";
}

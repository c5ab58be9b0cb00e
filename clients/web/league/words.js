// A league's ratings in words, and its addresses.

import { counted, hasStarted, isFinal } from "../tournament/words.js";

/** @import {Standing, Tournament} from "../api/protocol.js" */

/** @typedef {{rating?: number, ratingLow?: number, ratingHigh?: number}} Rated */
/** @typedef {Required<Rated>} Estimate */

export const CLOSE = "≈";
export const CLOSE_MEANS = "cannot be told from the next one down";

/** @param {string} id @param {string} player */
export function progressRoute(id, player) {
  return `#/progress/${id}/${encodeURIComponent(player)}`;
}

/** @param {string} id */
export function projectorRoute(id) {
  return `#/projector/${id}`;
}

/** @template {Rated} T @param {T} rated @returns {rated is T & Estimate} */
export function isRated(rated) {
  return rated.rating !== undefined;
}

/** @param {Estimate} estimate */
export function marginWords({ rating, ratingHigh }) {
  return `±${Math.round(ratingHigh - rating)}`;
}

/** @param {Estimate} estimate */
export function ratingWords(estimate) {
  return `${Math.round(estimate.rating)} ${marginWords(estimate)}`;
}

/** @param {Tournament} tournament What its ratings count for. */
export function phaseWords(tournament) {
  if (isFinal(tournament)) return "These ratings are of the final alone, which decides the ranks.";
  return "The ladder is practice: only the final, after the deadline, decides the ranks.";
}

/** @param {Tournament} tournament @param {Standing} standing Where it stands, in sentences. */
export function placeWords(tournament, standing) {
  const { rank, version, played = 0, placing, withdrawn, disqualified, baseline } = standing;
  if (disqualified) return "Disqualified.";
  if (!version && !baseline) return withdrawn ? "Withdrawn." : "No version is in play.";
  if (!isRated(standing)) {
    if (withdrawn) return "Withdrawn, and unranked.";
    const stage = !hasStarted(tournament) ? "" : isFinal(tournament) ? " in the final" : "";
    return `${baseline ? "It" : `Version ${version}`} has not played${stage} yet.`;
  }
  const ranked = tournament.standings?.filter(isRated).length;
  const stage = isFinal(tournament) ? "in the final" : "on the ladder";
  return [
    `Place ${rank} of ${ranked} ${stage}${version ? `, with version ${version}` : ""}:`,
    `rated ${ratingWords(standing)} after ${counted(played, "match", "matches")}.`,
    placing && "It is still being placed, and may move far.",
    withdrawn && "Withdrawn.",
  ]
    .filter(Boolean)
    .join(" ");
}

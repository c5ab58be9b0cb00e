// A league's ratings in words, and its addresses.

import { h } from "../page/dom.js";
import { counted, isFinal } from "../tournament/words.js";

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

/** @param {Tournament} tournament @param {Standing} standing */
export function placeLine(tournament, standing) {
  const [headline, ...rest] = placeSentences(tournament, standing);
  return h("p", h("strong", headline), " ", rest.filter(Boolean).join(" "));
}

/** @param {Tournament} tournament @param {Standing} standing */
function placeSentences(tournament, standing) {
  const { rank, version, played = 0, placing, withdrawn, disqualified, baseline } = standing;
  const stage = isFinal(tournament) ? "in the final" : "on the ladder";
  const bot = version ? `Version ${version}` : "It";
  if (disqualified) return ["Disqualified."];
  if (!isRated(standing)) {
    if (withdrawn) return ["Withdrawn, and unranked."];
    return [version || baseline ? `${bot} has not played ${stage} yet.` : "No version is in play."];
  }
  return [
    `Place ${rank} of ${tournament.standings?.filter(isRated).length} ${stage}.`,
    `${bot} is rated ${ratingWords(standing)} after ${counted(played, "match", "matches")}.`,
    placing && "It is still being placed, and may move far.",
    withdrawn && "It has been withdrawn.",
  ];
}

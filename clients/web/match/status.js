// Where a match stands, in words.

import { abortWords, conjunction, resultWords, seatNames } from "../page/wording.js";
import { deed } from "./history.js";

/** @import {Outcome} from "../api/protocol.js" */
/** @import {Look} from "../games/looks.js" */
/** @import {Timeline} from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {Look} look
 * @returns {{headline: string, story: string}}
 */
export function status({ shown, newest, match, recent, mode }, look) {
  const { seat, toMove, outcome, event } = shown;
  const names = seatNames(match);
  const actor = event.seat === seat ? "You" : names[event.seat ?? 0];
  const deeds = recent.map((update) => deed(update.event, look));
  const story = deeds.length ? `${actor} ${conjunction.format(deeds)}.` : "";
  if (outcome) {
    const second = names.filter((_, index) => outcome.ranks[index] === 2).join(" and ");
    const ending = look.ending(outcome.reason, actor, second) ?? story;

    return { headline: resultWords(match, seat), story: ending + scoreWords(outcome) };
  }
  if (toMove === undefined) return { headline: "This match is off", story: abortWords(match) };
  if (mode !== "live" && shown !== newest && newest.legal)
    return { headline: "Looking back, on your turn", story };
  if (mode === "paused" && shown !== newest) return { headline: "Looking back", story };
  return {
    headline: toMove === seat && shown === newest ? "Your turn" : `${names[toMove]} to move`,
    story,
  };
}

/** @param {Outcome} outcome The winner's score comes first. */
function scoreWords({ scores, ranks, reason }) {
  if (!scores || reason === "resign" || reason === "timeout") return "";
  const [best, next] = scores.toSorted((a, b) => b - a);
  const broken = best === next && ranks.includes(2);
  return ` The score is ${best} to ${next}${broken ? ", so the tie-break decides" : ""}.`;
}

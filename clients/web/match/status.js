// Where a match stands, in words.

import { abortWords, conjunction, resultWords, seatNames } from "../page/wording.js";
import { describeEvent } from "./history.js";

/** @import {Outcome} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {GameUI} ui
 * @returns {{headline: string, recap: string}}
 */
export function status({ shown, newest, match, recent, mode }, ui) {
  const { seat, toMove, outcome, event } = shown;
  const names = seatNames(match);
  const actor = event.seat === seat ? "You" : names[event.seat ?? 0];
  const descriptions = recent.map((update) => describeEvent(update.event, ui));
  const recap = descriptions.length ? `${actor} ${conjunction.format(descriptions)}.` : "";
  if (outcome) {
    const second = names.filter((_, index) => outcome.ranks[index] === 2).join(" and ");
    const ending = ui.describeEnding(outcome.reason, actor, second) ?? recap;

    return { headline: resultWords(match, seat), recap: ending + scoreWords(outcome) };
  }
  if (toMove === undefined) return { headline: "This match is off", recap: abortWords(match) };
  if (mode !== "live" && shown !== newest && newest.legal)
    return { headline: "Looking back, on your turn", recap };
  if (mode === "paused" && shown !== newest) return { headline: "Looking back", recap };
  return {
    headline: toMove === seat && shown === newest ? "Your turn" : `${names[toMove]} to move`,
    recap,
  };
}

/** @param {Outcome} outcome The winner's score comes first. */
function scoreWords({ scores, ranks, reason }) {
  if (!scores || reason === "resign" || reason === "timeout") return "";
  const [best, next] = scores.toSorted((a, b) => b - a);
  const broken = best === next && ranks.includes(2);
  return ` The score is ${best} to ${next}${broken ? ", so the tie-break decides" : ""}.`;
}

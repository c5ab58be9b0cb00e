// Where a match stands, in words.

import { abortWords, resultWords, seatNames } from "../page/wording.js";
import { deed } from "./history.js";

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
  const story = deeds.length ? `${actor} ${deeds.join(", ")}.` : "";
  if (outcome) {
    const ending = look.ending(outcome.reason, actor) ?? story;
    const scores = outcome.scores ? ` The score is ${outcome.scores.join(" to ")}.` : "";
    return { headline: resultWords(match, seat), story: ending + scores };
  }
  if (toMove === undefined) return { headline: "This match is off", story: abortWords(match) };
  if (mode === "paused" && shown !== newest) return { headline: "Looking back", story };
  return {
    headline: toMove === seat && shown === newest ? "Your turn" : `${names[toMove]} to move`,
    story,
  };
}

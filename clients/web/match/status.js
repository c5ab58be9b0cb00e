// Where a match stands, in words.

import { identity } from "../api/identity.js";
import { abortWords, conjunction, resultWords, seatNames, timeWords } from "../page/wording.js";
import { isCounted, walkoverWords } from "../tournament/matches.js";
import { consequences, describeEvent } from "./history.js";
import { isPlayed } from "./timeline.js";

/** @import {Match, Update} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

/** A turn can have a hundred actions, and the prompt must leave room for the board. */
const MOST_RECAPPED = 5;

/**
 * @param {Timeline} timeline
 * @param {GameUI} ui
 * @returns {{headline: string, recap: string}}
 */
export function status(timeline, ui) {
  const { shown, newest, match, recent, mode } = timeline;
  const { seat, toMove, outcome, event, view = {} } = shown;
  const names = seatNames(match);
  const actor = event.seat === seat ? "You" : names[event.seat ?? 0];
  const descriptions = recent
    .slice(-MOST_RECAPPED)
    .map((update) => describeEvent(update.event, ui));
  const effects = recent.flatMap((update) => consequences(timeline, update, ui, names));
  const recap = descriptions.length
    ? [`${actor} ${conjunction.format(descriptions)}.`, ...effects].join(" ")
    : event.backToVersion
      ? `${actor} took an action back.`
      : "";
  if (outcome) {
    const seconds = [...names.keys()].filter((each) => outcome.ranks[each] === 2);
    const second = conjunction.format(seconds.map((each) => (each === seat ? "You" : names[each])));
    const ending = ui.describeEnding(outcome.reason, actor, second) ?? recap;
    return { headline: resultWords(match, seat), recap: ending + scoreWords(shown, ui) };
  }
  if (shown.whyNoView && shown !== newest) return { headline: "Looking back", recap };
  if (toMove === undefined) return unplayedWords(match);
  if (timeline.lookingBack) return { headline: lookingBack(timeline), recap };
  if (mode === "paused" && shown !== newest) return { headline: "Looking back", recap };
  if (seat !== undefined && ui.seatInfo(view, seat, shown.picture).out) {
    return { headline: `You are out. ${names[toMove]} to move`, recap };
  }
  return {
    headline: toMove === seat && shown === newest ? "Your turn" : `${names[toMove]} to move`,
    recap,
  };
}

/** @param {Match} match One that was aborted. */
export function unplayedWords(match) {
  if (match.tournamentId && !isCounted(match)) {
    return { headline: "This match is over", recap: "Its tournament has yet to give the result." };
  }
  const off = { headline: "This match is off", recap: abortWords(match) };
  return walkoverWords(match, identity()?.name) ?? off;
}

/**
 * What the rules have done by themselves since the viewer last acted, which the recap no longer has.
 * @param {Timeline} timeline @param {GameUI} ui
 */
export function earlierConsequences(timeline, ui) {
  const { positions, shown, recent, match } = timeline;
  const { seat, event, outcome, view = {} } = shown;
  if (
    seat === undefined ||
    outcome ||
    event.seat === seat ||
    ui.seatInfo(view, seat, shown.picture).out
  )
    return [];
  const earlier = positions.filter(({ version }) => version < (recent[0] ?? shown).version);
  const since = earlier.findLastIndex((update) => update.event.seat === seat);
  return earlier
    .slice(Math.max(0, since))
    .flatMap((update) => consequences(timeline, update, ui, seatNames(match)));
}

/** @param {Timeline} timeline */
function lookingBack({ newest: { legal, outcome, toMove, seat }, match }) {
  if (legal) return "Looking back, on your turn";
  if (outcome) return `Looking back. It is over: ${resultWords(match, seat)}`;
  if (toMove === undefined) return "Looking back. The match is off";
  return `Looking back. Now ${seatNames(match)[toMove]} is to move`;
}

/**
 * The deadline that a match under way has, if it is not the one on the players' clocks.
 * @param {Timeline} timeline
 */
export function deadlineWords({ newest, match, elapsed }) {
  const { toMove, seat, event, clocksMs, dueMs = 0 } = newest;
  if (toMove === undefined) return "";
  const left = timeWords(dueMs - elapsed);
  if (!isPlayed(event) && match.tournamentId) {
    return toMove === seat
      ? `You lose if you do not move within ${left}.`
      : `${seatNames(match)[toMove]} loses if they do not move within ${left}.`;
  }
  if (!isPlayed(event) && !event.backToVersion) return `Called off in ${left} if nobody moves.`;
  if (clocksMs) return "";
  return toMove === seat
    ? `You lose if this turn takes another ${left}.`
    : `${seatNames(match)[toMove]} has ${left} left for this turn.`;
}

/** @param {Update} update @param {GameUI} ui The winner's score comes first. */
function scoreWords({ outcome, view = {} }, ui) {
  const { scores, ranks = [], reason } = outcome ?? {};
  if (!scores || reason === "resign" || reason === "timeout") return "";
  const [best, next] = scores.toSorted((a, b) => b - a);
  const score = ` The score is ${best} to ${next}`;
  if (best !== next || !ranks.includes(2)) return `${score}.`;
  return `${score}, so ${ui.describeTieBreak?.(view) ?? "the game's tie-break decides"}.`;
}

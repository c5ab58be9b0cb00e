// The card with a record's analysis: a graph of each side's chances, and where the match was lost.

import { emblem, sideColour } from "../games/pieces.js";
import { describeEvent, inTurns } from "../match/history.js";
import { h } from "../page/dom.js";

/** @import {MatchEvent} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Moment} from "./record.js" */
/** @import {FullRecord, Review} from "./records.js" */

const [WIDTH, HEIGHT, LEFT, EDGE] = [300, 104, 30, 7];
/** The least loss of chance that is worth telling. */
const NOTICEABLE = 0.03;
/** So that no side is told from another by its colour alone. */
const DASHES = ["none", "5 4", "0.1 4", "9 4 0.1 4"];

/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * Each side's chance in whole percents. The running total is rounded, so that they add up to 100.
 * @param {Review} review @param {number[]} chances By seat.
 */
function percents({ sides }, chances) {
  let total = 0;
  return sides.map(([seat]) => {
    const before = Math.round(100 * total);
    total += chances[seat];
    return `${Math.round(100 * total) - before}%`;
  });
}

/** @param {MatchEvent} event @param {GameUI} ui Its words and, unless they have it, its notation. */
export function actionWords(event, ui) {
  const { action, notation } = event;
  return describeEvent(event, ui) + (action && !action.generic ? ` (${notation})` : "");
}

/**
 * Advice rests on what the mover knew, so a seat is given only its own, and nobody is given it on
 * an action that is secret from them.
 * @param {FullRecord} record @param {number} at
 */
function mayAdvise({ updates }, at) {
  const { seat, event } = updates[at + 1] ?? {};
  return event !== undefined && !event.secret && (seat === undefined || seat === event.seat);
}

/**
 * The bot's action in that position, if it is not the one that was played.
 * @param {FullRecord} record @param {number} at @param {Review} [review]
 */
export function betterAction(record, at, review) {
  const step = review?.actions[at];
  return step && mayAdvise(record, at) && step.best !== step.action ? step.best_action : undefined;
}

/** @param {Moment} moment */
export function reviewCard(moment) {
  const { answer } = moment;
  if (!answer) return undefined;
  const { review, error, done } = answer;
  return h(
    "section.card.stack.review",
    { "aria-label": "Analysis" },
    h("h2", "Chances of winning"),
    review && [graph(moment, review), legend(moment, review), verdict(moment, review)],
    review && mistakes(moment, review),
    error && h("p.quiet", error),
    done !== undefined && [
      h("progress", { value: done, "aria-label": "Analysis" }),
      h("p.quiet", done ? "Analysing the match." : "Starting. The first time can take a minute."),
    ],
  );
}

/** @param {Review} review By position, and then by seat. */
function chancesOf(review) {
  return [...review.actions.map(({ chances }) => chances), review.last_chances];
}

/** @param {Moment} moment @param {number} seat */
function sideOf({ ui, timeline }, seat) {
  return ui.seatInfo(timeline.shown.view ?? {}, seat, timeline.shown.picture).side;
}

/** @param {Moment} moment @param {Review} review */
function graph(moment, review) {
  const { record, at, timeline } = moment;
  const chances = chancesOf(review);
  const step = (WIDTH - LEFT - EDGE) / record.actions;
  const x = (/** @type {number} */ place) => LEFT + place * step;
  const y = (/** @type {number} */ chance) => EDGE + (1 - chance) * (HEIGHT - 2 * EDGE);

  /** @param {PointerEvent & {currentTarget: Element}} event */
  function seek(event) {
    if (!event.buttons) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const place = Math.round((((event.clientX - left) / width) * WIDTH - LEFT) / step);
    timeline.step(place - (timeline.shown.version - 1));
  }

  return h(
    "svg.graph",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": "Each side's chance of winning, from the first action to the last",
      onpointerdown: seek,
      onpointermove: seek,
    },
    [0, 0.5, 1].map((level) => [
      h("path.level", { d: `M${LEFT} ${y(level)}H${WIDTH - EDGE}` }),
      h("text", { x: LEFT - 4, y: y(level) }, percent(level)),
    ]),
    h("path.now", { d: `M${x(at)} 1V${HEIGHT - 1}` }),
    review.sides.map(([seat], index) =>
      h("polyline", {
        points: chances.map((each, place) => `${x(place)},${y(each[seat])}`).join(" "),
        ...stroke(moment, seat, index),
      }),
    ),
    review.lost_at.map((place) =>
      h("circle.mistake", {
        cx: x(place),
        cy: y(chances[place][review.actions[place].seat]),
        r: 4,
      }),
    ),
  );
}

/** @param {Moment} moment @param {number} seat @param {number} index Of its side. */
function stroke(moment, seat, index) {
  return {
    stroke: sideColour(sideOf(moment, seat)),
    "stroke-dasharray": DASHES[index % DASHES.length],
  };
}

/** @param {Moment} moment @param {Review} review */
function legend(moment, review) {
  const chances = percents(review, chancesOf(review)[moment.at]);
  return h(
    "ul.sides",
    review.sides.map((seats, index) =>
      h(
        "li",
        emblem(sideOf(moment, seats[0])),
        h(
          "svg.key",
          { viewBox: "0 0 26 6", "aria-hidden": true },
          h("polyline", { points: "2,3 24,3", ...stroke(moment, seats[0], index) }),
        ),
        h("span", seats.map((seat) => moment.names[seat]).join(" and ")),
        h("b", chances[index]),
      ),
    ),
  );
}

/** @param {Moment} moment @param {Review} review On the action that comes next. */
function verdict({ record, at, ui, names }, review) {
  const step = review.actions.at(at);
  const better = betterAction(record, at, review);
  if (step && !mayAdvise(record, at)) {
    return h("p.verdict.quiet", `For advice here, choose ${names[step.seat]} under "Seen by".`);
  }
  if (!step || !better)
    return h("p.verdict.quiet", step?.best && `${review.bot} would have played the same.`);
  const side = review.sides.findIndex((seats) => seats.includes(step.seat));
  const cost =
    step.loss < NOTICEABLE
      ? "It makes little difference."
      : `Its chance would be ${percents(review, step.chances)[side]}, not ${percent(step.chances[step.seat] - step.loss)}.`;
  return h(
    "p.verdict",
    h("b.better", step.loss < NOTICEABLE ? "Or: " : "Better: "),
    `${actionWords({ kind: "EVENT_KIND_ACTED", action: better, notation: step.best ?? "" }, ui)}. `,
    cost,
  );
}

/** @param {Moment} moment @param {Review} review */
function mistakes({ record, at, timeline, names }, review) {
  if (!review.lost_at.length) return h("p.quiet", "No action stands out as a mistake.");
  const turns = inTurns(record.updates);
  return [
    h("h3", record.losers.length ? "Where it was lost" : "The worst actions"),
    h(
      "ol.mistakes",
      review.lost_at.map((place) => {
        const { seat, action, loss } = review.actions[place];
        const played = record.updates[place + 1];
        const turn = turns.findIndex((updates) => updates.includes(played)) + 1;
        const shown = played.event.secret ? "a secret action" : action;
        return h(
          "li",
          h(
            "button.small",
            { "aria-current": place === at, onclick: () => timeline.show(record.updates[place]) },
            h("span", `Turn ${turn}: ${names[seat]}, ${shown}`),
            h("b", `−${percent(loss)}`),
          ),
        );
      }),
    ),
  ];
}

// The cards beside a record's board. Each is a function of the moment on show.

import { h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { copyField } from "../page/notices.js";
import { actionWords, reviewCard } from "./review.js";

/** @import {Child} from "../page/dom.js" */
/** @import {Moment} from "./record.js" */

/** @param {Moment} moment How it stands, and what the seat to move went on to think and do. */
function turnCard({ record, at, timeline, ui, names, inHand }) {
  const { toMove } = timeline.shown;
  const ended = at === record.actions;
  const faults = record.faults.filter((fault) => ended || fault.at === at);
  return h(
    "section.card.prompt",
    { "aria-label": "Turn" },
    h("h2", ended || toMove === undefined ? record.standing : `${names[toMove]} to move`),
    h("p.quiet", `After ${at} of ${record.actions} actions`),
    at > 0 && thought("Before", { record, at: at - 1, timeline, ui, names }),
    !ended && inHand && buttonRow(inHand),
    !ended && thought("Next", { record, at, timeline, ui, names }),
    faults.map(({ sentence }) => h("p.problem", sentence)),
  );
}

/** @param {string} label @param {Moment} moment Of the position from which the action was taken. */
function thought(label, { record, at, ui, names }) {
  const { event } = record.updates[at + 1];
  const { note, ms } = record.turns[at];
  const time = ms === null ? "" : `, after ${ms.toLocaleString("en")} ms`;
  return h(
    "div.thought",
    { class: label.toLowerCase() },
    h("p", h("b", `${label}: `), `${names[event.seat ?? 0]} ${actionWords(event, ui)}${time}.`),
    note && h("pre.noted", note),
  );
}

/** @param {Moment} moment */
function repeatCard({ record, at }) {
  const { command } = record.turns[at];
  const label = "The command that repeats this turn";
  return command && h("section.card.stack", h("p.quiet", label), copyField(label, command));
}

/** @type {((moment: Moment) => Child)[]} From top to bottom. */
export const PANELS = [turnCard, reviewCard, repeatCard];

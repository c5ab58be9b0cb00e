// The list of actions, and the buttons that step through it.

import { load, save } from "../api/storage.js";
import { emblem, picture, shape } from "../games/pieces.js";
import { h } from "../page/dom.js";
import { tookWords } from "../page/wording.js";
import { isPlayed } from "./timeline.js";

/** @import {MatchEvent, Update} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

/** @param {MatchEvent} event @param {GameUI} ui To follow its player's name. */
export function describeEvent({ kind, action, notation, secret }, ui) {
  if (secret) return "took a secret action";
  if (action) return ui.describeAction(action);
  if (kind === "EVENT_KIND_ACTED") return `played ${notation}`;
  return kind === "EVENT_KIND_RESIGNED" ? "resigned" : "ran out of time";
}

/**
 * What followed from an event by itself, such as a discarded tile, in sentences.
 * @param {Timeline} timeline
 * @param {Update} update
 * @param {GameUI} ui
 * @param {string[]} names
 */
export function consequences(timeline, update, ui, names) {
  const before = timeline.before(update);
  return (before?.view && ui.describeConsequences?.(before, update, names)) ?? [];
}

/** @param {Timeline} timeline @param {Update} update The time that its event took, if known. */
function took(timeline, update) {
  const ms =
    Date.parse(update.event.time ?? "") - Date.parse(timeline.before(update)?.event.time ?? "");
  return ms >= 0 && update.event.kind === "EVENT_KIND_ACTED" && h("span.took", tookWords(ms));
}

/** @param {Update[]} updates Those that were played, as the list of actions has them in its rows. */
export function inTurns(updates) {
  /** @type {Update[][]} */
  const turns = [];
  for (const update of updates.filter(({ event }) => isPlayed(event))) {
    const turn = turns.at(-1);
    if (turn && turn[0].event.seat === update.event.seat) turn.push(update);
    else turns.push([update]);
  }
  return turns;
}

/** @param {Timeline} timeline @param {GameUI} ui @param {string[]} names */
export function actionList(timeline, ui, names) {
  const { positions, shown, newest, mode } = timeline;
  // Playback gives away nothing of what is to come.
  const showsAll = mode === "paused" || timeline.lookingBack;
  const turns = inTurns(positions.filter(({ version }) => showsAll || version <= shown.version));
  /** @param {string} label @param {string} icon @param {boolean} idle @param {() => void} onclick */
  const stepper = (label, icon, idle, onclick) =>
    h(
      "button",
      { "aria-label": label, title: label, "aria-disabled": idle, onclick },
      picture("0 0 16 16", shape(icon, "currentColor")),
    );
  const inNotation = load("notation") === true;
  function switchForm() {
    save("notation", !inNotation);
    if (mode === "playing") timeline.play(shown);
    else timeline.show(shown);
  }
  const [atStart, atEnd] = [shown === positions[0], shown === newest];
  return h(
    "section.card.history",
    { "aria-label": "Actions" },
    h(
      "div.steppers",
      stepper("To the start", "M2 3h2v10H2zM14 3v10L5 8z", atStart, () => timeline.step(-Infinity)),
      stepper("Step back", "M10 2l1.5 1.5L7 8l4.5 4.5L10 14 4 8z", atStart, () =>
        timeline.step(-1),
      ),
      mode === "playing"
        ? stepper("Pause", "M3 3h4v10H3zM9 3h4v10H9z", false, () => timeline.pause())
        : stepper("Play back", "M4 2v12l10-6z", false, () => timeline.play()),
      stepper("Step forward", "M6 2 4.5 3.5 9 8l-4.5 4.5L6 14l6-6z", atEnd, () => timeline.step(1)),
      stepper("To the end", "M12 3h2v10h-2zM2 3v10l9-5z", atEnd, () => timeline.step(Infinity)),
      h(
        "button.notation",
        {
          "aria-pressed": inNotation,
          "aria-label": "a1 notation",
          title: "Show notation, as in records",
          onclick: switchForm,
        },
        "a1",
      ),
    ),
    h(
      "ol.turns",
      { tabindex: 0, "aria-label": "Turns", class: inNotation && "in-notation" },
      turns.map((turn) => {
        const { seat = 0 } = turn[0].event;
        const entries = turn.map((update) => {
          const { kind, notation } = update.event;
          const words = describeEvent(update.event, ui);
          const marks = {
            title: `${names[seat]} ${words}`,
            "aria-label": `${names[seat]} ${words}`,
            "aria-current": update === shown,
            tabindex: -1,
            onclick: () => timeline.show(update),
          };
          return [
            h(
              "div.entry",
              h(
                "button",
                marks,
                inNotation && kind === "EVENT_KIND_ACTED" ? (notation ?? "?") : words,
              ),
              newest.outcome && took(timeline, update),
            ),
            consequences(timeline, update, ui, names).map((text) => h("p.quiet", text)),
          ];
        });
        return h(
          "li",
          emblem(ui.seatInfo(shown.view ?? {}, seat, shown.picture).side),
          h("div", entries),
        );
      }),
    ),
  );
}

/** @param {Element} root Scrolls the list, and not the page, to the action on show. */
export function revealCurrent(root) {
  const list = root.querySelector(".turns");
  const current = list?.querySelector("[aria-current=true]");
  if (!list) return;
  const offset = current
    ? current.getBoundingClientRect().top - list.getBoundingClientRect().top
    : -list.scrollTop;
  list.scrollTop += offset - list.clientHeight / 2;
}

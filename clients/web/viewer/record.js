// One record, drawn by the components of a match's screen.

import { genericUI } from "../games/generic/ui.js";
import { GAME_UIS } from "../games/registry.js";
import { actionList, revealCurrent } from "../match/history.js";
import { players } from "../match/players.js";
import { KEY_STEPS, Timeline } from "../match/timeline.js";
import { h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { announce } from "../page/notices.js";
import { setTitle } from "../page/title.js";
import { seatNames } from "../page/wording.js";
import { PANELS } from "./panels.js";
import { address, filtered, followReview, loadRecord, Unavailable } from "./records.js";
import { betterAction } from "./review.js";
import { unplayableCard } from "./unplayable.js";

/** @import {Match, Update} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Answer, FullRecord, Listing, Place} from "./records.js" */

/**
 * @typedef {object} Moment What is on show.
 * @property {FullRecord} record
 * @property {number} at The number of actions that have been played.
 * @property {Timeline} timeline
 * @property {GameUI} ui
 * @property {string[]} names
 * @property {import("../page/dom.js").Child} [inHand] What the seat to move holds, such as a tile.
 * @property {Answer} [answer] The analysis, unless it is turned off.
 */

/** @param {HTMLElement} root @param {AbortSignal} signal @param {Listing} listing @param {Place} place */
export async function showRecord(root, signal, listing, place) {
  const record = await loadRecord(place, signal);
  signal.throwIfAborted();
  if ("played" in record) {
    setTitle(`Record ${record.number} · ${listing.file}`);
    render(root, unplayableCard(record, links(listing, place)));
  } else stepThrough(root, signal, listing, place, record);
}

/**
 * @param {HTMLElement} root @param {AbortSignal} signal @param {Listing} listing
 * @param {Place} place @param {FullRecord} record
 */
function stepThrough(root, signal, listing, place, record) {
  const { updates } = record;
  const last = /** @type {Update & {match: Match}} */ (updates.at(-1));
  const ui = uiOf(record, last.match);
  const drawGame = ui.createRenderer();
  const names = seatNames(last.match);
  let ready = false;
  /** @type {Answer | undefined} */
  let answer = listing.analyses ? { done: 0 } : undefined;
  const timeline = new Timeline(last, true, redraw);
  for (const update of updates) timeline.add(update);
  ready = true;
  timeline.show(updates[Number(place.at ?? record.begin)] ?? last);
  if (answer) {
    followReview(record.number, signal, (latest) => {
      answer = latest;
      draw();
    });
  }

  /** Called after a step. Progress of the analysis calls `draw`, which neither scrolls nor speaks. */
  function redraw() {
    if (!ready || signal.aborted) return;
    draw();
    history.replaceState(null, "", address({ ...place, at: String(timeline.shown.version - 1) }));
    setTitle(`Record ${record.number} · ${listing.file}`);
    announce(root.querySelector(".prompt h2")?.textContent ?? "");
    revealCurrent(root);
  }

  function draw() {
    if (signal.aborted) return;
    const { shown, recent } = timeline;
    const at = shown.version - 1;
    const here = { ...place, at: String(at) };
    const better = betterAction(record, at, answer?.review);
    const drawing = drawGame({ update: shown, recent, names, legal: [], better, act() {}, redraw });
    const moment = { record, at, timeline, ui, names, answer, inHand: drawing.controls };
    render(
      root,
      h(
        "div.match.watching.viewer",
        { "data-at": at },
        h("div.about", h("h1", `${ui.title}, record ${record.number}`), links(listing, place)),
        players(timeline, ui),
        h("div.stage", drawing.board),
        h(
          "div.side.stack",
          PANELS.map((panel) => panel(moment)),
          viewpointMenu(names, here),
          drawing.panel,
        ),
        actionList(timeline, ui, names),
      ),
    );
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const step = KEY_STEPS[event.key];
    // In a menu these keys step too. Up and Down still choose from it.
    const typing = event.target instanceof HTMLInputElement;
    if (!step || typing || event.defaultPrevented || event.altKey || event.metaKey) return;
    event.preventDefault();
    timeline.step(step);
  }
  addEventListener("keydown", onKey, { signal });
}

/** @param {FullRecord} record @param {Match} match */
function uiOf({ game }, match) {
  const ui = match.rules.generic ? genericUI(game, match) : GAME_UIS.get(match.rules.game);
  if (!ui) throw new Unavailable(`This page cannot draw ${game.title}. Use thera view --plain.`);
  return ui;
}

/** @param {Listing} listing @param {Place} place */
function links({ records }, { loser, forfeits, record }) {
  const numbers = filtered(records, { loser, forfeits }).map(({ number }) => number);
  const previous = numbers.findLast((number) => number < Number(record));
  const next = numbers.find((number) => number > Number(record));
  /** @param {string} label @param {number} [number] Without one, it leads to the list. */
  const link = (label, number) =>
    h("a", { href: address({ loser, forfeits, record: number?.toString() }) }, label);
  return h(
    "nav.buttons",
    { "aria-label": "Matches" },
    link("All matches"),
    previous && link("Previous", previous),
    next && link("Next", next),
  );
}

/** @param {string[]} names @param {Place} place Whose view is shown. */
function viewpointMenu(names, place) {
  const choices = [["", "a spectator"], ...names.map((name, seat) => [`${seat}`, name])];
  const choose = (/** @type {string} */ seat) => location.replace(address({ ...place, seat }));
  return select("Seen by", choices, place.seat ?? "", choose, "label.card.choice");
}

// Help in a match against house bots: taking an action back, and a hint.

import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { attemptCall } from "../page/requests.js";
import { describeEvent } from "./history.js";

/** @import {Action} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

export class Training {
  /** @type {{version?: number, actionId?: number}} It holds for only that version. */
  #hint = {};

  /** @param {Timeline} timeline @param {GameUI} ui @param {() => void} changed */
  constructor(timeline, ui, changed) {
    this.timeline = timeline;
    this.ui = ui;
    this.changed = changed;
  }

  /** @param {Action[]} legal Those on offer now. @param {(action: Action) => void} act */
  draw(legal, act) {
    const { match, newest, positions } = this.timeline;
    const { seat, toMove, version } = newest;
    if (!match.training || seat === undefined || toMove === undefined) return undefined;
    const hasActed = positions.some(
      ({ event }) => event.kind === "EVENT_KIND_ACTED" && event.seat === seat,
    );
    const index = newest.legal?.ids?.indexOf(this.#hint.actionId ?? 0) ?? -1;
    const action = this.#hint.version === version && legal[index];
    const words = action && describeEvent({ kind: "EVENT_KIND_ACTED", action }, this.ui);
    return [
      action && h("p.hint", { role: "status" }, `Hint: in your place, the strongest bot ${words}.`),
      buttonRow(
        hasActed && button("Take back", () => this.#takeBack()),
        action
          ? button("Play the hint", () => act(action))
          : legal.length > 0 && button("Hint", () => this.#askForHint()),
      ),
    ];
  }

  #takeBack() {
    const { match, newest } = this.timeline;
    const request = { matchId: match.id, version: newest.version };
    return attemptCall("Taking it back", "MatchService/TakeBack", request, () =>
      this.timeline.step(Infinity),
    );
  }

  #askForHint() {
    const request = { matchId: this.timeline.match.id };
    return attemptCall("Thinking of a hint", "MatchService/GetHint", request, (hint) => {
      this.#hint = hint;
      this.changed();
    });
  }
}

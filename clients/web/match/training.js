// Help in a match against house bots: taking an action back, and a hint.

import { call } from "../api/connect.js";
import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { attempt, attemptCall } from "../page/requests.js";
import { describeEvent } from "./history.js";

/** @import {Action} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

/** The server starts a bot for each hint, and thinks of one at a time. */
const THINKING_MS = 60_000;

export class Training {
  /** @type {{version?: number, actionId?: number}} It holds for only that version. */
  #hint = {};

  /** @param {Timeline} timeline @param {GameUI} ui @param {() => void} changed */
  constructor(timeline, ui, changed) {
    this.timeline = timeline;
    this.ui = ui;
    this.changed = changed;
  }

  /** @param {Action[]} legal Those on offer now. */
  hintAmong(legal) {
    const { version, legal: { ids = [] } = {} } = this.timeline.newest;
    return this.#hint.version === version
      ? legal[ids.indexOf(this.#hint.actionId ?? 0)]
      : undefined;
  }

  /** @param {Action[]} legal Those on offer now. @param {(action: Action) => void} act */
  draw(legal, act) {
    const { match, newest, positions } = this.timeline;
    const { seat, toMove } = newest;
    if (!match.training || seat === undefined || toMove === undefined) return undefined;
    const hasActed = positions.some(
      ({ event }) => event.kind === "EVENT_KIND_ACTED" && event.seat === seat,
    );
    const action = this.hintAmong(legal);
    const words = action && describeEvent({ kind: "EVENT_KIND_ACTED", action }, this.ui);
    return h(
      "section.card.stack.training",
      { "aria-label": "Help" },
      buttonRow(
        button("Take back", () => hasActed && this.#takeBack(), { "aria-disabled": !hasActed }),
        action
          ? button("Play the hint", () => act(action))
          : button("Hint", () => legal.length && this.#askForHint(), {
              "aria-disabled": !legal.length,
            }),
      ),
      action && h("p.hint", { role: "status" }, `In your place, a strong bot ${words}.`),
    );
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
    const ask = (/** @type {AbortSignal} */ signal) =>
      call("MatchService/GetHint", request, { signal, takesMs: THINKING_MS });
    return attempt("Thinking of a hint", ask, (hint) => {
      this.#hint = hint;
      this.changed();
    });
  }
}

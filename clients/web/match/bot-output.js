// What the viewer's own handed-in bots printed and noted in a match that is over, turn by turn.

import { callUntilAnswered, pause, TheraError } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { printedBox } from "../hand-in/version.js";
import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { openDialog } from "../page/notices.js";
import { counted } from "../tournament/words.js";

/** @import {BotOutput, TurnOutput} from "../api/protocol.js" */
/** @import {Timeline} from "./timeline.js" */

/** A runner reports the output a moment after the result. */
const WAITS_MS = [0, 500, 1000, 2000, 4000];
const CUT = "It printed more than is kept.";

export class BotOutputs {
  /** @type {BotOutput[]} */
  #outputs = [];

  /** @param {Timeline} timeline @param {AbortSignal} signal @param {() => void} changed */
  constructor(timeline, signal, changed) {
    this.timeline = timeline;
    this.signal = signal;
    this.changed = changed;
  }

  /** Call once the match is over. Only the server knows whose teammate or owner the viewer is. */
  async load() {
    const { id: matchId, seats } = this.timeline.match;
    if (!identity() || !seats.some(({ version }) => version)) return;
    try {
      for (const ms of WAITS_MS) {
        await pause(ms, this.signal);
        const found = await callUntilAnswered(
          "SubmissionService/GetOutput",
          { matchId },
          this.signal,
        );
        this.#outputs = found.outputs ?? [];
        if (this.#outputs.length) return this.changed();
      }
    } catch (error) {
      if (!(error instanceof TheraError && error.code === "permission_denied")) throw error;
    }
  }

  draw() {
    return this.#outputs.map((output) => this.#card(output));
  }

  /** @param {BotOutput} output */
  #card(output) {
    const { player = "", version, startUp, turns = [], fault, cut } = output;
    const whose = player === identity()?.name ? "Your bot" : `The bot of ${playerName(player)}`;
    const title = `${whose}, version ${version}`;
    const now = this.timeline.shown.version;
    const small = { class: "small" };
    /** @param {string} label @param {TurnOutput | undefined} turn */
    const jump = (label, turn) =>
      button(label, () => turn && this.#goTo(turn), { ...small, "aria-disabled": !turn });
    const earlier = turns.findLast(({ matchVersion }) => matchVersion < now);
    const later = turns.find(({ matchVersion }) => matchVersion > now);
    const boxes = this.#boxes(output, earlier).filter(Boolean);
    return h(
      "section.card.bot-output",
      { key: output.seat, "aria-label": title },
      h("h2", title),
      fault && h("p.problem", fault),
      startUp || turns.length
        ? [
            buttonRow(
              jump("Earlier", earlier),
              jump("Later", later),
              button("All output", () => this.#showAll(output, title), small),
            ),
            h(
              "div.moment",
              boxes.length
                ? boxes
                : h("p.quiet", cut && !later ? CUT : "Nothing in this position."),
            ),
          ]
        : h("p.quiet", "It printed and noted nothing."),
    );
  }

  /** @param {BotOutput} output @param {TurnOutput | undefined} earlier */
  #boxes({ startUp, turns = [], seat = 0 }, earlier) {
    const { shown, positions } = this.timeline;
    const here = turns.filter(({ matchVersion }) => matchVersion === shown.version);
    const justActed = earlier?.matchVersion === shown.version - 1 && shown.toMove !== seat;
    return [
      shown.version === positions[0]?.version && printedBox("While it loaded", startUp),
      ...(justActed ? turnBoxes(earlier, "In the turn just played") : []),
      ...here.flatMap((turn) => turnBoxes(turn, shown.outcome ? "At the end" : "In this position")),
    ];
  }

  /** @param {TurnOutput} turn */
  #goTo({ matchVersion }) {
    this.timeline.show(this.timeline.positions.find(({ version }) => version === matchVersion));
  }

  /** @param {BotOutput} output @param {string} title */
  #showAll({ startUp, turns = [], cut }, title) {
    const when = (/** @type {TurnOutput} */ { actionCount = 0 }) =>
      `After ${counted(actionCount, "action", "actions")}`;
    return openDialog(title, () =>
      h(
        "div.stack.version",
        printedBox("While it loaded", startUp),
        turns.map((turn) => turnBoxes(turn, when(turn))),
        cut && h("p.quiet", CUT),
      ),
    );
  }
}

/** @param {TurnOutput} turn @param {string} when */
function turnBoxes({ note, printed }, when) {
  return [printedBox(`${when}, it noted`, note), printedBox(`${when}, it printed`, printed)];
}

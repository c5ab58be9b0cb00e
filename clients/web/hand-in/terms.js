// The part of a new tournament's form that concerns handing in.

import { allPages } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { h } from "../page/dom.js";
import { field } from "../page/forms.js";
import { menu } from "../tournament/ruling-dialog.js";
import { sizeWords } from "./words.js";

/** @import {Tournament} from "../api/protocol.js" */

const GIB = 2 ** 30;
const MEMORIES = [0.25, 0.5, 1, 2, 4, 8, 16].map((gib) => [
  String(gib * GIB),
  sizeWords(gib * GIB),
]);
const SECONDS = 5;

export class HandInTerms {
  #seconds = SECONDS;

  /** @param {AbortSignal} signal @param {() => void} changed */
  static async load(signal, changed) {
    const player = identity()?.name;
    const earlier = [];
    const pages = player ? allPages("TournamentService/ListTournaments", { player }, signal) : [];
    for await (const { tournaments = [] } of pages) {
      earlier.push(...tournaments.filter((each) => each.organiser === player && each.setup.handIn));
    }
    return new HandInTerms(earlier, changed);
  }

  /** @param {Tournament[]} earlier The viewer's own, with hand-ins. @param {() => void} changed */
  constructor(earlier, changed) {
    this.earlier = earlier;
    this.changed = changed;
  }

  /** @param {boolean} isLeague It has ratings of its own. */
  matchTerms(isLeague) {
    const timeControl = { perTurnMs: Math.round(1000 * this.#seconds) };
    return { timeControl, ...(isLeague && { rated: false }) };
  }

  /** @param {string} game @param {boolean} isLeague */
  fields(game, isLeague) {
    const earlier = this.earlier
      .filter(({ setup }) => setup.rules.game === game)
      .map(({ id, setup }) => [id, setup.title]);
    const deadline = { name: "deadline", type: "datetime-local", required: isLeague };
    const final = { name: "final", type: "number", min: 1, max: 1000, placeholder: "100" };
    return h(
      "div.fields",
      { key: "hand-in" },
      field(isLeague ? "Deadline" : "Deadline, unless the start", deadline),
      isLeague && field("Matches each in the final", final),
      field("Seconds for a turn", {
        type: "number",
        min: 0.1,
        step: "any",
        required: true,
        VALUE: this.#seconds,
        oninput: ({ target }) => {
          this.#seconds = Number(target.value) || SECONDS;
          this.changed();
        },
      }),
      menu("Memory for a bot", "memory", MEMORIES, String(GIB)),
      earlier.length > 0 &&
        menu("Begin with the versions of", "earlier", [["", "No tournament"], ...earlier]),
    );
  }

  /** @param {(name: string) => string} typed @param {boolean} isLeague */
  read(typed, isLeague) {
    const deadline = typed("deadline") ? new Date(typed("deadline")).toISOString() : undefined;
    return {
      ...this.matchTerms(isLeague),
      handIn: { deadline, memoryBytes: typed("memory"), versionsFrom: typed("earlier") },
      finalMatches: Number(typed("final")),
    };
  }
}

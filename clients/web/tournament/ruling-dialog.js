// Asks a referee for a ruling and its reason, and asks again before it annuls any match.

import { button, h } from "../page/dom.js";
import { field } from "../page/forms.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { openDialog } from "../page/notices.js";
import { attempt } from "../page/requests.js";
import { counted, pairingDetails, playersWords } from "./words.js";

/** @import {Child} from "../page/dom.js" */
/** @import {Pairing, Tournament} from "../api/protocol.js" */

/**
 * @typedef {object} Draft A ruling as the referee has filled it in.
 * @property {(name: string) => string} typed
 * @property {string} reason
 * @property {boolean} dryRun
 * @property {{signal: AbortSignal}} options For the call.
 */

const MOST_LISTED = 200;

/**
 * @template {{tournament?: Tournament, annulled?: Pairing[]}} Answer
 * @param {object} ruling
 * @param {string} ruling.title
 * @param {Child} ruling.content
 * @param {string} ruling.verb
 * @param {(draft: Draft) => Promise<Answer>} ruling.send
 * @param {(answer: Answer) => unknown} ruling.done
 */
export function openRuling({ title, content, verb, send, done }) {
  /**
   * Play goes on while the referee reads, so the server is asked again after they have agreed.
   * @param {FormData} form @param {() => void} close @param {Pairing[]} agreed
   */
  function propose(form, close, agreed = []) {
    const typed = (/** @type {string} */ name) => String(form.get(name) ?? "");
    const sender = (/** @type {boolean} */ dryRun) => (/** @type {AbortSignal} */ signal) =>
      send({ typed, reason: typed("reason"), dryRun, options: { signal } });
    attempt("Checking the ruling", sender(true), async ({ tournament, annulled = [] }) => {
      const known = new Set(agreed.map(({ number }) => number));
      if (annulled.every(({ number }) => known.has(number))) {
        await attempt("Sending the ruling", sender(false), (answer) => {
          close();
          done(answer);
        });
      } else if (await agreesToAnnul(tournament ?? {}, annulled)) {
        propose(form, close, annulled);
      }
    });
  }

  return openDialog(title, (close) => {
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    function onsubmit(event) {
      event.preventDefault();
      propose(new FormData(event.target), close);
    }
    return h(
      "form.stack",
      { onsubmit },
      content,
      field("Reason, which everyone sees", { name: "reason", maxlength: 300 }),
      buttonRow(
        button("Cancel", () => close()),
        h("button.primary", verb),
      ),
    );
  });
}

/** @param {Partial<Tournament>} tournament @param {Pairing[]} annulled */
async function agreesToAnnul(tournament, annulled) {
  const matches = counted(annulled.length, "match", "matches");
  const rows = annulled
    .slice(0, MOST_LISTED)
    .map((each) =>
      h("li", h("strong", playersWords(each)), h("span.quiet", pairingDetails(tournament, each))),
    );
  const answer = await openDialog(`Annul ${matches}?`, (close) => [
    h("ul.matches.annulled", { tabindex: 0, "aria-label": "What would no longer count" }, rows),
    annulled.length > MOST_LISTED && h("p.quiet", `And ${annulled.length - MOST_LISTED} more.`),
    buttonRow(
      button("Go back", () => close()),
      button(`Annul ${matches}`, () => close("yes"), { class: "danger" }),
    ),
  ]);
  return answer === "yes";
}

/**
 * @param {string} label @param {string} name @param {string[][]} choices Values and their names.
 * @param {string} [first] The value that it begins with.
 */
export function menu(label, name, choices, first) {
  const options = choices.map(([value, words]) =>
    h("option", { key: value, VALUE: value, selected: value === first }, words),
  );
  return h("label.field", { key: label }, label, h("select", { name }, options));
}

/** @param {string[]} players */
export const named = (players) => players.toSorted().map((name) => [name, playerName(name)]);

/** @param {string} time As a field of the type datetime-local takes it. */
export function localMinute(time) {
  const date = new Date(time);
  return new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

// A version's losses by rival, seat and cause. Each group opens to its replays.

import { h } from "../page/dom.js";
import { card, linkRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { matchRoute } from "../page/routes.js";
import { counted, momentWords, pairingDetails, playersWords } from "../tournament/words.js";

/** @import {LossCount, Pairing, Progress, Tournament} from "../api/protocol.js" */

/** @typedef {{opened: string[], toggle: (name: string, isOpen: boolean) => void}} Folds */

const RIVALS_LISTED = 6;

/** @param {Tournament} tournament @param {Progress} progress @param {Folds} folds */
export function lossesCard(tournament, progress, { opened, toggle }) {
  const { version, matchCount, losses = [], byRival = [], bySeat = [], byCause = [] } = progress;
  if (!matchCount) return undefined;
  const byNumber = new Map(losses.map((each) => [each.number, each]));

  /** @param {string} name @param {import("../page/dom.js").Child} summary @param {() => any} content */
  function fold(name, summary, content) {
    const open = opened.includes(name);
    const ontoggle = (/** @type {any} */ { target }) => toggle(name, target.open);
    return h("details", { key: name, open, ontoggle }, h("summary", summary), open && content());
  }

  /** @param {"rival" | "seat" | "cause"} kind @param {LossCount[]} counts */
  function groups(kind, counts) {
    return counts.map(({ key = "", description, played = 0, pairings = [] }) => {
      const outOf = kind === "cause" ? losses.length : played;
      const summary = [
        h("span", kind === "rival" ? playerName(key) : description),
        h(
          "span.tally",
          kind === "cause" ? pairings.length : `lost ${pairings.length} of ${played}`,
        ),
        h("progress", { max: outOf, value: String(pairings.length), "aria-hidden": true }),
      ];
      const lost = pairings.flatMap((number) => byNumber.get(number) ?? []);
      return fold(`${kind} ${key}`, summary, () =>
        lost.length
          ? h(
              "ul.matches",
              lost.map((each) => lossRow(tournament, each)),
            )
          : h("p.quiet", "None."),
      );
    });
  }

  const others = byRival.slice(RIVALS_LISTED);
  const moreRivals = h("span.quiet", counted(others.length, "more rival", "more rivals"));
  const kept = `Each entrant's latest ${tournament.league?.keptMatches} ladder matches are kept, and all of the final's.`;
  return card(
    "Losses",
    [
      h(
        "p",
        `${version ? `Version ${version}` : "It"} lost ${losses.length} of ${counted(matchCount, "match", "matches")}. `,
        h("span.quiet", `Rivals are of like strength, so most bots lose about half. ${kept}`),
      ),
      losses.length > 0 && [
        h("div", h("h3", "By cause"), groups("cause", byCause)),
        h("div", h("h3", "By seat"), groups("seat", bySeat)),
        h(
          "div",
          h("h3", "By rival"),
          groups("rival", byRival.slice(0, RIVALS_LISTED)),
          others.length > 0 && fold("rivals", moreRivals, () => groups("rival", others)),
        ),
      ],
    ],
    "stack losses",
  );
}

/** @param {Tournament} tournament @param {Pairing} pairing */
function lossRow(tournament, pairing) {
  const { number, matchId, changeTime } = pairing;
  const details = `${pairingDetails(tournament, pairing)} · ${momentWords(changeTime)}`;
  const words = [h("strong", playersWords(pairing)), h("span.quiet", details)];
  if (!matchId) return h("li", { key: number }, words);
  return linkRow(number, matchRoute(matchId, { replay: true }), "Replay", words);
}

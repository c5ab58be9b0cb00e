// Lists of tournaments: the screen with all of them, and the cards that other screens show.

import { call } from "../api/connect.js";
import { h, render } from "../page/dom.js";
import { setTitle } from "../page/title.js";
import { Pages } from "../players/pages.js";
import { showForm } from "./form.js";
import { kindWords, NEW_TOURNAMENT, progressWords, tournamentRoute, TOURNAMENTS } from "./words.js";

/** @import {Tournament} from "../api/protocol.js" */

const PAGE_SIZE = 20;

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} rest */
export async function showTournaments(root, signal, rest) {
  if (rest === "new") return showForm(root, signal);
  setTitle("Tournaments");
  const pages = new Pages(
    (pageToken, stop) =>
      call(
        "TournamentService/ListTournaments",
        { pageSize: PAGE_SIZE, pageToken },
        { signal: stop },
      ),
    ({ tournaments = [] }) =>
      render(
        root,
        h(
          "div.sheet",
          h(
            "section.card.stack",
            h(
              "div.heading.wraps",
              h("h1", "Tournaments"),
              h("a.button.primary", { href: NEW_TOURNAMENT }, "New tournament"),
            ),
            tournamentRows(tournaments),
            pages.buttons("Newer", "Older"),
          ),
        ),
      ),
  );
  await pages.open(signal);
}

/** @param {AbortSignal} signal @param {number} pageSize @param {string} [player] */
export async function listTournaments(signal, pageSize, player) {
  const patiently = { signal, retryForMs: Infinity };
  const answer = await call("TournamentService/ListTournaments", { pageSize, player }, patiently);
  return answer.tournaments ?? [];
}

/** @param {Tournament[] | undefined} tournaments */
export function tournamentsCard(tournaments) {
  return h(
    "section.card.ladder-card",
    { key: "Tournaments", "aria-label": "Tournaments" },
    h("h2", "Tournaments"),
    tournaments && tournamentRows(tournaments),
    h("a", { href: TOURNAMENTS }, "All tournaments, or a new one"),
  );
}

/** @param {Tournament[]} tournaments */
function tournamentRows(tournaments) {
  if (!tournaments.length) return h("p.quiet", "No tournament yet.");
  return h(
    "ul.matches",
    tournaments.map((each) =>
      h(
        "li",
        { key: each.id },
        h(
          "a",
          { href: tournamentRoute(each.id) },
          h(
            "span",
            h("strong", each.setup.title),
            h("span.quiet", `${kindWords(each)} · ${progressWords(each)}`),
          ),
          h("span.verb", each.endTime ? "Results" : "Open"),
        ),
      ),
    ),
  );
}

// Lists of tournaments: the screen with all of them, and the cards that other screens show.

import { callUntilAnswered } from "../api/connect.js";
import { h, render } from "../page/dom.js";
import { card, linkRow } from "../page/layout.js";
import { showPages } from "../page/pages.js";
import { setTitle } from "../page/title.js";
import { showForm } from "./form.js";
import { kindWords, NEW_TOURNAMENT, progressWords, tournamentRoute, TOURNAMENTS } from "./words.js";

/** @import {Tournament} from "../api/protocol.js" */

const PAGE_SIZE = 20;

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} rest */
export async function showTournaments(root, signal, rest) {
  if (rest === "new") return showForm(root, signal);
  setTitle("Tournaments");
  const newOne = h("a.button.primary", { href: NEW_TOURNAMENT }, "New tournament");
  const heading = h("div.heading.wraps", h("h1", "Tournaments"), newOne);
  /** @param {string} pageToken @param {AbortSignal} stop */
  const fetchPage = (pageToken, stop) =>
    callUntilAnswered(
      "TournamentService/ListTournaments",
      { pageSize: PAGE_SIZE, pageToken },
      stop,
    );
  await showPages(signal, ["Newer", "Older"], fetchPage, ({ tournaments = [] }, buttons) => {
    const list = h("section.card.stack", heading, tournamentRows(tournaments), buttons);
    render(root, h("div.sheet", list));
  });
}

/** @param {AbortSignal} signal @param {number} pageSize @param {string} [player] */
export async function listTournaments(signal, pageSize, player) {
  const request = { pageSize, player };
  const answer = await callUntilAnswered("TournamentService/ListTournaments", request, signal);
  return answer.tournaments ?? [];
}

/** @param {Tournament[] | undefined} tournaments */
export function tournamentsCard(tournaments) {
  const all = h("a", { href: TOURNAMENTS }, "All tournaments, or a new one");
  return card("Tournaments", [tournaments && tournamentRows(tournaments), all], "ladder-card");
}

/** @param {Tournament[]} tournaments */
function tournamentRows(tournaments) {
  if (!tournaments.length) return h("p.quiet", "No tournament yet.");
  const rows = tournaments.map((each) =>
    linkRow(each.id, tournamentRoute(each.id), each.endTime ? "Results" : "Open", [
      h("strong", each.setup.title),
      h("span.quiet", `${kindWords(each)} · ${progressWords(each)}`),
    ]),
  );
  return h("ul.matches", rows);
}

// The screen on which an organiser sees everyone's versions, or one entrant's.

import { callUntilAnswered } from "../api/connect.js";
import { h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { playerName } from "../page/names.js";
import { copyField } from "../page/notices.js";
import { showPages } from "../page/pages.js";
import { setTitle } from "../page/title.js";
import { named } from "../tournament/ruling-dialog.js";
import { tournamentRoute } from "../tournament/words.js";
import { versionRow } from "./version.js";
import { versionsRoute } from "./words.js";

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} id */
export async function showVersions(root, signal, id, player = "") {
  const tournamentId = id.toLowerCase();
  const { tournament } = await callUntilAnswered(
    "TournamentService/GetTournament",
    { tournamentId },
    signal,
  );
  const { setup, standings = [] } = tournament;
  setTitle(`Versions · ${setup.title}`);
  const entrants = named(standings.filter((each) => !each.baseline).map((each) => each.player));
  const choose = (/** @type {string} */ name) => location.assign(versionsRoute(tournamentId, name));
  /** @param {string} pageToken @param {AbortSignal} stop */
  const fetchPage = (pageToken, stop) =>
    callUntilAnswered("SubmissionService/ListVersions", { tournamentId, player, pageToken }, stop);
  await showPages(signal, ["Previous", "Next"], fetchPage, ({ versions = [] }, buttons) => {
    const rows = versions.map((each) => versionRow(tournamentId, each, { named: true }));
    const none = `${player ? `${playerName(player)} has not` : "Nobody has"} handed in yet.`;
    const list = h(
      "section.card.stack",
      h(
        "div",
        h("h1", "Versions"),
        h("p", h("a", { href: tournamentRoute(tournamentId) }, setup.title)),
      ),
      h("p.quiet", "This command downloads the code, into a folder for each entrant:"),
      copyField(
        "The command that downloads the code",
        `thera submissions ${tournamentId} --out code`,
      ),
      select("Whose", [["", "Everyone's"], ...entrants], player, choose),
      rows.length ? h("ul.versions", rows) : h("p.quiet", none),
      buttons,
    );
    render(root, h("div.sheet", list));
  });
}

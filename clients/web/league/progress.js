// An entrant's page in a league: how their versions compare, and where they lose.

import { callUntilAnswered } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { versionsRoute } from "../hand-in/words.js";
import { button, h, render } from "../page/dom.js";
import { card, columnHeadings, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { keepFresh } from "../page/pages.js";
import { attempt } from "../page/requests.js";
import { setTitle } from "../page/title.js";
import { conjunction } from "../page/wording.js";
import { isFinal, tournamentRoute } from "../tournament/words.js";
import { lossesCard } from "./losses.js";
import { ratingPlot } from "./plot.js";
import { isRated, placeLine, ratingWords } from "./words.js";

/** @import {Progress, Tournament} from "../api/protocol.js" */

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} id */
export async function showProgress(root, signal, id, player = "") {
  const tournamentId = id.toLowerCase();
  /** @type {{version: number, opened: string[], top: number}} Version zero is the one in play. */
  const place = history.state ?? { version: 0, opened: [], top: 0 };

  /** @param {number} version @param {AbortSignal} stop */
  async function fetchBoth(version, stop) {
    const [{ tournament }, progress] = await Promise.all([
      callUntilAnswered("TournamentService/GetTournament", { tournamentId }, stop),
      callUntilAnswered("TournamentService/GetProgress", { tournamentId, player, version }, stop),
    ]);
    return { tournament, progress };
  }
  let latest = await fetchBoth(place.version, signal);

  /** @param {number} version */
  function choose(version) {
    const work = (/** @type {AbortSignal} */ stop) => fetchBoth(version, stop);
    return attempt("Fetching the version's results", work, (answer) => {
      [place.version, latest] = [version, answer];
      draw();
    });
  }

  /** @param {string} name @param {boolean} isOpen */
  function toggle(name, isOpen) {
    place.opened = [...place.opened.filter((each) => each !== name), ...(isOpen ? [name] : [])];
    draw();
  }

  /** The browser's Back then returns to the loss whose replay was opened. */
  const keepPlace = () => history.replaceState({ ...place, top: scrollY }, "");

  function draw() {
    const { tournament, progress } = latest;
    setTitle(`${playerName(progress.player)} · ${tournament.setup.title}`);
    render(
      root,
      h(
        "div.sheet",
        { onclick: keepPlace },
        headCard(tournament, progress),
        versionsCard(tournament, progress, choose),
        lossesCard(tournament, progress, { opened: place.opened, toggle }),
      ),
    );
  }

  draw();
  scrollTo({ top: place.top });
  await keepFresh(signal, async () => {
    const { version } = place;
    const answer = await fetchBoth(version, signal);
    if (version !== place.version) return;
    latest = answer;
    draw();
  });
}

/** @param {Tournament} tournament @param {Progress} progress */
function headCard(tournament, { player }) {
  const { id, setup, organiser, standings = [] } = tournament;
  const standing = standings.find((each) => each.player === player);
  const above = conjunction.format(standing?.aboveBaselines?.map(playerName) ?? []);
  return h(
    "section.card.stack",
    h(
      "div",
      h("h1", playerName(player)),
      h(
        "p",
        standing?.baseline && "A baseline in ",
        h("a", { href: tournamentRoute(id) }, setup.title),
      ),
    ),
    standing && placeLine(tournament, standing),
    above && h("p", `It is clearly above ${above}.`),
    identity()?.name === organiser &&
      !standing?.baseline &&
      h("p", h("a", { href: versionsRoute(id, player) }, "Their versions, verdicts and logs")),
  );
}

/** @param {Tournament} tournament @param {Progress} progress @param {(number: number) => void} choose */
function versionsCard(tournament, { versions = [], version: chosen, comparison }, choose) {
  if (!chosen) return undefined;
  const rated = versions.filter(isRated);
  const rows = versions.toReversed().map((each) => {
    const { number = 0, inPlay, played = 0, wins = 0, draws = 0, losses = 0 } = each;
    const marks = { class: "small", "aria-pressed": number === chosen };
    return h(
      "tr",
      { key: number },
      h(
        "th",
        { scope: "row" },
        button(`Version ${number}`, () => choose(inPlay ? 0 : number), marks),
        inPlay && [" ", h("span.state.able", "in play")],
      ),
      h("td", isRated(each) ? ratingWords(each) : "–"),
      h("td.spare", played),
      h("td", `${wins}–${draws}–${losses}`),
    );
  });
  const headings = [
    columnHeadings(["Version", "Rating"]),
    columnHeadings(["Played"], "spare"),
    columnHeadings(["W–D–L"]),
  ];
  const noComparison = rated.some(({ number }) => number === chosen)
    ? `Version ${chosen} has no earlier, different version to be compared with.`
    : `Version ${chosen} has no rating on the ladder.`;
  return card(
    "Rating by version",
    [
      h("p.comparison", comparison?.description ?? noComparison),
      rated.length > 0 && ratingPlot(rated, chosen),
      h(
        "p.quiet",
        "Each bar is a 95% interval, and narrows as its version plays.",
        isFinal(tournament) && " These ratings are the ladder's, and not the final's.",
        versions.length > 1 && " Choose a version for its comparison and its losses.",
      ),
      h("div.by-version", table("table.ladder", headings, rows)),
    ],
    "stack",
  );
}

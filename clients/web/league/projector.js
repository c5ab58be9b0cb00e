// A league's table for a room to see: large, with no controls, and turning its own pages.

import { callUntilAnswered, follow } from "../api/connect.js";
import { deadlineWords } from "../hand-in/deadline.js";
import { h, render } from "../page/dom.js";
import { setTitle } from "../page/title.js";
import { isFinal, progressWords, tournamentRoute, winnerWords } from "../tournament/words.js";
import { ratingTable } from "./table.js";
import { CLOSE, CLOSE_MEANS } from "./words.js";

/** The styles size the type so that this many fill the screen's height. */
const ROWS = 15;
const PAGE_MS = 10_000;

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} id */
export async function showProjector(root, signal, id) {
  const ids = { tournamentId: id.toLowerCase() };
  let { tournament } = await callUntilAnswered("TournamentService/GetTournament", ids, signal);
  if (!tournament.league) return location.replace(tournamentRoute(tournament.id));
  const wide = matchMedia("(min-aspect-ratio: 3/2)");
  let page = 0;

  function draw() {
    const { setup, standings = [], trouble } = tournament;
    const perPage = wide.matches ? 2 * ROWS : ROWS;
    if (page * perPage >= standings.length) page = 0;
    const first = page * perPage;
    const shown = standings.slice(first, first + perPage);
    const columns = [shown.slice(0, ROWS), shown.slice(ROWS)].filter((each) => each.length);
    const range = `${first + 1}–${first + shown.length} of ${standings.length}`;
    setTitle(setup.title);
    render(
      root,
      h(
        "div.projector",
        { class: perPage > ROWS && standings.length > ROWS && "split" },
        h(
          "header",
          h("h1", setup.title),
          h("p", progressWords(tournament), winnerWords(tournament)),
        ),
        h(
          "div.columns",
          columns.map((each) => ratingTable(tournament, each, { projected: true })),
          !standings.length && h("p", "Nobody has handed in yet."),
        ),
        h(
          "footer",
          trouble
            ? h("p.problem", trouble)
            : !isFinal(tournament) && h("p", deadlineWords(tournament)),
          h("p", `${CLOSE} ${CLOSE_MEANS}`),
          standings.length > perPage && h("p", h("strong", range)),
        ),
      ),
    );
  }

  const turner = setInterval(() => {
    page++;
    draw();
  }, PAGE_MS);
  signal.addEventListener("abort", () => clearInterval(turner));
  wide.addEventListener("change", draw, { signal });
  draw();
  await follow("TournamentService/WatchTournament", {
    signal,
    request: () => ids,
    receive(news) {
      if (!news.tournament) return;
      tournament = news.tournament;
      draw();
    },
  });
}

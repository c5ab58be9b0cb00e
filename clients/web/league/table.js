// A league's table: ratings, their intervals, and where neighbours cannot be told apart.

import { h } from "../page/dom.js";
import { buttonRow, card, columnHeadings, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { downloadButtons } from "../tournament/downloads.js";
import { remarks, stateBadge } from "../tournament/standings.js";
import {
  CLOSE,
  CLOSE_MEANS,
  isRated,
  marginWords,
  phaseWords,
  progressRoute,
  projectorRoute,
} from "./words.js";

/** @import {Standing, Tournament} from "../api/protocol.js" */
/** @import {Estimate} from "./words.js" */

/** @param {Tournament} tournament @param {string} [own] The viewer's entrant. */
export function leagueCard(tournament, own) {
  const { id, standings = [] } = tournament;
  return card(
    "Standings",
    [
      ratingTable(tournament, standings, { own }),
      h(
        "p.quiet",
        `Ratings are in Elo, with 95% intervals. ${CLOSE} marks an entrant who ${CLOSE_MEANS}, and a line a clear gap. `,
        phaseWords(tournament),
      ),
      buttonRow(h("a.button.small", { href: projectorRoute(id) }, "Show on a projector")),
      downloadButtons(tournament),
    ],
    "stack",
  );
}

/**
 * @param {Tournament} tournament @param {Standing[]} shown
 * @param {{own?: string, projected?: boolean}} options One that is projected has no links.
 */
export function ratingTable({ id, standings = [] }, shown, { own, projected }) {
  const bar = barsFor(standings.filter(isRated));
  const lastRated = standings.findLast(isRated);
  const headings = [
    columnHeadings(["#", "Entrant", "Rating"]),
    h("th", { scope: "col" }, h("span.visually-hidden", "Against the next")),
    columnHeadings(["95% interval"], "interval"),
    !projected && columnHeadings(["Played", "W–D–L"], "spare"),
  ];
  const rows = shown.map((standing) => {
    const { player, closeToNext, played = 0, wins = 0, draws = 0, losses = 0 } = standing;
    const name = playerName(player);
    const isClear = isRated(standing) && !closeToNext && standing !== lastRated;
    return h(
      "tr",
      {
        key: player,
        class: [player === own && "own", isClear && "clear"].filter(Boolean).join(" "),
      },
      h("td", isRated(standing) ? standing.rank : "–"),
      h(
        "th",
        { scope: "row" },
        projected ? name : h("a.player-link", { href: progressRoute(id, player) }, name),
        stateBadge(standing),
        standing.placing && !projected && [" ", h("span.state.plain", "placing")],
        !projected && remarks(standing),
      ),
      h(
        "td",
        isRated(standing) && [
          h("strong", Math.round(standing.rating)),
          " ",
          h("span.margin", marginWords(standing)),
        ],
      ),
      h("td.tie", closeToNext && h("span", { role: "img", "aria-label": CLOSE_MEANS }, CLOSE)),
      h("td.interval", isRated(standing) && bar(standing)),
      !projected && [played, `${wins}–${draws}–${losses}`].map((value) => h("td.spare", value)),
    );
  });
  return table("table.ladder.standings.league", headings, rows);
}

/**
 * Returns what draws an interval, on a scale that all of these share. A newcomer's interval is very
 * wide, so it runs off the scale rather than squeezing everyone else's.
 * @param {(Standing & Estimate)[]} rated
 */
function barsFor(rated) {
  const low = Math.min(...rated.map((each) => (each.placing ? each.rating - 50 : each.ratingLow)));
  const high = Math.max(
    ...rated.map((each) => (each.placing ? each.rating + 50 : each.ratingHigh)),
  );
  const x = (/** @type {number} */ elo) => `${(8 + (84 * (elo - low)) / (high - low)).toFixed(1)}%`;
  return (/** @type {Estimate} */ { rating, ratingLow, ratingHigh }) =>
    h(
      "svg",
      { role: "img", "aria-label": `${Math.round(ratingLow)} to ${Math.round(ratingHigh)}` },
      h("line", { x1: x(ratingLow), x2: x(ratingHigh), y1: "50%", y2: "50%" }),
      h("circle", { cx: x(rating), cy: "50%", r: "0.22em" }),
    );
}

// The standings, or before the start the entrants, and whether each could play now.

import { h } from "../page/dom.js";
import { card, columnHeadings, table } from "../page/layout.js";
import { playerLink } from "../page/routes.js";
import { downloadButtons } from "./downloads.js";
import { hasStarted, momentWords, pointWords } from "./words.js";

/** @import {Standing, Tournament} from "../api/protocol.js" */

const READINESS = {
  READINESS_OFFLINE: "offline",
  READINESS_PERSON: "online",
  READINESS_BOT: "ready",
  READINESS_MISFIT: "terms do not fit",
  READINESS_NODE_LACKS_GAME: "node lacks game",
  READINESS_HANDED_IN: "handed in",
  READINESS_NO_VERSION: "no version",
};
/** @type {Record<string, string>} Any other cause goes by its own name. */
const CAUSES = {
  illegal: "chose illegally",
  slow: "out of time",
  no_version: "had no version",
  no_first_action: "no first action",
  terms: "terms did not fit",
  unanswered: "did not take the seat",
  withdrew: "withdrawn",
};
/** @type {Record<string, [string, string]>} A heading, and what it means. */
const TIE_BREAKS = {
  "Sonneborn-Berger": [
    "SB",
    "SB (Sonneborn-Berger) adds up the points of those whom one beat, and half for a draw.",
  ],
  Buchholz: ["Buch", "Buch (Buchholz) adds up the points of one's opponents."],
  Round: [
    "Round",
    "A level table plays up to two more matches. Then the better seed goes through.",
  ],
};

/** @param {Tournament} tournament @param {string} [own] The viewer's entrant. */
export function standingsCard(tournament, own) {
  const { standings = [], tieBreaks = [] } = tournament;
  const started = hasStarted(tournament);
  const headings = started && [
    columnHeadings(["#", "Player", "Points"]),
    columnHeadings(["Played", "W–D–L", "Forfeits"], "spare"),
    columnHeadings(tieBreaks.map((name) => TIE_BREAKS[name]?.[0] ?? name)),
  ];
  const rows = standings.map((each, place) => row(tournament, each, place, each.player === own));
  return card(
    started ? "Standings" : "Entrants",
    [
      rows.length
        ? table("table.ladder.standings", headings, rows)
        : h("p.quiet", "Nobody has entered yet."),
      started && h("p.quiet", tieBreaks.map((name) => TIE_BREAKS[name]?.[1] ?? "").join(" ")),
      started && downloadButtons(tournament),
    ],
    "stack",
  );
}

/**
 * Whether they could play now, or which version does.
 * @param {Standing} standing @param {boolean} [tellsReady] Whether to say so of a bot that is ready.
 */
export function stateBadge(standing, tellsReady = false) {
  const { readiness, version, baseline, withdrawn, disqualified } = standing;
  /** @param {string} words @param {string} [tone] */
  const badge = (words, tone) => [" ", h("span.state", { class: tone }, words)];
  if (withdrawn) return badge(disqualified ? "disqualified" : "withdrawn");
  if (version) return badge(`v${version}`, "plain");
  const isAble = readiness === "READINESS_BOT" || readiness === "READINESS_PERSON";
  const isTold = readiness && (readiness !== "READINESS_BOT" || (tellsReady && !baseline));
  return [
    baseline && badge("baseline", "able"),
    isTold && badge(READINESS[readiness], isAble ? "able" : undefined),
  ];
}

/** @param {Standing} standing How they have lost off the board, and whether they have longer. */
export function remarks({ causes, deadline }) {
  return [
    causes && h("p.quiet.causes", `Lost: ${causeWords(causes)}`),
    deadline &&
      Date.parse(deadline) > Date.now() &&
      h("p.quiet.causes", `May hand in until ${momentWords(deadline)}`),
  ];
}

/** @param {Record<string, number>} causes */
function causeWords(causes) {
  return Object.entries(causes)
    .sort(([one, count], [other, more]) => more - count || one.localeCompare(other))
    .map(([cause, count]) => `${CAUSES[cause] ?? cause} ×${count}`)
    .join(", ");
}

/** @param {Tournament} tournament @param {Standing} standing @param {number} above @param {boolean} isOwn */
function row(tournament, standing, above, isOwn) {
  const started = hasStarted(tournament);
  const wonFinal =
    tournament.tieBreaks?.[0] === "Round" && tournament.winners?.includes(standing.player);
  const { player, played = 0, wins = 0, draws = 0, losses = 0, forfeits = 0 } = standing;
  return h(
    "tr",
    { key: player, class: isOwn && "own" },
    h("td", started ? standing.rank : above + 1),
    h(
      "th",
      { scope: "row" },
      playerLink(player),
      stateBadge(standing, !started),
      standing.misfit && h("p.quiet", standing.misfit),
      remarks(standing),
    ),
    started && [
      h("td.points", pointWords(standing.points)),
      [played, `${wins}–${draws}–${losses}`, forfeits].map((value) => h("td.spare", String(value))),
      standing.tieBreaks?.map((value) => h("td", wonFinal ? "Won" : pointWords(value))),
    ],
  );
}

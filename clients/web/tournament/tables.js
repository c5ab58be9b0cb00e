// Results at a glance: a cross table, a Swiss round by round, or a bracket.

import { h } from "../page/dom.js";
import { card, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { matchRoute } from "../page/routes.js";
import { forfeitWords, hasFailed, playersWords, pointWords } from "./words.js";

/** @import {Child} from "../page/dom.js" */
/** @import {Pairing, Tournament} from "../api/protocol.js" */

const MOST_ROWS = 64;
const MOST_IN_A_CELL = 4;

/** @param {Tournament} tournament @param {Pairing[]} pairings */
export function overviewCard(tournament, pairings) {
  const { setup, standings = [] } = tournament;
  const knockout = setup.format === "TOURNAMENT_FORMAT_KNOCKOUT";
  if (!pairings.length || (!knockout && standings.length > MOST_ROWS)) return undefined;
  return card(knockout ? "Bracket" : "Cross table", [
    h("div.scrolls", { tabindex: 0 }, (knockout ? bracket : crossTable)(tournament, pairings)),
    h(
      "p.quiet",
      "Each result leads to its replay. + and − are forfeits, and ● is under way.",
      pairings.some(hasFailed) && " ! has no result, because the game failed.",
    ),
  ]);
}

/** @param {Pairing[]} pairings @param {(pairing: Pairing) => string[]} keysOf */
function grouped(pairings, keysOf) {
  /** @type {Map<string, Pairing[]>} */
  const groups = new Map();
  for (const pairing of pairings) {
    for (const key of keysOf(pairing)) {
      if (!groups.get(key)?.push(pairing)) groups.set(key, [pairing]);
    }
  }
  return groups;
}

/** @param {Pairing} pairing @param {string} player */
function pointsOf({ points, players }, player) {
  return points?.[players.indexOf(player)] ?? 0;
}

/** @param {string} player @param {Pairing[]} pairings What the player got from each. */
function marks(player, pairings = []) {
  if (pairings.length > MOST_IN_A_CELL) {
    const total = pairings.reduce((sum, each) => sum + pointsOf(each, player), 0);
    return [
      pairings.some(({ points }) => points) && pointWords(total),
      pairings.some(hasFailed) && h("span.mark.problem", "!"),
    ];
  }
  return pairings.map((pairing) => {
    const points = pointsOf(pairing, player);
    const kind = pairing.points && (points > 0.5 ? "won" : points < 0.5 && "lost");
    const title = [playersWords(pairing), forfeitWords(pairing)].filter(Boolean).join(": ");
    if (pairing.status === "PAIRING_STATUS_BYE") return h("span.quiet", "bye");
    if (hasFailed(pairing))
      return h("span.mark.problem", { title: `${title}: the game failed` }, "!");
    if (pairing.matchId) {
      const href = matchRoute(pairing.matchId, { replay: !!pairing.points });
      return h("a.mark", { href, title, class: kind }, pairing.points ? pointWords(points) : "●");
    }
    const unplayed = pairing.forfeits ? (points ? "+" : "−") : pointWords(points);
    return pairing.points && h("span.mark", { title, class: kind }, unplayed);
  });
}

/** @param {Tournament} tournament @param {Pairing[]} pairings */
function crossTable({ setup, standings = [] }, pairings) {
  const swiss = setup.format === "TOURNAMENT_FORMAT_SWISS";
  const names = standings.map(({ player }) => player);
  const cells = grouped(pairings, (pairing) =>
    (pairing.onlyFor ? [pairing.onlyFor] : pairing.players).flatMap((player) =>
      (swiss ? [pairing.round] : pairing.players).map((column) => `${player} ${column}`),
    ),
  );
  const rounds = pairings.reduce((latest, { round }) => Math.max(latest, round), 0);
  const columns = swiss ? Array.from({ length: rounds }, (_, n) => String(n + 1)) : names;
  /** @param {string} player @param {string} column */
  function cell(player, column) {
    if (!swiss && player === column) return h("td.self");
    const found = cells.get(`${player} ${column}`);
    const rivals = found?.[0].players.filter((name) => name !== player) ?? [];
    const against =
      swiss && rivals.length > 0 && `v ${rivals.map((name) => names.indexOf(name) + 1)} `;
    return h("td", against && h("span.quiet", against), marks(player, found));
  }
  const headings = columns.map((name, n) =>
    h("th", { scope: "col", title: !swiss && name }, swiss ? `Round ${name}` : n + 1),
  );
  const rows = names.map((player, n) => {
    const name = h("th", { scope: "row" }, h("span.quiet", `${n + 1} `), playerName(player));
    const results = columns.map((column) => cell(player, column));
    return h("tr", { key: player }, name, results);
  });
  return table("table.cross", [h("td"), headings], rows);
}

/** @param {Tournament} tournament @param {Pairing[]} pairings */
function bracket({ roundCount = 0, standings = [] }, pairings) {
  const tables = grouped(pairings, (each) => [`${each.round} ${each.table}`]);
  const entrants = new Map(standings.map((each) => [each.player, each]));
  /** @param {number} round @param {number} number @returns {Child} */
  function box(round, number) {
    const found = tables.get(`${round} ${number}`);
    const lines = found?.[0].players.map((player) =>
      h(
        "div",
        { class: (entrants.get(player)?.tieBreaks[0] ?? 0) > round && "through" },
        h("span.entrant", h("span.quiet", `${entrants.get(player)?.seed} `), playerName(player)),
        h("span", marks(player, found)),
      ),
    );
    return h("li", { class: !found && "empty" }, lines);
  }
  return h(
    "div.bracket",
    Array.from({ length: roundCount }, (_, before) => {
      const left = roundCount - before - 1;
      return h(
        "section",
        h("h3", ["Final", "Semi-finals", "Quarter-finals"][left] ?? `Round ${before + 1}`),
        h(
          "ol",
          Array.from({ length: 2 ** left }, (__, above) => box(before + 1, above + 1)),
        ),
      );
    }),
  );
}

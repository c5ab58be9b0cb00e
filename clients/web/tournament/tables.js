// Results at a glance: a cross table, a Swiss round by round, or a bracket.

import { button, h } from "../page/dom.js";
import { card, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { matchRoute } from "../page/routes.js";
import { failureWords, forfeitWords, hasFailed, playersWords, pointWords } from "./words.js";

/** @import {Child} from "../page/dom.js" */
/** @import {Pairing, Tournament} from "../api/protocol.js" */

/** @typedef {(player: string, pairings?: Pairing[]) => Child} Marks Draws what the player got. */

const MOST_ROWS = 64;
const MOST_IN_A_CELL = 6;

/**
 * @param {Tournament} tournament @param {Pairing[]} pairings
 * @param {(player: string) => void} listResults Shows all of that player's.
 */
export function overviewCard(tournament, pairings, listResults) {
  const { setup, standings = [] } = tournament;
  const knockout = setup.format === "TOURNAMENT_FORMAT_KNOCKOUT";
  if (!pairings.length || (!knockout && standings.length > MOST_ROWS)) return undefined;
  /** @type {Marks} */
  const marks = (player, found = []) =>
    found.length > MOST_IN_A_CELL
      ? totalMark(player, found, listResults)
      : found.map((pairing) => mark(player, pairing));
  const overview = (knockout ? bracket : crossTable)(tournament, pairings, marks);
  if (!overview) return undefined;
  return card(knockout ? "Bracket" : "Cross table", [
    h("div.scrolls", { tabindex: 0 }, overview),
    h(
      "p.quiet",
      "Each result leads to its replay. + and − are forfeits, and ● is under way.",
      pairings.some(hasFailed) &&
        ` ! has no result, because ${failureWords(pairings.filter(hasFailed))}.`,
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

/** @param {string} player @param {Pairing[]} pairings @param {(player: string) => void} listResults */
function totalMark(player, pairings, listResults) {
  const total = pairings.reduce((sum, each) => sum + pointsOf(each, player), 0);
  const title = `List the results of ${playerName(player)}`;
  return [
    pairings.some(({ points }) => points) &&
      button(pointWords(total), () => listResults(player), { class: "mark", title }),
    pairings.some(hasFailed) && h("span.mark.problem", "!"),
  ];
}

/** @param {string} player @param {Pairing} pairing */
function mark(player, pairing) {
  const points = pointsOf(pairing, player);
  const kind = pairing.points && (points > 0.5 ? "won" : points < 0.5 && "lost");
  const title = [playersWords(pairing), forfeitWords(pairing)].filter(Boolean).join(": ");
  if (pairing.status === "PAIRING_STATUS_BYE") return h("span.quiet", "bye");
  if (hasFailed(pairing)) return h("span.mark.problem", { title: `${title}: no result` }, "!");
  if (pairing.matchId) {
    const href = matchRoute(pairing.matchId, { replay: !!pairing.points });
    return h("a.mark", { href, title, class: kind }, pairing.points ? pointWords(points) : "●");
  }
  const unplayed = pairing.forfeits ? (points ? "+" : "−") : pointWords(points);
  return pairing.points && h("span.mark", { title, class: kind }, unplayed);
}

/**
 * A row has each of its player's matches once, so that it adds up to their points. That rules out a
 * column for each rival if a match has several.
 * @param {Tournament} tournament @param {Pairing[]} pairings @param {Marks} marks
 */
function crossTable({ setup, standings = [] }, pairings, marks) {
  const swiss = setup.format === "TOURNAMENT_FORMAT_SWISS";
  const byRival = !swiss && setup.rules.seatCount === 2;
  const names = standings.map(({ player }) => player);
  const played = grouped(pairings, (each) => (each.onlyFor ? [each.onlyFor] : each.players));
  const rounds = pairings.reduce((latest, { round }) => Math.max(latest, round), 0);
  /** @param {string} player @returns {(Pairing[] | undefined)[]} By column. */
  function cellsOf(player) {
    const own = played.get(player) ?? [];
    if (byRival) return names.map((rival) => own.filter(({ players }) => players.includes(rival)));
    if (swiss)
      return Array.from({ length: rounds }, (_, n) => own.filter((e) => e.round === n + 1));
    return [...grouped(own, (each) => [`${each.round} ${each.table}`]).values()];
  }
  const cells = names.map(cellsOf);
  const columns = Array.from({ length: Math.max(...cells.map((row) => row.length)) }, (_, n) => n);
  if (!swiss && columns.length > MOST_ROWS) return undefined;
  /** @param {string} player @param {Pairing[] | undefined} found */
  function cell(player, found) {
    const rivals = byRival ? [] : (found?.[0]?.players.filter((name) => name !== player) ?? []);
    const numbers = rivals.map((name) => names.indexOf(name) + 1).join(", ");
    return h("td", numbers && h("span.quiet", `v ${numbers} `), marks(player, found));
  }
  const headings = columns.map((n) =>
    byRival
      ? h("th", { scope: "col", title: playerName(names[n]) }, n + 1)
      : h("th", { scope: "col" }, `${swiss ? "Round" : "Table"} ${n + 1}`),
  );
  const rows = names.map((player, row) => {
    const name = h(
      "th",
      { scope: "row" },
      h("div", h("span.quiet", `${row + 1} `), playerName(player)),
    );
    const results = columns.map((n) =>
      byRival && n === row ? h("td.self") : cell(player, cells[row][n]),
    );
    return h("tr", { key: player }, name, results);
  });
  return table("table.cross", [h("td"), headings], rows);
}

/** @param {Tournament} tournament @param {Pairing[]} pairings @param {Marks} marks */
function bracket({ roundCount = 0, standings = [] }, pairings, marks) {
  const tables = grouped(pairings, (each) => [`${each.round} ${each.table}`]);
  const entrants = new Map(standings.map((each) => [each.player, each]));
  /** @param {number} round @param {number} number @returns {Child} */
  function box(round, number) {
    const found = tables.get(`${round} ${number}`);
    const lines = found?.[0].players.map((player) =>
      h(
        "div",
        { class: (entrants.get(player)?.tieBreaks?.[0] ?? 0) > round && "through" },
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

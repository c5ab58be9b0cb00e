// A tournament's standings and records, as files.

import { allPages } from "../api/connect.js";
import { button, h } from "../page/dom.js";
import { asCsv, saveFile } from "../page/files.js";
import { buttonRow } from "../page/layout.js";
import { attempt } from "../page/requests.js";

/** @import {Standing, Tournament} from "../api/protocol.js" */

const COUNTS = /** @type {const} */ (["played", "wins", "draws", "losses", "forfeits", "byes"]);

/** @typedef {Record<string, (standing: Standing) => string | number | undefined>} Columns */
/** @type {Columns} */
const HAND_IN_COLUMNS = { version: (each) => each.version };
/** @type {Columns} */
const LEAGUE_COLUMNS = {
  rating: (each) => each.rating && +each.rating.toFixed(1),
  rating_low: (each) => each.ratingLow && +each.ratingLow.toFixed(1),
  rating_high: (each) => each.ratingHigh && +each.ratingHigh.toFixed(1),
  above_baselines: (each) => each.aboveBaselines?.join("; "),
};

/** @param {Tournament} tournament */
export function downloadButtons(tournament) {
  const small = { class: "small" };
  return [
    buttonRow(
      button("Download the standings", () => saveStandings(tournament), small),
      !!tournament.decidedCount &&
        button("Download the records", () => saveRecords(tournament), small),
    ),
    h("p.quiet", "In a terminal: ", h("code", `thera tournament export ${tournament.id}`)),
  ];
}

/** @param {Tournament} tournament */
function saveStandings({ id, setup, league, standings = [], tieBreaks = [] }) {
  const names = tieBreaks.map((name) => name.toLowerCase().replace("-", "_"));
  // The wins are a column already.
  const isNew = (/** @type {unknown} */ _, /** @type {number} */ n) => names[n] !== "wins";
  const causes = [...new Set(standings.flatMap((each) => Object.keys(each.causes ?? {})))].sort();
  const added = Object.entries({
    ...(setup.handIn && HAND_IN_COLUMNS),
    ...(league && LEAGUE_COLUMNS),
  });
  const rows = standings.map((each) => [
    each.rank,
    each.player,
    each.points ?? 0,
    ...COUNTS.map((name) => each[name] ?? 0),
    ...(each.tieBreaks ?? []).filter(isNew),
    each.disqualified ? "disqualified" : each.withdrawn ? "withdrawn" : "",
    ...added.map(([, cell]) => cell(each) ?? ""),
    ...causes.map((cause) => each.causes?.[cause] ?? 0),
  ]);
  const headings = [
    "rank",
    "player",
    "points",
    ...COUNTS,
    ...names.filter(isNew),
    "status",
    ...added.map(([name]) => name),
  ];
  const text = asCsv([[...headings, ...causes.map((cause) => `lost_${cause}`)], ...rows]);
  saveFile(`standings-${id}.csv`, "text/csv", [text]);
}

/** @param {Tournament} tournament */
function saveRecords({ id: tournamentId }) {
  return attempt("Fetching the records", async (signal) => {
    const lines = [];
    const pages = allPages("TournamentService/ExportTournament", { tournamentId }, signal);
    for await (const { records = [] } of pages) lines.push(...records.map((each) => `${each}\n`));
    saveFile(`records-${tournamentId}.jsonl`, "application/jsonl", lines);
  });
}

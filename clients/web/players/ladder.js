// Ladders: the lobby's card with the first rows, and the screen with all of them.

import { allPages, callUntilAnswered } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { columnHeadings, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { showPages } from "../page/pages.js";
import { ladderRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { gameTitle, variants } from "../page/wording.js";

/** @import {Game, Ladder, Rating, RatingChange, ResponseOf, Rules} from "../api/protocol.js" */

const PAGE_SIZE = 50;

export const RATING_WORDS = "Everyone starts at 1000.";

/** @param {RatingChange} change */
export function ratingChangeWords({ player, displayBefore = 0, displayAfter = 0 }) {
  const whose = player === identity()?.name ? "Your" : `${playerName(player)}'s`;
  const gain = displayAfter - displayBefore;
  return `${whose} rating: ${displayAfter} (${gain < 0 ? "−" : "+"}${Math.abs(gain)}).`;
}

/** @param {Rules} rules */
export function ladderWords(rules) {
  return [gameTitle(rules.game), `${rules.seatCount} players`, ...variants(rules)].join(" · ");
}

/** @param {Rating} rating The cells under "Won" and "Rating". */
export function ratingCells({ wins = 0, matches = 0, displayRating = 0 }) {
  return [h("td", `${wins}/${matches}`), h("td", displayRating)];
}

/** @param {AbortSignal} signal @param {string} [player] Only those on which they are rated. */
export async function listLadders(signal, player) {
  /** @type {Ladder[]} */
  const ladders = [];
  for await (const page of allPages("LobbyService/ListLadders", { player }, signal)) {
    ladders.push(...(page.ladders ?? []));
  }
  await learnGames(ladders.map(({ rules }) => rules));
  return ladders;
}

/** @param {ResponseOf<"LobbyService/ListRatings">} page The player's own row is added if need be. */
function ladderTable({ ratings = [], playerRating: own }) {
  const apart = own && !ratings.some(({ player }) => player === own.player);
  const rows = apart ? [...ratings, own].sort((a, b) => a.rank - b.rank) : ratings;
  return table(
    "table.ladder",
    columnHeadings(["#", "Player", "Won", "Rating"]),
    rows.map(ladderRow),
  );
}

/** @param {Rating} row */
function ladderRow(row) {
  const mine = row.player === identity()?.name;
  const name = h("th", { scope: "row" }, playerLink(row.player), mine && " (you)");
  return h(
    "tr",
    { key: row.player, class: mine && "own" },
    h("td", row.rank),
    name,
    ratingCells(row),
  );
}

/** @param {Game} game @param {ResponseOf<"LobbyService/ListRatings"> | undefined} page */
export function ladderCard({ title, generic, version = 1 }, page) {
  const nobody = "Nobody is rated with exactly these settings. Each has a ladder of its own.";
  return h(
    "section.card.ladder-card",
    { key: "ladder", "aria-label": "Ladder" },
    h("h2", `${title} ladder`, generic && version > 1 && `, version ${version}`),
    page?.ratings
      ? [ladderTable(page), h("p.quiet", RATING_WORDS)]
      : h("p.quiet", page ? nobody : "Loading…"),
    page?.ratings
      ? h("a", { href: ladderRoute(page.ladderName) }, "The whole ladder")
      : h("a", { href: ladderRoute() }, "All ladders"),
  );
}

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} name */
export async function showLadder(root, signal, name) {
  setTitle("Ladder");
  const ladders = await listLadders(signal);
  const ladder = name ? ladders.find((each) => each.name === name) : ladders.at(0);
  const menu = select(
    "Rules",
    [
      ...(ladder ? [] : [["", "Choose a ladder"]]),
      ...ladders.map((each) => [
        each.name,
        `${ladderWords(each.rules)} (${each.playerCount} rated)`,
      ]),
    ],
    ladder?.name ?? "",
    (chosen) => location.assign(ladderRoute(chosen)),
  );
  /** @param {import("../page/dom.js").Child} content */
  const draw = (content) =>
    render(
      root,
      h(
        "div.sheet",
        h("section.card.stack", h("h1", "Ladder"), ladders.length > 0 && menu, content),
      ),
    );
  if (!ladder) {
    draw(h("p", "Nobody is rated here yet. Turn on Rated in the lobby's settings, and play."));
    return;
  }
  const request = { rules: ladder.rules, pageSize: PAGE_SIZE, player: identity()?.name };
  await showPages(
    signal,
    ["Higher", "Lower"],
    (pageToken, stop) =>
      callUntilAnswered("LobbyService/ListRatings", { ...request, pageToken }, stop),
    (page, buttons) => draw([h("p.quiet", RATING_WORDS), ladderTable(page), buttons]),
  );
}

// Ladders: the lobby's card with the first rows, and the screen with all of them.

import { call } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { select } from "../lobby/setup.js";
import { h, render } from "../page/dom.js";
import { ladderRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { gameTitle, variants } from "../page/wording.js";
import { Pages } from "./pages.js";

/** @import {Game, Ladder, Rating, ResponseOf, Rules} from "../api/protocol.js" */

const PAGE_SIZE = 50;

export const RATING_WORDS =
  "A rating is the least skill that a player has shown so far. It starts at 0, dips below that after early losses, and rises with wins and with more matches.";

/** @param {Rules} rules */
export function ladderWords(rules) {
  return [gameTitle(rules.game), `${rules.seatCount} players`, ...variants(rules)].join(" · ");
}

/** @param {Rating} rating */
export function ratingWords({ rating = 0 }) {
  return rating.toFixed(1).replace("-0.0", "0.0").replace("-", "−");
}

/** @param {AbortSignal} signal @param {string} [player] Only those on which they are rated. */
export async function listLadders(signal, player) {
  /** @type {Ladder[]} */
  const ladders = [];
  let pageToken = "";
  do {
    const request = { player, pageSize: 200, pageToken };
    const page = await call("LobbyService/ListLadders", request, { signal, retryForMs: Infinity });
    ladders.push(...(page.ladders ?? []));
    pageToken = page.nextPageToken ?? "";
  } while (pageToken);
  await learnGames(ladders.map(({ rules }) => rules));
  return ladders;
}

/** @param {ResponseOf<"LobbyService/ListRatings">} page The player's own row is added if need be. */
function ladderTable({ ratings = [], playerRating: own }) {
  const apart = own && !ratings.some(({ player }) => player === own.player);
  const rows = apart ? [...ratings, own].sort((a, b) => a.rank - b.rank) : ratings;
  const headings = ["#", "Player", "Won", "Rating"].map((name) => h("th", { scope: "col" }, name));
  return h(
    "table.ladder",
    h("thead", h("tr", headings)),
    h(
      "tbody",
      rows.map((row) => {
        const mine = row.player === identity()?.name;
        return h(
          "tr",
          { key: row.player, class: mine && "own" },
          h("td", row.rank),
          h("th", { scope: "row" }, playerLink(row.player), mine && " (you)"),
          h("td", `${row.wins ?? 0}/${row.matches ?? 0}`),
          h("td", ratingWords(row)),
        );
      }),
    ),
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
  const pages = new Pages(
    (pageToken, stop) =>
      call("LobbyService/ListRatings", { ...request, pageToken }, { signal: stop }),
    (page) =>
      draw([h("p.quiet", RATING_WORDS), ladderTable(page), pages.buttons("Higher", "Lower")]),
  );
  await pages.open(signal);
}

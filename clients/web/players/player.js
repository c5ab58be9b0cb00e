// A player's page: who they are, their ratings, and their matches.

import { call, callUntilAnswered } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { matchRow } from "../lobby/lists.js";
import { h, render } from "../page/dom.js";
import { card, columnHeadings, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { showPages } from "../page/pages.js";
import { ladderRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { listTournaments, tournamentsCard } from "../tournament/list.js";
import { ladderWords, listLadders, RATING_WORDS, ratingCells } from "./ladder.js";

/** @import {Ladder, Match, Player} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */

const PAGE_SIZE = 20;
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });

/** @param {string} [time] */
function day(time) {
  return time && DAY.format(new Date(time));
}

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} name */
export async function showPlayer(root, signal, name) {
  const { player, bots = [] } = await callUntilAnswered(
    "PlayerService/GetPlayer",
    { name },
    signal,
  );
  setTitle(playerName(player.name));
  const ladders = await listLadders(signal, player.name);
  const tournaments = await listTournaments(signal, PAGE_SIZE, player.name);
  /** @param {string} pageToken @param {AbortSignal} stop */
  async function fetchPage(pageToken, stop) {
    const request = { player: player.name, pageSize: PAGE_SIZE, pageToken };
    const page = await call("MatchService/ListMatches", request, { signal: stop });
    await learnGames((page.matches ?? []).map(({ rules }) => rules));
    return page;
  }
  const cards = [
    about(player, bots),
    ratings(ladders),
    tournaments.length > 0 && tournamentsCard(tournaments),
  ];
  await showPages(signal, ["Newer", "Older"], fetchPage, ({ matches = [] }, buttons) =>
    render(root, h("div.sheet", cards, history(matches, buttons))),
  );
}

/** @param {Player} player @param {string[]} bots */
function about({ name, house, createTime, owner }, bots) {
  return h(
    "section.card",
    h("h1", playerName(name), name === identity()?.name && " (you)"),
    h(
      "p.quiet",
      house && `One of this server's own bots. In commands, its name is ${name}. `,
      createTime && `Here since ${day(createTime)}.`,
    ),
    owner && h("p", "A bot of ", playerLink(owner), "."),
    bots.length > 0 &&
      h(
        "p",
        "Bots: ",
        bots.map((bot, n) => [n > 0 && ", ", playerLink(bot)]),
      ),
  );
}

/** @param {Ladder[]} ladders */
function ratings(ladders) {
  if (!ladders.length) return card("Ratings", [h("p.quiet", "No rated match yet.")]);
  const headings = columnHeadings(["Ladder", "Place", "Won", "Rating"]);
  const rows = ladders.map(
    ({ name, rules, playerCount, playerRating: own }) =>
      own &&
      h(
        "tr",
        h("th", { scope: "row" }, h("a", { href: ladderRoute(name) }, ladderWords(rules))),
        h("td", `${own.rank} of ${playerCount}`),
        ratingCells(own),
      ),
  );
  return card("Ratings", [table("table.ladder", headings, rows), h("p.quiet", RATING_WORDS)]);
}

/** @param {Match[]} matches @param {Child} buttons */
function history(matches, buttons) {
  const rows = matches.map((match) => matchRow(match, day(match.createTime)));
  const list = rows.length ? h("ul.matches", rows) : h("p.quiet", "No match to show.");
  return card("Matches", [list, buttons]);
}

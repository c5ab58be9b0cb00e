// A player's page: who they are, their ratings, and their matches.

import { callUntilAnswered } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { challenge } from "../lobby/create.js";
import { matchRow } from "../lobby/lists.js";
import { Setup } from "../lobby/setup.js";
import { button, h, render } from "../page/dom.js";
import { buttonRow, card, columnHeadings, table } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { showPages } from "../page/pages.js";
import { ladderRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { termsWords } from "../page/wording.js";
import { listTournaments, tournamentsCard } from "../tournament/list.js";
import { learnTournaments } from "../tournament/matches.js";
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
  const { player } = await callUntilAnswered("PlayerService/GetPlayer", { name }, signal);
  setTitle(playerName(player.name));
  const setup = await Setup.load(signal);
  /** @param {string} pageToken @param {AbortSignal} stop */
  async function fetchPage(pageToken, stop) {
    const { bots = [] } = await callUntilAnswered("PlayerService/GetPlayer", { name }, stop);
    const ladders = await listLadders(stop, player.name);
    const tournaments = await listTournaments(stop, PAGE_SIZE, player.name);
    const request = { player: player.name, pageSize: PAGE_SIZE, pageToken };
    const page = await callUntilAnswered("MatchService/ListMatches", request, stop);
    await learnTournaments(page.matches ?? []);
    return { ...page, bots, ladders, tournaments };
  }
  await showPages(signal, ["Newer", "Older"], fetchPage, (page, buttons) =>
    render(
      root,
      h(
        "div.sheet",
        about(player, page.bots, setup),
        ratings(page.ladders),
        page.tournaments.length > 0 && tournamentsCard(page.tournaments),
        history(page.matches ?? [], buttons),
      ),
    ),
  );
}

/** @param {Player} player @param {string[]} bots @param {Setup} setup */
function about({ name, house, createTime, owner }, bots, setup) {
  const isMe = name === identity()?.name;
  return h(
    "section.card.stack",
    h("h1", playerName(name), isMe && " (you)"),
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
    !isMe &&
      buttonRow(
        button("Challenge", () => challenge(setup, name), { class: "primary" }),
        h("span.quiet", `${setup.game.title} · ${termsWords(setup.terms)}, as set in the lobby`),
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

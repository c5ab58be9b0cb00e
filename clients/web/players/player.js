// A player's page: who they are, their ratings, and their matches.

import { call } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { matchRow } from "../lobby/lists.js";
import { h, render } from "../page/dom.js";
import { playerName } from "../page/names.js";
import { ladderRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { listTournaments, tournamentsCard } from "../tournament/list.js";
import { ladderWords, listLadders, RATING_WORDS, ratingWords } from "./ladder.js";
import { Pages } from "./pages.js";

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
  const patiently = { signal, retryForMs: Infinity };
  const { player, bots = [] } = await call("PlayerService/GetPlayer", { name }, patiently);
  setTitle(playerName(player.name));
  const ladders = await listLadders(signal, player.name);
  const tournaments = await listTournaments(signal, PAGE_SIZE, player.name);
  const request = { player: player.name, pageSize: PAGE_SIZE };
  const pages = new Pages(
    async (pageToken, stop) => {
      const page = await call(
        "MatchService/ListMatches",
        { ...request, pageToken },
        { signal: stop },
      );
      await learnGames((page.matches ?? []).map(({ rules }) => rules));
      return page;
    },
    ({ matches = [] }) => {
      const buttons = pages.buttons("Newer", "Older");
      render(
        root,
        h(
          "div.sheet",
          about(player, bots),
          ratings(ladders),
          tournaments.length > 0 && tournamentsCard(tournaments),
          history(matches, buttons),
        ),
      );
    },
  );
  await pages.open(signal);
}

/** @param {string} title @param {...Child} content */
function section(title, ...content) {
  return h("section.card", { key: title, "aria-label": title }, h("h2", title), content);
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
  if (!ladders.length) return section("Ratings", h("p.quiet", "No rated match yet."));
  const headings = ["Ladder", "Place", "Won", "Rating"].map((name) =>
    h("th", { scope: "col" }, name),
  );
  const rows = ladders.map(
    ({ name, rules, playerCount, playerRating: own }) =>
      own &&
      h(
        "tr",
        h("th", { scope: "row" }, h("a", { href: ladderRoute(name) }, ladderWords(rules))),
        h("td", `${own.rank} of ${playerCount}`),
        h("td", `${own.wins ?? 0}/${own.matches ?? 0}`),
        h("td", ratingWords(own)),
      ),
  );
  return section(
    "Ratings",
    h("table.ladder", h("thead", h("tr", headings)), h("tbody", rows)),
    h("p.quiet", RATING_WORDS),
  );
}

/** @param {Match[]} matches @param {Child} buttons */
function history(matches, buttons) {
  const rows = matches.map((match) => matchRow(match, day(match.createTime)));
  return section(
    "Matches",
    rows.length ? h("ul.matches", rows) : h("p.quiet", "No match to show."),
    buttons,
  );
}

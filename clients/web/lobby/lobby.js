// The lobby: choose a game and an opponent, or something to watch.

import { isMyTurn, myMatches, myMatchEvents } from "../alerts/my-matches.js";
import { callUntilAnswered } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { GAME_UIS } from "../games/registry.js";
import { button, h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { openDialog, report } from "../page/notices.js";
import { keepFresh } from "../page/pages.js";
import { ladderCard } from "../players/ladder.js";
import { listTournaments, tournamentsCard } from "../tournament/list.js";
import { learnTournaments } from "../tournament/matches.js";
import { matchList } from "./lists.js";
import { newMatchControls } from "./new-match.js";
import { listOnline } from "./online.js";
import { Setup } from "./setup.js";

/** @import {Game, Match, OnlinePlayer, ResponseOf, Status, Tournament} from "../api/protocol.js" */

const MOST_CARDS = 3;
const LISTED = 6;
const TOURNAMENT_ROWS = 3;
const LADDER_ROWS = 10;

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showLobby(root, signal) {
  const setup = await Setup.load(signal);
  const drawNewMatch = newMatchControls(setup, redraw);
  /** @type {{online: OnlinePlayer[], waiting: Match[], live: Match[], finished: Match[]} | undefined} */
  let lists;
  /** @type {ResponseOf<"LobbyService/ListRatings"> | undefined} */
  let ladder;
  /** @type {Tournament[] | undefined} */
  let tournaments;
  let ladderRequests = 0;
  let loaded = false;

  async function refreshLadder() {
    const thisRequest = ++ladderRequests;
    const request = { rules: setup.terms.rules, pageSize: LADDER_ROWS, player: identity()?.name };
    const answer = await callUntilAnswered("LobbyService/ListRatings", request, signal);
    if (thisRequest === ladderRequests) ladder = answer;
    redraw();
  }

  /** @param {Status} status @param {string} [player] */
  async function list(status, player) {
    const request = { status, player, pageSize: 20 };
    const { matches = [] } = await callUntilAnswered("MatchService/ListMatches", request, signal);
    await learnTournaments(matches);
    return matches;
  }

  // The calls go one by one, since a browser has few connections to share.
  async function refresh() {
    const online = await listOnline(signal);
    lists = { waiting: [], live: [], finished: [], ...lists, online };
    redraw();
    lists = {
      online,
      waiting: await list("MATCH_STATUS_WAITING"),
      live: await list("MATCH_STATUS_ACTIVE"),
      finished: await list("MATCH_STATUS_FINISHED", identity()?.name),
    };
    tournaments = await listTournaments(signal, TOURNAMENT_ROWS);
    loaded = true;
    await refreshLadder();
  }

  function onSetupChange() {
    ladder = undefined;
    redraw();
    refreshLadder().catch(report);
  }

  /** @param {string} name */
  function chooseGame(name) {
    setup.choose("game", name);
    onSetupChange();
  }

  /** @param {Game} game */
  function gameCard({ name, title }) {
    const chosen = name === setup.game.name;
    const onchange = () => chooseGame(name);
    return h(
      "label.card.game",
      { key: name },
      h("input", { type: "radio", name: "game", checked: chosen, "aria-label": title, onchange }),
      GAME_UIS.get(name)?.cover(),
      h("span.words", h("strong", title), h("span", GAME_UIS.get(name)?.tagline)),
    );
  }

  /** A card for each game or, if they are many, for the first few, and a menu of them all. */
  function gameChoice() {
    const { games, game: chosen } = setup;
    const first = games.slice(0, MOST_CARDS);
    const cards = first.includes(chosen) ? first : first.with(-1, chosen);
    const choices = games.map(({ name, title }) => [name, title]);
    return [
      h("div.games", { role: "radiogroup", "aria-label": "Game" }, cards.map(gameCard)),
      games.length > MOST_CARDS && select("All games", choices, chosen.name, chooseGame),
    ];
  }

  function redraw() {
    if (signal.aborted) return;
    const { name, title } = setup.game;
    const mine = myMatches()
      .toSorted((a, b) => Number(isMyTurn(b)) - Number(isMyTurn(a)))
      .map(({ match }) => match);
    /** @param {Match[]} matches */
    const others = (matches = []) =>
      matches.filter(({ id }) => !mine.some((match) => match.id === id)).slice(0, LISTED);
    const open = others(
      lists?.waiting.filter(({ seats }) => seats.some((seat) => !seat.player && !seat.reservedFor)),
    );
    const guide = () =>
      openDialog(`How to play ${title}`, () => GAME_UIS.get(name)?.guide(setup.terms.rules));
    render(
      root,
      h(
        "div.lobby",
        h("h1.visually-hidden", "Lobby"),
        h("div.mine.stack", matchList("Your matches", mine)),
        h(
          "div.start.stack",
          gameChoice(),
          h(
            "div.card.new-match",
            h("div.heading", h("h2.title", title), button("How to play", guide)),
            h("p.quiet.tagline", GAME_UIS.get(name)?.tagline),
            setup.form(onSetupChange),
            drawNewMatch(lists?.online),
          ),
        ),
        h(
          "div.activity.stack",
          matchList("Open tables", open),
          matchList(
            "Live now",
            others(lists?.live),
            loaded ? `No ${mine.length ? "other " : ""}match is under way.` : "Loading…",
          ),
          tournamentsCard(tournaments),
          ladderCard(setup.game, ladder),
          matchList(identity() ? "Your last matches" : "Just finished", others(lists?.finished)),
        ),
      ),
    );
  }

  redraw();
  myMatchEvents.addEventListener("change", redraw, { signal });
  await refresh().catch(report);
  await keepFresh(signal, refresh);
}

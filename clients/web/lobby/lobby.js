// The lobby: choose a game and an opponent, or something to watch.

import { call, pause, TheraError } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { GAME_UIS } from "../games/registry.js";
import { button, h, render } from "../page/dom.js";
import { offlineBanner, openDialog, report } from "../page/notices.js";
import { challengeCard, challengesMe, MyMatches } from "./my-matches.js";
import { ladder, matchList } from "./lists.js";
import { Setup } from "./setup.js";
import { newMatchControls } from "./new-match.js";

/** @import {Game, OnlinePlayer, Rules, Status} from "../api/protocol.js" */

const REFRESH_MS = 4000;
const LISTED = 6;
const ONLINE_PAGES = 5;

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showLobby(root, signal) {
  const setup = await Setup.load();
  const myMatches = new MyMatches();
  const drawNewMatch = newMatchControls(setup, redraw);
  /** @type {Awaited<ReturnType<typeof fetchLists>> | undefined} */
  let lists;
  let refreshCount = 0;
  let reachable = true;

  async function refresh() {
    const thisRefresh = ++refreshCount;
    try {
      const fresh = await fetchLists(setup.terms.rules);
      if (thisRefresh === refreshCount) lists = fresh;
      reachable = true;
    } catch (error) {
      reachable = !(error instanceof TheraError && error.code === "unavailable");
      if (reachable) report(error);
    }
    redraw();
  }

  function changed() {
    if (lists) lists.ratings = [];
    redraw();
    refresh();
  }

  /** @param {Game} game */
  function gameCard({ name, title }) {
    const chosen = name === setup.game.name;
    function onchange() {
      setup.choose("game", name);
      changed();
    }
    return h(
      "label.game",
      { key: name },
      h("input", { type: "radio", name: "game", checked: chosen, "aria-label": title, onchange }),
      GAME_UIS.get(name)?.cover(),
      h("span.words", h("strong", title), h("span", GAME_UIS.get(name)?.tagline)),
    );
  }

  function redraw() {
    if (signal.aborted) return;
    const { name, title } = setup.game;
    const challenges = myMatches.matches.filter(challengesMe);
    const mine = myMatches.matches.filter((match) => !challengesMe(match));
    /** @param {import("../api/protocol.js").Match[]} matches */
    const others = (matches = []) =>
      matches
        .filter(({ id }) => !myMatches.matches.some((match) => match.id === id))
        .slice(0, LISTED);
    const open = others(
      lists?.waiting.filter(({ seats }) => seats.some((seat) => !seat.player && !seat.reservedFor)),
    );
    const guide = () =>
      openDialog(`How to play ${title}`, () => GAME_UIS.get(name)?.guide(setup.terms.rules));
    document.title = challenges.length ? "You are challenged · Thera" : "Thera";
    render(
      root,
      offlineBanner(reachable && myMatches.connected),
      h(
        "div.lobby",
        h("h1.visually-hidden", "Lobby"),
        h("div.mine.stack", challenges.map(challengeCard), matchList("Your matches", mine)),
        h(
          "div.start.stack",
          h("div.games", { role: "radiogroup", "aria-label": "Game" }, setup.games.map(gameCard)),
          h(
            "div.card.new-match",
            h("div.heading", h("h2.title", title), button("How to play", guide)),
            h("p.quiet.tagline", GAME_UIS.get(name)?.tagline),
            setup.form(changed),
            drawNewMatch(lists?.online),
          ),
        ),
        h(
          "div.activity.stack",
          matchList("Open tables", open),
          matchList(
            "Live now",
            others(lists?.live),
            mine.length ? "No other match is under way." : "No match is under way.",
          ),
          ladder(title, lists?.ratings ?? []),
          matchList(identity() ? "Your last matches" : "Just finished", others(lists?.finished)),
        ),
      ),
    );
  }

  redraw();
  myMatches.follow(signal, redraw).catch(report);
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  while (!signal.aborted) {
    if (!document.hidden) await refresh();
    await pause(REFRESH_MS);
  }
}

/**
 * The lobby's lists. The calls go one by one, since a browser has few connections to share.
 * @param {Rules} rules The ladder's.
 */
async function fetchLists(rules) {
  const once = { retryForMs: 0 };
  /** @param {Status} status @param {string} [player] */
  const list = async (status, player) =>
    (await call("MatchService/ListMatches", { status, player, pageSize: 20 }, once)).matches ?? [];
  /** @type {OnlinePlayer[]} */
  const online = [];
  let pageToken = "";
  for (let page = 0; page < ONLINE_PAGES && (pageToken || !page); page++) {
    const found = await call("LobbyService/ListOnlinePlayers", { pageSize: 200, pageToken }, once);
    online.push(...(found.players ?? []));
    pageToken = found.nextPageToken ?? "";
  }
  return {
    online,
    waiting: await list("MATCH_STATUS_WAITING"),
    live: await list("MATCH_STATUS_ACTIVE"),
    finished: await list("MATCH_STATUS_FINISHED", identity()?.name),
    ratings: (await call("LobbyService/ListRatings", { rules, pageSize: 10 }, once)).ratings ?? [],
  };
}

// A tournament's live page.

import { allPages, callUntilAnswered, follow } from "../api/connect.js";
import { identity, identityEvents } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { deadlineWords } from "../hand-in/deadline.js";
import { OwnBot } from "../hand-in/own-bot.js";
import { leagueCard } from "../league/table.js";
import { button, h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { card, linkRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { report } from "../page/notices.js";
import { matchRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { conjunction, duration, termsWords } from "../page/wording.js";
import { entrantControls, organiserCard, pairingControls } from "./controls.js";
import { ownPlace } from "./own-place.js";
import { rulingsCard } from "./rulings.js";
import { standingsCard } from "./standings.js";
import { overviewCard } from "./tables.js";
import {
  hasFailed,
  hasStarted,
  isFinal,
  kindWords,
  pairingDetails,
  playersWords,
  progressWords,
  scheduleWords,
  winnerWords,
} from "./words.js";

/** @import {Pairing, Tournament} from "../api/protocol.js" */

/** Above this many pairings, and in a league, the page loads only one entrant's results at a time. */
const MOST_PAIRINGS = 6000;
const LISTED = 10;
const [ALL, FORFEITS, WAITING] = ["*all", "*forfeits", "*waiting"];

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} id */
export async function showTournament(root, signal, id) {
  const ids = { tournamentId: id.toLowerCase() };
  let { tournament } = await callUntilAnswered("TournamentService/GetTournament", ids, signal);
  await learnGames([tournament.setup.rules]);
  const ownBot = tournament.setup.handIn && new OwnBot(tournament, signal, draw);
  const loadsAll = !tournament.league && (tournament.matchCount ?? 0) <= MOST_PAIRINGS;
  /** @type {Map<number, Pairing>} */
  const pairings = new Map();
  /** @type {string[]} */
  let bots = [];
  /** @type {{filter: string, shown: number, top: number, left: number} | null} */
  let place = history.state;
  let { filter, shown } = place ?? { filter: ALL, shown: LISTED };
  const overview = () => root.querySelector(".scrolls");

  /** The browser's Back then returns to the row from which a link was followed. */
  function keepPlace() {
    history.replaceState({ filter, shown, top: scrollY, left: overview()?.scrollLeft ?? 0 }, "");
  }
  async function returnToPlace() {
    if (!place) return;
    const { top, left } = place;
    place = null;
    await loadChosen();
    scrollTo({ top });
    overview()?.scrollTo({ left });
  }

  async function loadBots() {
    const name = identity()?.name;
    bots =
      (name && (await callUntilAnswered("PlayerService/GetPlayer", { name }, signal)).bots) || [];
    draw();
  }

  /** @param {string} chosen */
  function chooseFilter(chosen) {
    [filter, shown] = [chosen, LISTED];
    draw();
    loadChosen().catch(report);
  }

  /** @param {string} player */
  function listResults(player) {
    chooseFilter(player);
    root.querySelector("[aria-label=Results]")?.scrollIntoView();
  }

  async function loadChosen() {
    const chosen = filter;
    if (loadsAll || chosen === ALL) return;
    const request = { ...ids, player: chosen };
    for await (const page of allPages("TournamentService/ListPairings", request, signal)) {
      for (const each of page.pairings ?? []) pairings.set(each.number, each);
      draw();
      if (filter !== chosen) return;
    }
  }

  /** @param {Pairing[]} counting */
  function resultsCard(counting) {
    const results = counting
      .filter((each) =>
        filter === WAITING
          ? isWaiting(each)
          : each.status === "PAIRING_STATUS_DECIDED" || hasFailed(each),
      )
      .filter((each) =>
        filter === FORFEITS
          ? each.forfeits
          : filter === ALL || filter === WAITING
            ? loadsAll
            : each.players.includes(filter),
      )
      .map((each) => /** @type {const} */ ([Date.parse(each.changeTime), each]))
      .sort(([a], [b]) => b - a);
    const names = (tournament.standings ?? []).map(({ player }) => player).sort();
    const choices = [
      ...(loadsAll
        ? [
            [ALL, "Everyone's"],
            [FORFEITS, "Lost off the board"],
            [WAITING, "Not yet played"],
          ]
        : [[ALL, "Choose an entrant"]]),
      ...names.map((name) => [name, playerName(name)]),
    ];
    function showMore() {
      shown *= 3;
      draw();
    }
    const menu = select("Show", choices, filter, chooseFilter);
    const rows = results.slice(0, shown).map(([, each]) => pairingRow(tournament, each));
    const more = results.length > shown && button("Show more", showMore);
    return card("Results", [menu, h("ul.matches", rows), more], "stack");
  }

  function draw() {
    if (signal.aborted) return;
    setTitle(tournament.setup.title);
    const counting = [...pairings.values()].filter(
      ({ status }) => status !== "PAIRING_STATUS_ANNULLED",
    );
    const all = loadsAll ? counting : undefined;
    const own = ownBot?.entrant ?? identity()?.name;
    const isLeagueTable = tournament.league && hasStarted(tournament);
    render(
      root,
      h(
        "div.tournament",
        { onclick: keepPlace, ...ownBot?.dropTarget(tournament) },
        headCard(tournament, bots, counting, own),
        ownBot?.draw(tournament),
        h(
          "div.stack.tables",
          isLeagueTable ? leagueCard(tournament, own) : standingsCard(tournament, own),
          loadsAll && overviewCard(tournament, counting, listResults),
        ),
        h(
          "div.stack.lists",
          organiserCard(tournament, all),
          !tournament.league && underWayCard(tournament, all),
          rulingsCard(tournament),
          hasStarted(tournament) && resultsCard(counting),
          // A league's list changes all the time, and would keep moving whatever came after it.
          tournament.league && underWayCard(tournament, all),
        ),
      ),
    );
  }

  draw();
  loadBots().catch(report);
  ownBot?.follow().catch(report);
  identityEvents.addEventListener("chosen", draw, { signal });
  await follow("TournamentService/WatchTournament", {
    signal,
    request: () => ({ ...ids, pairings: loadsAll }),
    receive(news, first) {
      if (first && loadsAll) pairings.clear();
      for (const each of news.pairings ?? []) pairings.set(each.number, each);
      if (!news.tournament) return;
      tournament = news.tournament;
      draw();
      returnToPlace().catch(report);
    },
  });
}

/**
 * @param {Tournament} tournament @param {string[]} bots @param {Pairing[]} pairings
 * @param {string} [own] The viewer's entrant.
 */
function headCard(tournament, bots, pairings, own) {
  const { setup, status, league, standings = [] } = tournament;
  const [decidedCount = 0, matchCount] = league
    ? [league.finalDecidedCount, league.finalMatchCount]
    : [tournament.decidedCount, tournament.matchCount];
  const standing = standings.find(({ player }) => player === own);
  return h(
    "section.card.head",
    h(
      "div",
      h("h1", setup.title),
      h(
        "p.quiet",
        `${kindWords(tournament)} · ${termsWords(setup)} · organised by `,
        playerLink(tournament.organiser),
      ),
      h("p.quiet", scheduleWords(tournament)),
      setup.handIn && h("p.due", deadlineWords(tournament, standing)),
    ),
    h(
      "p.progress",
      { role: status === "TOURNAMENT_STATUS_RUNNING" ? undefined : "status" },
      progressWords(tournament),
      winnerWords(tournament),
    ),
    (league ? isFinal(tournament) : hasStarted(tournament)) &&
      !tournament.endTime &&
      h("progress", {
        max: matchCount || 1,
        value: String(decidedCount),
        "aria-label": "Matches played",
      }),
    tournament.trouble && h("p.problem", { key: "trouble", role: "alert" }, tournament.trouble),
    ownPlace(tournament, pairings, own),
    entrantControls(tournament, bots),
  );
}

/** @param {Tournament} tournament @param {Pairing[] | undefined} pairings If the page has them all. */
function underWayCard(tournament, pairings) {
  const { underWay = [], status, trouble, league } = tournament;
  if (!underWay.length && (trouble || league || status !== "TOURNAMENT_STATUS_RUNNING"))
    return undefined;
  const more = underWay.length - LISTED;
  const rows = underWay.slice(0, LISTED).map((each) => pairingRow(tournament, each));
  return card("Under way", [
    h("ul.matches", rows),
    more > 0 && h("p.quiet", `And ${more} more.`),
    !underWay.length && h("p.quiet", waitingWords(tournament, pairings)),
  ]);
}

/** @param {Tournament} tournament @param {Pairing[] | undefined} pairings */
function waitingWords({ setup, standings = [] }, pairings) {
  const due = pairings && new Set(pairings.filter(isWaiting).flatMap(({ players }) => players));
  const absent = standings
    .filter(({ readiness = "" }) => ["READINESS_OFFLINE", "READINESS_MISFIT"].includes(readiness))
    .filter(({ player, withdrawn }) => !withdrawn && (due?.has(player) ?? true))
    .map(({ player }) => playerName(player));
  if (!absent.length && setup.handIn)
    return "Matches wait for their entrants' deadlines and verdicts.";
  if (!absent.length) return "Waiting for the next players to be ready.";
  const others = absent.length > LISTED ? [`${absent.length - LISTED} more`] : [];
  const names = conjunction.format([...absent.slice(0, LISTED), ...others]);
  return `Waiting for ${names}. Whoever stays away for ${duration(setup.graceMs ?? 0)} forfeits.`;
}

/** @param {Pairing} pairing */
function isWaiting({ status }) {
  return status === "PAIRING_STATUS_WAITING";
}

/** @param {Tournament} tournament @param {Pairing} pairing */
function pairingRow(tournament, pairing) {
  const { number, matchId, points } = pairing;
  const words = [
    h("strong", playersWords(pairing)),
    h("span.quiet", pairingDetails(tournament, pairing)),
  ];
  const href = matchId && matchRoute(matchId, { replay: !!points });
  const controls = pairingControls(tournament, pairing);
  if (href) return linkRow(number, href, points ? "Replay" : "Watch", words, controls);
  return h("li.walkover", { key: number }, words, controls);
}

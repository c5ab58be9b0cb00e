// A tournament's live page.

import { allPages, callUntilAnswered, follow } from "../api/connect.js";
import { identity, identityEvents } from "../api/identity.js";
import { learnGames } from "../games/titles.js";
import { button, h, render } from "../page/dom.js";
import { select } from "../page/forms.js";
import { card, linkRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { report } from "../page/notices.js";
import { matchRoute, playerLink } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { conjunction, termsWords } from "../page/wording.js";
import { entrantControls, organiserCard } from "./controls.js";
import { standingsCard } from "./standings.js";
import { overviewCard } from "./tables.js";
import {
  forfeitWords,
  hasFailed,
  hasStarted,
  kindWords,
  playersWords,
  pointWords,
  progressWords,
} from "./words.js";

/** @import {Pairing, Tournament} from "../api/protocol.js" */

/** Above this many pairings, the page loads only one entrant's results at a time. */
const MOST_PAIRINGS = 6000;
const LISTED = 10;
const [ALL, FORFEITS] = ["*all", "*forfeits"];

/** @param {HTMLElement} root @param {AbortSignal} signal @param {string} id */
export async function showTournament(root, signal, id) {
  const ids = { tournamentId: id.toLowerCase() };
  let { tournament } = await callUntilAnswered("TournamentService/GetTournament", ids, signal);
  await learnGames([tournament.setup.rules]);
  const loadsAll = (tournament.matchCount ?? 0) <= MOST_PAIRINGS;
  /** @type {Map<number, Pairing>} */
  const pairings = new Map();
  /** @type {string[]} */
  let bots = [];
  let [filter, shown] = [ALL, LISTED];

  async function loadBots() {
    const name = identity()?.name;
    bots =
      (name && (await callUntilAnswered("PlayerService/GetPlayer", { name }, signal)).bots) || [];
    draw();
  }

  /** @param {string} chosen */
  async function chooseFilter(chosen) {
    [filter, shown] = [chosen, LISTED];
    draw();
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
      .filter((each) => each.status === "PAIRING_STATUS_DECIDED" || hasFailed(each))
      .filter((each) =>
        filter === FORFEITS
          ? each.forfeits
          : filter === ALL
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
            [FORFEITS, "Forfeits"],
          ]
        : [[ALL, "Choose an entrant"]]),
      ...names.map((name) => [name, playerName(name)]),
    ];
    function showMore() {
      shown *= 3;
      draw();
    }
    const menu = select("Show", choices, filter, (chosen) => chooseFilter(chosen).catch(report));
    const rows = results.slice(0, shown).map(([, each]) => pairingRow(each));
    const more = results.length > shown && button("Show more", showMore);
    return card("Results", [menu, h("ul.matches", rows), more], "stack");
  }

  function draw() {
    if (signal.aborted) return;
    setTitle(tournament.setup.title);
    const counting = [...pairings.values()].filter(
      ({ status }) => status !== "PAIRING_STATUS_ANNULLED",
    );
    render(
      root,
      h(
        "div.tournament",
        headCard(tournament, bots),
        h("div.stack", standingsCard(tournament), loadsAll && overviewCard(tournament, counting)),
        h(
          "div.stack",
          organiserCard(tournament, loadsAll ? counting.some(hasFailed) : !!tournament.trouble),
          underWayCard(tournament),
          hasStarted(tournament) && resultsCard(counting),
        ),
      ),
    );
  }

  draw();
  loadBots().catch(report);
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
    },
  });
}

/** @param {Tournament} tournament @param {string[]} bots */
function headCard(tournament, bots) {
  const { setup, status, standings = [], underWay = [], decidedCount = 0, matchCount } = tournament;
  const winners = standings
    .filter(({ rank, points }) => rank === 1 && points)
    .map(({ player }) => playerName(player));
  const won = status === "TOURNAMENT_STATUS_FINISHED" && winners.length > 0 && winners.length < 4;
  const mine = underWay.find(({ players }) => players.includes(identity()?.name ?? ""));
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
    ),
    h(
      "p.progress",
      { role: status === "TOURNAMENT_STATUS_RUNNING" ? undefined : "status" },
      progressWords(tournament),
      won &&
        `: ${conjunction.format(winners)} ${winners.length > 1 ? "share first place" : "wins"}`,
    ),
    hasStarted(tournament) &&
      !tournament.endTime &&
      h("progress", {
        max: matchCount || 1,
        value: String(decidedCount),
        "aria-label": "Matches played",
      }),
    tournament.trouble && h("p.problem", { key: "trouble", role: "alert" }, tournament.trouble),
    mine?.matchId && h("a.button.primary", { href: matchRoute(mine.matchId) }, "Go to your match"),
    entrantControls(tournament, bots),
  );
}

/** @param {Tournament} tournament */
function underWayCard({ underWay = [], status, trouble }) {
  if (!underWay.length && (trouble || status !== "TOURNAMENT_STATUS_RUNNING")) return undefined;
  const more = underWay.length - LISTED;
  return card("Under way", [
    h("ul.matches", underWay.slice(0, LISTED).map(pairingRow)),
    more > 0 && h("p.quiet", `And ${more} more.`),
    !underWay.length && h("p.quiet", "Waiting for the next players to be ready."),
  ]);
}

/** @param {Pairing} pairing */
function pairingRow(pairing) {
  const { number, round, matchId, points, forfeits } = pairing;
  const about = [
    `Round ${round}`,
    points?.map(pointWords).join("–"),
    hasFailed(pairing) && "no result: the game failed",
    forfeits && `forfeit: ${forfeitWords(pairing)}`,
  ];
  const words = [
    h("strong", playersWords(pairing)),
    h("span.quiet", about.filter(Boolean).join(" · ")),
  ];
  if (!matchId) return h("li.walkover", { key: number }, words);
  const href = matchRoute(matchId, { replay: !!points });
  return linkRow(number, href, points ? "Replay" : "Watch", words);
}

// Where the viewer stands in a tournament: their place, their last result, and what comes next.

import { placeLine, progressRoute } from "../league/words.js";
import { h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { matchRoute } from "../page/routes.js";
import { conjunction, duration } from "../page/wording.js";
import { counted, forfeitWords, hasStarted, isForfeit, pointWords, verdictWords } from "./words.js";

/** @import {Pairing, Standing, Tournament} from "../api/protocol.js" */

/** @type {Record<string, string>} */
const PAST = { "You win": "you won", "You lose": "you lost", "A draw": "a draw" };

/**
 * @param {Tournament} tournament @param {Pairing[]} pairings Those that the page has.
 * @param {string} [entrant] The viewer's.
 */
export function ownPlace(tournament, pairings, entrant) {
  const { standings = [], underWay = [] } = tournament;
  const own = standings.find(({ player }) => player === entrant);
  if (!own) return undefined;
  if (tournament.league) return leaguePlace(tournament, own);
  const isMine = (/** @type {Pairing} */ { players }) => players.includes(own.player);
  const mine = pairings.filter(isMine);
  const now = underWay.find(isMine);
  const last = mine
    .filter(({ status }) => status === "PAIRING_STATUS_DECIDED")
    .sort((a, b) => Date.parse(a.changeTime) - Date.parse(b.changeTime))
    .at(-1);
  const isShared = standings.some((each) => each !== own && each.rank === own.rank);
  const points = counted(Number(pointWords(own.points)), "point", "points");
  return h(
    "section.stack.own-place",
    { "aria-label": "Your place" },
    !!own.played &&
      h(
        "p",
        h(
          "strong",
          `You ${isShared ? "share" : "are in"} place ${own.rank} of ${standings.length}, with ${points}.`,
        ),
      ),
    last && h("p", lastWords(last, own.player)),
    now?.matchId
      ? buttonRow(
          h(
            "a.button.primary",
            { href: matchRoute(now.matchId) },
            own.version ? "Watch your bot" : "Go to your match",
          ),
          against(now, own.player),
        )
      : h("p", nextWords(tournament, own, mine)),
  );
}

/** @param {Tournament} tournament @param {Standing} own */
function leaguePlace(tournament, own) {
  const href = progressRoute(tournament.id, own.player);
  return h(
    "section.buttons.own-place",
    { "aria-label": "Your place" },
    placeLine(tournament, own),
    !!own.version && h("a.button", { href }, "Your progress and losses"),
  );
}

/** @param {Pairing} pairing @param {string} me */
function against({ players }, me) {
  return `with ${conjunction.format(players.filter((name) => name !== me).map(playerName))}`;
}

/** @param {Pairing} pairing @param {string} me */
function lastWords(pairing, me) {
  const how = pairing.forfeits?.some(isForfeit) ? ` by forfeit, as ${forfeitWords(pairing)}` : "";
  const verdict = PAST[verdictWords(pairing, me)];
  return `Your last match, ${against(pairing, me)}: ${verdict}${how}.`;
}

/** @param {Tournament} tournament @param {Standing} own @param {Pairing[]} mine */
function nextWords(tournament, own, mine) {
  const { setup, status, endTime, round = 0 } = tournament;
  if (own.withdrawn) return `You are ${own.disqualified ? "disqualified" : "withdrawn"}.`;
  if (endTime) return "";
  const next = mine.find((each) => each.status === "PAIRING_STATUS_WAITING");
  const isKnockout = setup.format === "TOURNAMENT_FORMAT_KNOCKOUT";
  if (isKnockout && !next && isKnockedOut(tournament, own, mine)) return "You are out.";
  const hasBye = mine.some((each) => each.status === "PAIRING_STATUS_BYE" && each.round === round);
  return [
    !hasStarted(tournament) && "You are entered.",
    status === "TOURNAMENT_STATUS_PAUSED" && "No match starts during the pause.",
    hasBye && "You sit this round out.",
    next && `Your next match is ${against(next, own.player)}.`,
    ...(setup.handIn
      ? [
          own.version
            ? "Your bot plays without you, so you need not stay online."
            : "Without an accepted version, you forfeit your matches.",
        ]
      : [
          "Keep this page open and your device awake, and it tells you when a match is ready.",
          `If you keep one waiting for ${duration(setup.graceMs ?? 0)}, you lose it.`,
        ]),
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Tournament} tournament @param {Standing} own @param {Pairing[]} mine */
function isKnockedOut({ standings = [] }, own, mine) {
  // A knockout's first tie-break is the round that the entrant has reached.
  const [reached = 0] = own.tieBreaks ?? [];
  const rivals = mine.filter((each) => each.round === reached).flatMap(({ players }) => players);
  return standings.some(
    (each) => rivals.includes(each.player) && (each.tieBreaks?.[0] ?? 0) > reached,
  );
}

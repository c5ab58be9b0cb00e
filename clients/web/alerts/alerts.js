// Tells the player, on any screen, of a challenge, a match's start or their turn, and of how a
// match ended while they were elsewhere.

import { learnGames } from "../games/titles.js";
import { button, h, render } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { announce, closeDialogs } from "../page/notices.js";
import { ALERTS, dialogEvents } from "../page/overlay.js";
import { isOnScreen, LOBBY, matchRoute } from "../page/routes.js";
import { setUrgentTitle } from "../page/title.js";
import { gameTitle, termsWords, timeWords } from "../page/wording.js";
import { learnTournaments } from "../tournament/matches.js";
import { tournamentRoute } from "../tournament/words.js";
import { accept, decline, timeToAnswer } from "./challenges.js";
import {
  challengesMe,
  followMyMatches,
  isMyTurn,
  myEndedMatches,
  myMatches,
  myMatchEvents,
  mySeat,
} from "./my-matches.js";
import { endWords, isOvertaken, isSeen, markSeen, offerWords, withWhom } from "./news.js";
import { signal } from "./signals.js";

/** @import {Match} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */
/** @import {Entry} from "./my-matches.js" */

/** An alert that was dismissed comes back when this little time is left. */
const LAST_CALL_MS = 60_000;

/** @type {Set<string>} */
const dismissed = new Set();

export function startAlerts() {
  followMyMatches(tellOfChange);
  myMatchEvents.addEventListener("change", learnAndDraw);
  dialogEvents.addEventListener("change", draw);
  addEventListener("hashchange", draw);
  addEventListener("keydown", focusOnKey);
  setInterval(learnAndDraw, 1000);
}

/** @param {KeyboardEvent} event N takes the focus to the first alert. */
function focusOnKey(event) {
  if (event.key !== "n" || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof Element && event.target.matches("input, textarea, select")) return;
  const control = ALERTS.querySelector(".buttons > *");
  if (control instanceof HTMLElement) control.focus();
}

/** @param {Match} match */
function isShown({ id }) {
  return isOnScreen(matchRoute(id));
}

/** @param {Match} match */
function isMineAndActive(match) {
  return match.status === "MATCH_STATUS_ACTIVE" && mySeat(match) !== undefined;
}

/** @param {Match[]} matches */
async function learnNames(matches) {
  await learnGames(matches.map(({ rules }) => rules));
  await learnTournaments(matches);
}

/** @param {Entry | undefined} before @param {Entry} after */
async function tellOfChange(before, after) {
  const { match, turn } = after;
  const href = matchRoute(match.id);
  const started = isMineAndActive(match) && before?.match.status !== match.status;
  const isNewStart = started && !isSeen(match);
  // Their clock may be running, so a player who is only waiting in the lobby goes there.
  const waiting = [LOBBY, ""].includes(location.hash) && !document.querySelector("dialog");
  if (isNewStart && before && waiting && document.hasFocus()) location.assign(href);
  // A bot can answer so quickly that its turn is never reported.
  const newTurn =
    before?.turn?.toMove !== turn?.toMove ||
    (turn?.version ?? 0) > (before?.turn?.version ?? 0) + 1;
  await learnNames([match]);
  const news = [
    !before && challengesMe(match) && offerWords(match),
    isNewStart && `Your match ${withWhom(match)} has started`,
    isMyTurn(after) && newTurn && `Your turn ${withWhom(match)}`,
  ].findLast(Boolean);
  if (!news) return;
  signal(news, href);
  if (!isShown(match)) announce(`${news}. N goes to its alert.`);
}

/** @param {Entry} entry */
function timeLeft({ match, turn }) {
  if (match.tournamentId && challengesMe(match)) return timeToAnswer(match) ?? Infinity;
  return turn ? turn.deadline - Date.now() : Infinity;
}

/** @param {Entry} entry Dismissing hides a challenge. What can be lost returns at its last call. */
function dismissalKey(entry) {
  return `${entry.match.id} ${entry.turn?.version} ${timeLeft(entry) < LAST_CALL_MS}`;
}

async function learnAndDraw() {
  draw();
  const unseen = myEndedMatches().filter(({ match }) => !isSeen(match));
  await learnNames([...myMatches(), ...unseen].map(({ match }) => match));
  draw();
}

/** @param {Match} match Whether the screen tells of its end: its own, or its tournament's. */
function showsEnd(match) {
  return (
    isShown(match) || (!!match.tournamentId && isOnScreen(tournamentRoute(match.tournamentId)))
  );
}

function draw() {
  const entries = myMatches();
  for (const { match } of entries) {
    if (isShown(match) && isMineAndActive(match) && !document.hidden) markSeen(match);
  }
  for (const { match } of myEndedMatches()) {
    const isOld = entries.some((open) => isOvertaken(match, open.match));
    if (isOld || (showsEnd(match) && !document.hidden)) markSeen(match);
  }
  const ends = myEndedMatches().filter(({ match }) => !isSeen(match) && endWords(match));
  const elsewhere = entries.filter(({ match }) => !isShown(match));
  const challenges = elsewhere.filter(({ match }) => challengesMe(match));
  const starts = elsewhere.filter(
    (entry) => isMineAndActive(entry.match) && !isMyTurn(entry) && !isSeen(entry.match),
  );
  // A dialog hides the match beneath it, and its clock. One that only asks to be sure is soon gone.
  const turns = (document.querySelector("dialog[open]:not(:has(.danger))") ? entries : elsewhere)
    .filter(isMyTurn)
    .sort((a, b) => timeLeft(a) - timeLeft(b));
  setUrgentTitle(
    (elsewhere.some(isMyTurn) && "● Your turn") ||
      (starts.length > 0 && "● Your match has started") ||
      (challenges.length > 0 && "● You are challenged") ||
      "",
  );
  const wanted = (/** @type {Entry} */ entry) => !dismissed.has(dismissalKey(entry));
  const offered = challenges.filter(wanted);
  const calls = offered.filter(({ match }) => match.tournamentId);
  render(
    ALERTS,
    alertCard(calls, challengeAlert),
    alertCard([...turns.filter(wanted), ...starts], turnAlert),
    alertCard(
      offered.filter((entry) => !calls.includes(entry)),
      challengeAlert,
    ),
    alertCard(ends.reverse(), endAlert),
  );
}

/**
 * The first of several alerts of one kind. The lobby lists them all.
 * @param {Entry[]} entries
 * @param {(entry: Entry) => {title?: string, detail?: Child, controls: Child, role?: string}} describe
 */
function alertCard(entries, describe) {
  if (!entries.length) return undefined;
  const { title, detail, controls, role } = describe(entries[0]);
  function dismiss() {
    for (const entry of entries) {
      dismissed.add(dismissalKey(entry));
      markSeen(entry.match);
    }
    draw();
  }
  const more = entries.length > 1 && [" · ", h("a", { href: LOBBY }, `${entries.length - 1} more`)];
  return h(
    "section.alert",
    { key: entries[0].match.id + title, "aria-label": title },
    h("div", { role }, h("strong", title), h("p.quiet", detail, more)),
    buttonRow(controls, button("×", dismiss, { class: "dismiss", "aria-label": "Put away" })),
  );
}

/** @param {Entry} entry */
function turnAlert(entry) {
  const { match } = entry;
  const mine = isMyTurn(entry);
  return {
    title: mine ? `Your turn ${withWhom(match)}` : `Your match ${withWhom(match)} has started`,
    detail: `${gameTitle(match.rules.game)} · ${mine ? `${timeWords(timeLeft(entry))} left` : termsWords(match)}`,
    controls: h("a.button.primary", { href: matchRoute(match.id), onclick: closeDialogs }, "Go"),
  };
}

/** @param {Entry} entry */
function challengeAlert({ match }) {
  const left = timeToAnswer(match);
  return {
    title: offerWords(match),
    detail: [
      match.tournamentId ? gameTitle(match.rules.game) : `${match.seats.length} players`,
      ` · ${termsWords(match)}`,
      left !== undefined &&
        ` · ${timeWords(left)} to ${match.tournamentId ? "accept, or you lose it" : "answer"}`,
    ],
    controls: [
      button("Accept", () => accept(match), { class: "primary" }),
      button(match.tournamentId ? "Forfeit" : "Decline", () => decline(match)),
    ],
  };
}

/** @param {Entry} entry */
function endAlert({ match }) {
  const controls = h("a.button", { href: matchRoute(match.id) }, "Look");
  return { ...endWords(match), controls, role: "alert" };
}

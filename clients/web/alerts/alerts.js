// Tells the player, on any screen, of a challenge, a match's start or their turn, and of how a
// match ended while they were elsewhere.

import { identity } from "../api/identity.js";
import { load, save } from "../api/storage.js";
import { learnGames } from "../games/titles.js";
import { button, h, render } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { announce, closeDialogs, notify } from "../page/notices.js";
import { ALERTS, dialogEvents } from "../page/overlay.js";
import { LOBBY, matchRoute, parseMatchRoute } from "../page/routes.js";
import { setUrgentTitle } from "../page/title.js";
import {
  abortWords,
  conjunction,
  gameTitle,
  resultWords,
  seatNames,
  termsWords,
  timeWords,
} from "../page/wording.js";
import { accept, decline, timeToAnswer } from "./challenges.js";
import {
  challengesMe,
  followMyMatches,
  isMyTurn,
  isOver,
  myMatches,
  myMatchEvents,
  mySeat,
} from "./my-matches.js";
import { signal } from "./signals.js";

/** @import {Match} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */
/** @import {Entry} from "./my-matches.js" */

/** An alert that was dismissed comes back when this little time is left. */
const LAST_CALL_MS = 60_000;
const STARTS_KEPT = 200;

/** @type {Set<string>} */
const dismissed = new Set();

export function startAlerts() {
  followMyMatches(tellOfChange);
  myMatchEvents.addEventListener("change", draw);
  dialogEvents.addEventListener("change", draw);
  addEventListener("hashchange", draw);
  setInterval(draw, 1000);
}

/** @param {Match} match */
function isOnScreen({ id }) {
  return parseMatchRoute(location.hash)?.id === id;
}

/** @param {Match} match */
function isMineAndActive(match) {
  return match.status === "MATCH_STATUS_ACTIVE" && mySeat(match) !== undefined;
}

/** @param {Match} match Whether any tab has shown it under way, or its alert was dismissed. */
function startIsKnown({ id }) {
  return load("started")?.includes(id);
}

/** @param {Match} match */
function markStartKnown(match) {
  if (startIsKnown(match)) return;
  save("started", [...(load("started") ?? []), match.id].slice(-STARTS_KEPT));
}

/** @param {Match} match */
function withWhom(match) {
  const others = seatNames(match).filter((_, seat) => seat !== mySeat(match));
  return `with ${conjunction.format(others)}`;
}

/** @param {Match} match */
function offerWords(match) {
  if (match.tournamentId) return "Your tournament match is ready";
  const offer = match.rematchOf
    ? "wants a rematch"
    : `challenges you to ${gameTitle(match.rules.game)}`;
  return `${playerName(match.creator ?? "")} ${offer}`;
}

/** @param {Entry | undefined} before @param {Entry} after */
function tellOfChange(before, after) {
  const { match, turn } = after;
  const href = matchRoute(match.id);
  learnGames([match.rules]);
  if (isOver(match)) {
    if (before && !isOnScreen(match)) tellEnd(before.match, match);
    return;
  }
  const started = isMineAndActive(match) && before?.match.status !== match.status;
  // A bot can answer so quickly that its turn is never reported.
  const newTurn =
    before?.turn?.toMove !== turn?.toMove ||
    (turn?.version ?? 0) > (before?.turn?.version ?? 0) + 1;
  const news = [
    !before && challengesMe(match) && offerWords(match),
    started && !startIsKnown(match) && `Your match ${withWhom(match)} has started`,
    isMyTurn(after) && newTurn && `Your turn ${withWhom(match)}`,
  ].findLast(Boolean);
  if (!news) return;
  signal(news, href);
  if (!isOnScreen(match)) announce(`${news}.`);
  // Their clock may be running, so a player who is only waiting in the lobby goes there.
  const waiting = [LOBBY, ""].includes(location.hash) && !document.querySelector("dialog");
  if (started && before && waiting && document.hasFocus()) location.assign(href);
}

/** @param {Match} before @param {Match} match */
function tellEnd(before, match) {
  const mine = match.creator === identity()?.name;
  const reason = match.abortReason;
  if (reason === "ABORT_REASON_CANCELLED" && mine) return;
  if (reason === "ABORT_REASON_DECLINED" && challengesMe(before)) return;
  if (match.outcome && mySeat(match) === undefined) return;
  const how = { timeout: ", on time", resign: ", by resignation" }[match.outcome?.reason ?? ""];
  const result = `${resultWords(match, mySeat(match)).replace(/!$/, "")}${how ?? ""}.`;
  const subject = challengesMe(before)
    ? `The challenge from ${playerName(match.creator ?? "")}`
    : `Your match ${withWhom(match)}`;
  notify(
    match.outcome ? `${subject} is over. ${result}` : `${subject} is off. ${abortWords(match)}`,
    { href: matchRoute(match.id), link: "Look", lasting: true },
  );
}

/** @param {Entry} entry */
function timeLeft({ turn }) {
  return turn ? turn.deadline - Date.now() : Infinity;
}

/** @param {Entry} entry Dismissing hides one challenge, or one turn until its last call. */
function dismissalKey(entry) {
  return `${entry.match.id} ${entry.turn?.version} ${timeLeft(entry) < LAST_CALL_MS}`;
}

function draw() {
  const entries = myMatches();
  for (const { match } of entries) {
    if (isOnScreen(match) && isMineAndActive(match) && !document.hidden) markStartKnown(match);
  }
  const elsewhere = entries.filter(({ match }) => !isOnScreen(match));
  const challenges = elsewhere.filter(({ match }) => challengesMe(match));
  const starts = elsewhere.filter(
    (entry) => isMineAndActive(entry.match) && !isMyTurn(entry) && !startIsKnown(entry.match),
  );
  // A dialog hides the match beneath it, and its clock.
  const turns = (document.querySelector("dialog[open]") ? entries : elsewhere)
    .filter(isMyTurn)
    .sort((a, b) => timeLeft(a) - timeLeft(b));
  setUrgentTitle(
    (elsewhere.some(isMyTurn) && "● Your turn") ||
      (starts.length > 0 && "● Your match has started") ||
      (challenges.length > 0 && "● You are challenged") ||
      "",
  );
  const wanted = (/** @type {Entry} */ entry) => !dismissed.has(dismissalKey(entry));
  render(
    ALERTS,
    alertCard([...turns.filter(wanted), ...starts], turnAlert),
    alertCard(challenges.filter(wanted), challengeAlert),
  );
}

/**
 * The first of several alerts of one kind. The lobby lists them all.
 * @param {Entry[]} entries
 * @param {(entry: Entry) => {title: string, detail: Child, controls: Child}} describe
 */
function alertCard(entries, describe) {
  if (!entries.length) return undefined;
  const { title, detail, controls } = describe(entries[0]);
  function dismiss() {
    for (const entry of entries) {
      dismissed.add(dismissalKey(entry));
      if (isMineAndActive(entry.match)) markStartKnown(entry.match);
    }
    draw();
  }
  const more = entries.length > 1 && [" · ", h("a", { href: LOBBY }, `${entries.length - 1} more`)];
  return h(
    "section.alert",
    { key: entries[0].match.id + title, "aria-label": title },
    h("div", h("strong", title), h("p.quiet", detail, more)),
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
      `${match.seats.length} players · ${termsWords(match)}`,
      left !== undefined && ` · ${timeWords(left)} to answer`,
    ],
    controls: [
      button("Accept", () => accept(match), { class: "primary" }),
      button("Decline", () => decline(match)),
    ],
  };
}

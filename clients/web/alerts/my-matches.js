// The player's own matches, and whose turn it is in each. Every screen has them.
// One stream serves the whole browser: the tab used last holds it, and tells the other tabs.

import { call, follow } from "../api/connect.js";
import { identity, identityEvents } from "../api/identity.js";
import { claimStreamSlot, isNewestTab, slotEvents } from "../api/stream-slots.js";
import { report } from "../page/notices.js";

/** @import {Match, MatchTurn} from "../api/protocol.js" */

/** @typedef {{toMove: number, version: number, deadline: number}} Turn */
/** @typedef {{match: Match, turn?: Turn}} Entry `deadline` is by this device's clock. */

const TELL_EVERY_MS = 2000;
const TAKE_OVER_MS = 8000;
const ENDED_KEPT = 20;

/** Fires "change" in every tab. */
export const myMatchEvents = new EventTarget();

const channel = new BroadcastChannel("thera.my-matches");
/** @type {Map<string, Entry>} */
let entries = new Map();

/** Those that are not over. */
export function myMatches() {
  return [...entries.values()].filter(({ match }) => !isOver(match));
}

/** The last that have ended while the page was open. */
export function myEndedMatches() {
  return [...entries.values()].filter(({ match }) => isOver(match));
}

/** @param {Match} match The signal is aborted when the match starts or ends. */
export function whileUnchanged({ id, status }) {
  const changed = new AbortController();
  const check = () => (entries.get(id)?.match.status ?? status) !== status && changed.abort();
  myMatchEvents.addEventListener("change", check, { signal: changed.signal });
  return changed.signal;
}

/** @param {Match} match */
export function isOver({ status }) {
  return status === "MATCH_STATUS_FINISHED" || status === "MATCH_STATUS_ABORTED";
}

/** @param {Match} match A seat that the player's handed-in bot plays is not theirs: they only watch. */
export function mySeat({ seats }) {
  const seat = seats.findIndex(({ player }) => player && player === identity()?.name);
  return seat < 0 || seats[seat].version !== undefined ? undefined : seat;
}

/** @param {Match} match The seat that the player has, or that is kept for them. */
export function myPlace({ seats }) {
  const me = identity()?.name;
  const seat = seats.findIndex(({ player, reservedFor }) => me && (player ?? reservedFor) === me);
  return seat < 0 || seats[seat].version !== undefined ? undefined : seat;
}

/** @param {Match} match */
export function challengesMe({ status, seats }) {
  const me = identity()?.name;
  return (
    status === "MATCH_STATUS_WAITING" &&
    seats.some((seat) => me && !seat.player && seat.reservedFor === me)
  );
}

/** @param {Entry} entry */
export function isMyTurn({ match, turn }) {
  return turn !== undefined && turn.toMove === mySeat(match);
}

/** @param {Map<string, Entry>} next */
function replace(next) {
  entries = next;
  myMatchEvents.dispatchEvent(new Event("change"));
}

function tellOtherTabs() {
  channel.postMessage({ player: identity()?.name, entries });
}

/** @param {MatchTurn} turn @returns {Turn} */
function readTurn({ toMove = 0, version, leftMs = 0 }) {
  return { toMove, version, deadline: Date.now() + leftMs };
}

/**
 * Keep the list up to date for as long as the page is open.
 * @param {(before: Entry | undefined, after: Entry) => void} onChange Called in one tab only.
 */
export function followMyMatches(onChange) {
  /** @type {AbortController | undefined} */
  let stream;
  let heardAt = Date.now();
  /** @type {Set<string> | undefined} The ids of the last that were over when a stream last began. */
  let endedEarlier;

  /** @param {Entry} before A match that a new stream does not list may have ended meanwhile. */
  async function checkIfEnded(before) {
    const request = { matchId: before.match.id, legalForms: { actions: false } };
    const answer = await call("MatchService/GetMatch", request).catch(() => undefined);
    if (answer && isOver(answer.update.match)) receive({ matches: [answer.update.match] }, false);
  }

  /** A match can also begin and end between two streams, as while the device sleeps. */
  async function checkForMissed() {
    const request = { player: identity()?.name, pageSize: ENDED_KEPT };
    const answer = await call("MatchService/ListMatches", request).catch(() => undefined);
    if (!answer || request.player !== identity()?.name) return;
    const ended = (answer.matches ?? []).filter(isOver);
    const missed = ended.filter(({ id }) => endedEarlier && !endedEarlier.has(id));
    endedEarlier = new Set(ended.map(({ id }) => id));
    if (missed.length) receive({ matches: missed.reverse() }, false);
  }

  /** @param {{matches?: Match[], turns?: MatchTurn[]}} news @param {boolean} first */
  function receive({ matches = [], turns = [] }, first) {
    const before = entries;
    const next = new Map([...before].filter(([, { match }]) => !first || isOver(match)));
    for (const match of matches) {
      next.set(match.id, { match, turn: isOver(match) ? undefined : before.get(match.id)?.turn });
    }
    for (const turn of turns) {
      const match = next.get(turn.matchId)?.match;
      if (match && !isOver(match)) next.set(match.id, { match, turn: readTurn(turn) });
    }
    for (const [id, entry] of before) if (!next.has(id)) checkIfEnded(entry);
    if (first) checkForMissed();
    for (const [id, entry] of next) {
      if (entry !== before.get(id)) onChange(before.get(id), entry);
      const { match } = entry;
      // An organiser counts as the creator of a tournament's matches, but does not play in them.
      const created = match.creator === identity()?.name && !match.tournamentId;
      if (myPlace(match) === undefined && !created) next.delete(id);
    }
    const ended = [...next.values()].filter(({ match }) => isOver(match));
    for (const { match } of ended.slice(0, -ENDED_KEPT)) next.delete(match.id);
    replace(next);
    tellOtherTabs();
  }

  function holdOrRelease() {
    const wanted = identity() !== undefined && isNewestTab();
    if (wanted === (stream !== undefined)) return;
    heardAt = Date.now();
    stream?.abort();
    stream = wanted ? new AbortController() : undefined;
    if (!stream) return;
    const options = { signal: stream.signal, keepOpen: true, receive };
    follow("LobbyService/WatchLobby", { ...options, request: () => ({ turns: true }) }).catch(
      // A rejected token has a notice of its own.
      (error) => identity() && report(error),
    );
  }

  function startAgain() {
    stream?.abort();
    stream = endedEarlier = undefined;
    replace(new Map());
    holdOrRelease();
  }

  channel.addEventListener("message", ({ data }) => {
    heardAt = Date.now();
    if (!stream && data.player === identity()?.name) replace(data.entries);
  });
  setInterval(() => {
    if (stream) tellOtherTabs();
    // The tab that held the stream has crashed, or the browser has put it to sleep.
    else if (identity() && Date.now() - heardAt > TAKE_OVER_MS) claimStreamSlot();
  }, TELL_EVERY_MS);
  slotEvents.addEventListener("change", holdOrRelease);
  identityEvents.addEventListener("change", startAgain);
  identityEvents.addEventListener("chosen", startAgain);
  claimStreamSlot();
}

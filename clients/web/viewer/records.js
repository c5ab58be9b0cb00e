// What `thera view` serves of its file, and the addresses within the viewer.

/** @import {Action, Game, Update} from "../api/protocol.js" */

/**
 * @typedef {object} Summary
 * @property {number} number The record's place in the file, from 1.
 * @property {string} title
 * @property {string[]} names By seat.
 * @property {string[]} labels The same, with the seat where two are alike.
 * @property {number} actions
 * @property {string} standing
 * @property {string} unplayable Why it cannot be stepped through. Empty if it can.
 * @property {number[]} losers Their seats.
 * @property {{seat: number, at: number, sentence: string}[]} faults
 */

/** @typedef {{file: string, records: Summary[], errors: string[], analyses: boolean}} Listing */

/**
 * @typedef {object} Turn What a record knows of the turn that was taken from one position.
 * @property {string | null} note
 * @property {number | null} ms
 * @property {string | null} command The one that repeats the turn.
 */

/**
 * `updates` and `turns` have an item for each position: the first is the one before any action.
 * @typedef {Summary & {game: Game, updates: Update[], turns: Turn[], begin: number}} FullRecord
 */

/**
 * What is sent of a record that cannot be stepped through.
 * @typedef {Summary & {played: {action: string, note: string | null, ms: number | null}[], lastPosition: string}} UnplayableRecord
 */

/**
 * @typedef {object} Step One action, as `thera analyse --json` has it.
 * @property {number} seat
 * @property {string} action
 * @property {string | null} best
 * @property {Action} [best_action]
 * @property {number[]} chances By seat, before the action.
 * @property {number} loss
 */

/** @typedef {{bot: string, sides: number[][], actions: Step[], last_chances: number[], lost_at: number[]}} Review */

/** @typedef {{review?: Review, error?: string, done?: number}} Answer It has one of the three. */

/** @typedef {Partial<Record<"loser" | "forfeits" | "record" | "at" | "seat", string>>} Place */

const POLL_MS = 400;

export class Unavailable extends Error {}

/** @param {string} path @param {AbortSignal} signal */
async function get(path, signal) {
  const response = await fetch(path, { signal }).catch(() => {
    throw new Unavailable("`thera view` has stopped. Run it again, and open its new address.");
  });
  if (!response.ok) throw new Unavailable(await response.text());
  return response.json();
}

/** @type {Listing | undefined} */
let listing;

/** @param {AbortSignal} signal @returns {Promise<Listing>} */
export async function loadListing(signal) {
  return (listing ??= await get("records", signal));
}

/** @param {Place} place @param {AbortSignal} signal @returns {Promise<FullRecord | UnplayableRecord>} */
export async function loadRecord({ record, seat, loser }, signal) {
  const found = await get(`records/${Number(record)}?${query({ seat, loser })}`, signal);
  // A picture's lists come as the items that differ from the picture before.
  for (const [at, changes] of (found.pictureChanges ?? []).entries()) {
    for (const [list, items] of Object.entries(changes)) {
      const update = found.updates[at];
      const earlier = found.updates[at - 1].picture[list];
      update.picture = { ...update.picture, [list]: Object.assign([...earlier], items) };
    }
  }
  return found;
}

/**
 * Asks for a record's analysis until it is ready.
 * @param {number} number @param {AbortSignal} signal @param {(answer: Answer) => void} hear
 */
export async function followReview(number, signal, hear) {
  while (!signal.aborted) {
    /** @type {Answer} */
    const answer = await get(`reviews/${number}`, signal).catch(({ message }) => ({
      error: message,
    }));
    hear(answer);
    if (answer.done === undefined) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** @param {Place} place */
function query(place) {
  return new URLSearchParams(Object.entries(place).filter(([, value]) => value));
}

/** @param {Place} place */
export function address(place) {
  return `#${query(place)}`;
}

/** @returns {Place} */
export function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Summary[]} records @param {Place} place With both filters, the loser forfeited. */
export function filtered(records, { loser, forfeits }) {
  return records.filter(({ names, losers, faults }) => {
    const seats = loser ? losers.filter((seat) => names[seat] === loser) : [...names.keys()];
    return seats.some((seat) => !forfeits || faults.some((fault) => fault.seat === seat));
  });
}

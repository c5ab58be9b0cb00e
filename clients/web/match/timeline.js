// A match's updates, and which of them is on show.

/** @import {Match, Update} from "../api/protocol.js" */

const REPLAY_MS = 900;
const LIVE_STEP_MS = 450;
const LOW_TIME_MS = 60_000;
const MAX_LAG_VERSIONS = 9;

/** @type {Record<string, number | undefined>} How far each key steps through a match. */
export const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

export class Timeline {
  /** @type {(Update | undefined)[]} By version. There is a gap until the stream has caught up. */
  #updates = [];
  #timer = 0;
  #changed;
  /** When the newest update's event happened, by this device's clock. */
  #eventTime = 0;

  /** The last version up to which none is missing. */
  complete = 0;
  /** @type {"live" | "paused" | "playing"} */
  mode = "live";
  /** Why some positions cannot be shown, once an update has said so. */
  whyNoView = "";

  /**
   * @param {Update & {match: Match}} newest
   * @param {boolean} replay
   * @param {() => void} changed
   */
  constructor(newest, replay, changed) {
    this.#changed = changed;
    this.#updates[newest.version] = newest;
    this.#eventTime = Date.now() - (newest.elapsedMs ?? 0);
    /** @type {Update} */
    this.newest = newest;
    /** @type {Update} */
    this.shown = newest;
    this.match = newest.match;
    this.whyNoView = newest.whyNoView ?? "";
    /** Whether the end is kept from the viewer until they get there, as in a replay. */
    this.hidesEnd = replay || newest.outcome !== undefined;
  }

  /** The updates that have a board, oldest first, without those that were taken back. */
  get positions() {
    /** @type {Update[]} */
    let kept = [];
    for (const update of this.#updates) {
      const back = update?.event.backToVersion;
      if (back) kept = kept.filter(({ version }) => version <= back);
      if (update?.view) kept.push(update);
    }
    return kept;
  }

  /** The updates of the latest turn up to the one on show. */
  get recent() {
    const turn = [];
    for (let version = this.shown.version; ; version--) {
      const update = this.#updates[version];
      if (!update || !isPlayed(update.event) || update.event.seat !== this.shown.event.seat)
        return turn;
      turn.unshift(update);
    }
  }

  /** Whether the viewer has left the present of a match that they were following live. */
  get lookingBack() {
    return this.mode !== "live" && this.shown !== this.newest && !this.hidesEnd;
  }

  /** @param {Update} update */
  before(update) {
    return this.#updates[update.version - 1];
  }

  /** @param {Update} update Whether another event had this version, so that history was lost. */
  contradicts({ version, event }) {
    const known = this.#updates[version]?.event;
    return known !== undefined && (known.time !== event.time || known.notation !== event.notation);
  }

  /** Milliseconds since the newest update's event. */
  get elapsed() {
    return Math.max(0, Date.now() - this.#eventTime);
  }

  /** @param {Update} update */
  add(update) {
    this.#updates[update.version] = update;
    this.complete = update.version;
    this.whyNoView ||= update.whyNoView ?? "";
    if (update.version === this.shown.version) this.shown = update;
    if (update.version >= this.newest.version) {
      this.newest = update;
      this.match = update.match ?? this.match;
      this.#eventTime = Date.now() - (update.elapsedMs ?? 0);
    }
    this.#advance();
    this.#changed();
  }

  /** @param {Update | undefined} update */
  show(update) {
    if (update) this.#switch(update, update === this.newest ? "live" : "paused");
  }

  /** @param {number} step Forward, or back if negative. */
  step(step) {
    const { positions } = this;
    const index = positions.findLastIndex(({ version }) => version <= this.shown.version) + step;
    this.show(positions[Math.max(0, Math.min(positions.length - 1, index))]);
  }

  /** Play on from an update: by default the one on show, or the first if that is the newest. */
  play(from = (this.shown === this.newest && this.positions[0]) || this.shown) {
    this.#switch(from, "playing");
  }

  pause() {
    this.#switch(this.shown, "paused");
  }

  /** @param {Update} update @param {Timeline["mode"]} mode */
  #switch(update, mode) {
    clearTimeout(this.#timer);
    this.shown = update;
    this.mode = mode;
    this.#timer = 0;
    if (mode === "playing") this.#advanceAfter(REPLAY_MS);
    this.#changed();
  }

  /** Bots answer at once, so each action is shown for long enough to be followed. */
  #advance() {
    if (this.mode === "paused" || this.shown === this.newest) return;
    const next = this.#updates[this.shown.version + 1];
    const own = next?.seat !== undefined && next.event.seat === next.seat;
    if (this.mode === "live" && this.#skipsAhead) {
      this.shown = this.newest;
    } else if (next && (!this.#timer || (own && this.mode === "live"))) {
      this.shown = next;
      this.#advanceAfter(this.mode === "playing" && next.view ? REPLAY_MS : LIVE_STEP_MS);
    }
    const { outcome, seat } = this.shown;
    if (this.shown === this.newest && (outcome || seat !== undefined)) this.mode = "live";
  }

  get #skipsAhead() {
    const { version, legal, dueMs = 0 } = this.newest;
    return (
      !this.shown.view ||
      document.hidden ||
      version - this.shown.version > MAX_LAG_VERSIONS ||
      (legal !== undefined && dueMs < LOW_TIME_MS) ||
      matchMedia("(prefers-reduced-motion: reduce)").matches
    );
  }

  /** @param {number} ms */
  #advanceAfter(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      this.#advance();
      this.#changed();
    }, ms);
  }
}

/**
 * Whether the event is one of those in a record: an action, a resignation or a time-out.
 * @param {import("../api/protocol.js").MatchEvent} event
 */
export function isPlayed({ notation, secret }) {
  return Boolean(notation || secret);
}

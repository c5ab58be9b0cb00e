// The random players, and the ways of loading a server with them. They are the same for every server.
//
// A driver speaks one server's protocol. `driver.begin(slot, match)` starts a match on that slot's
// connections, and then calls `match.heard(seat, update)` for each update that a seat gets:
//
//   version  grows by one with each action
//   over     whether the match has ended
//   legal    the ids that the seat may choose from, if it is to move
//   act      sends one of them
//
// Whatever goes wrong is thrown, and ends the process: a run with a refusal in it is no measurement.

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const OPENING_AT_ONCE = 200;

/** Seconds on a clock that all processes of the machine share. */
export const now = () => Number(process.hrtime.bigint()) / 1e9;
const below = (limit) => Math.floor(Math.random() * limit);

class Match {
  id;
  #load;
  #slot;
  #unseen = [];
  #playing = 2;

  constructor(load, slot) {
    this.#load = load;
    this.#slot = slot;
  }

  heard(seat, { version, over, legal, act }) {
    const unseen = this.#unseen;
    const index = unseen.findIndex((sent) => sent.seat !== seat && sent.version < version);
    if (index >= 0) this.#load.seen(now() - unseen.splice(index, 1)[0].at);
    if (over) {
      if (--this.#playing === 0) this.#load.ended(this.#slot);
    } else if (legal?.length) {
      this.#load.offered(this.#slot, () => {
        const id = legal[below(legal.length)];
        unseen.push({ seat, version, at: now() });
        act(id);
      });
    }
  }
}

/** Its commands return a tally, in which an action counts once the opponent has its update. */
export class Load {
  #driver;
  #matches = new Map();
  /** For each slot, how many more actions its players take at once. Other turns are held. */
  #lead = [];
  #held = [];
  #onHeld = [];
  #inFlight = 0;
  #window = 0;
  #replacing = false;
  #onChange = () => {};
  #latencies = [];
  #finished = 0;

  constructor(driver) {
    this.#driver = driver;
  }

  /** Keeps matches going for a time, with players who answer at once, then plays them all out. */
  race({ matches, seconds }) {
    return this.#tally(async () => {
      this.#replacing = true;
      for (let slot = 0; slot < matches; slot++) {
        this.#lead[slot] = Infinity;
        this.#begin(slot);
      }
      await sleep(1000 * seconds);
      await this.#playOut();
    });
  }

  /** Opens matches and leaves each 1 to `lead` actions in, so that they will not end together. */
  async open({ matches, lead }) {
    this.#replacing = true;
    let next = 0;
    const opener = async () => {
      while (next < matches) {
        const slot = next++;
        this.#lead[slot] = 1 + below(lead);
        await new Promise((resolve) => {
          this.#onHeld[slot] = resolve;
          this.#begin(slot);
        });
      }
    };
    const tally = await this.#tally(async () => {
      await Promise.all(Array.from({ length: OPENING_AT_ONCE }, opener));
      await this.#settled();
    });
    return { ...tally, ids: [...this.#matches.values()].map((match) => match.id) };
  }

  /** Acts in the open matches at random moments, as independent players would: a Poisson process. */
  pace({ rate, seconds }) {
    return this.#tally(async () => {
      const end = now() + seconds;
      for (let due = now(); due < end; due -= Math.log(1 - Math.random()) / rate) {
        // Even when it is behind, it reads what has come before it sends again.
        await (due - now() > 0.0005 ? sleep(Math.round(1000 * (due - now()))) : nextTurn());
        await this.#until(() => this.#held.length > 0);
        this.#take(this.#held.shift());
      }
      await this.#settled();
    });
  }

  /** Acts in each open match in turn, with a fixed number of actions under way. */
  rotate({ window, seconds }) {
    return this.#tally(async () => {
      this.#window = window;
      this.#changed();
      await sleep(1000 * seconds);
      this.#window = 0;
      await this.#settled();
    });
  }

  /** Plays the open matches out, with players who answer at once. */
  finish() {
    return this.#tally(() => this.#playOut());
  }

  offered(slot, turn) {
    if (this.#lead[slot] > 0) {
      this.#lead[slot] -= 1;
      this.#take(turn);
    } else {
      this.#held.push(turn);
      this.#onHeld[slot]?.();
      this.#onHeld[slot] = undefined;
      this.#changed();
    }
  }

  seen(latency) {
    this.#latencies.push(latency);
    this.#inFlight -= 1;
    this.#changed();
  }

  ended(slot) {
    this.#finished += 1;
    this.#matches.delete(slot);
    if (this.#replacing) this.#begin(slot);
    this.#changed();
  }

  #begin(slot) {
    const match = new Match(this, slot);
    this.#matches.set(slot, match);
    this.#driver.begin(slot, match);
  }

  #take(turn) {
    this.#inFlight += 1;
    turn();
  }

  #changed() {
    while (this.#inFlight < this.#window && this.#held.length) this.#take(this.#held.shift());
    this.#onChange();
  }

  async #until(condition) {
    if (condition()) return;
    await new Promise((resolve) => (this.#onChange = () => condition() && resolve()));
    this.#onChange = () => {};
  }

  #settled() {
    return this.#until(() => this.#inFlight === 0 && this.#held.length === this.#matches.size);
  }

  #playOut() {
    this.#replacing = false;
    this.#lead.fill(Infinity);
    for (const turn of this.#held.splice(0)) this.#take(turn);
    return this.#settled();
  }

  async #tally(work) {
    [this.#latencies, this.#finished] = [[], 0];
    const began = now();
    await work();
    const seconds = now() - began;
    const sorted = Float64Array.from(this.#latencies).sort();
    const quantile = (share) => sorted[Math.floor(share * sorted.length)];
    return {
      actions: sorted.length,
      matches: this.#finished,
      began,
      seconds,
      median: quantile(0.5),
      p99: quantile(0.99),
    };
  }
}

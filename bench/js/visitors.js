// What Thera's users do besides playing: watching, listing and seeking.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";

import { now } from "./load.js";
import { CLOCK, Player } from "./player.js";

const AT_ONCE = 100;

async function forEachIndex(count, work) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** Runs `trial` one time after another, and returns the median of the seconds that it reports. */
async function medianOf(times, trial) {
  const seconds = new Float64Array(times);
  for (const index of seconds.keys()) seconds[index] = await trial();
  return { median: seconds.sort()[Math.floor(times / 2)] };
}

export class Visitors {
  #address;
  #players = [];
  #endings = [];
  #updates = 0;

  constructor({ addresses }) {
    this.#address = addresses[0];
  }

  #player(number) {
    return (this.#players[number] ??= Player.register(this.#address));
  }

  /** Opens more streams, spread over the matches and connections. Each has had its first update. */
  async watch({ ids, streams, connections }) {
    const first = await this.#player(0);
    const found = await Promise.all(ids.map((matchId) => first.call("GetMatch", { matchId })));
    await forEachIndex(streams, async (number) => {
      const { matchId, version } = found[number % ids.length].update;
      const player = await this.#player(number % connections);
      const stream = player.follow("WatchMatch", { matchId, afterVersion: version - 1 });
      await once(stream, "data");
      stream.on("data", () => (this.#updates += 1));
      this.#endings.push(once(stream, "end"));
    });
    return {};
  }

  /** Waits for the end of every stream, and counts the updates after their first. */
  async drain() {
    await Promise.all(this.#endings.splice(0));
    const updates = this.#updates;
    this.#updates = 0;
    return { updates, ended: now() };
  }

  async list({ times, request, expected }) {
    const player = await this.#player(0);
    return medianOf(times, async () => {
      const began = now();
      const { matches = [] } = await player.call("ListMatches", request);
      assert.equal(matches.length, expected);
      return now() - began;
    });
  }

  /** From a seek, with an opponent waiting, to the match. */
  async seek({ times }) {
    const [waiting, arriving] = await Promise.all([this.#player(0), this.#player(1)]);
    const seek = (player) =>
      player.follow("SeekMatch", {
        requestId: randomUUID(),
        seek: { rules: { game: "santorini" }, timeControl: CLOCK },
      });
    const matchOf = (stream) =>
      new Promise((resolve) => stream.on("data", ({ match }) => match && resolve(match)));
    return medianOf(times, async () => {
      const first = seek(waiting);
      const paired = matchOf(first);
      await once(first, "data");
      const began = now();
      const [match] = await Promise.all([paired, matchOf(seek(arriving))]);
      const seconds = now() - began;
      await arriving.call("Resign", { matchId: match.id });
      return seconds;
    });
  }
}

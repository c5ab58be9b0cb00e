// Bots that answer at once and at random, and an organiser who holds round robins among them.

import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { now } from "./load.js";
import { CLOCK, Player } from "./player.js";

export class Entrants {
  #settings;
  #names = [];
  #actions = 0;

  constructor(settings) {
    this.#settings = settings;
  }

  async connect({ count, maxMatches }) {
    await Promise.all(Array.from({ length: count }, () => this.#connectOne(maxMatches)));
    return {};
  }

  /** Runs a new round robin for a time, then cancels it and plays out what is under way. */
  async race({ seconds }) {
    const organiser = await Player.register(this.#settings.addresses[0]);
    const setup = { rules: { game: this.#settings.game }, timeControl: CLOCK };
    const ask = async (method, request) => (await organiser.call(method, request)).tournament;
    const { id: tournamentId } = await ask("CreateTournament", { setup, entrants: this.#names });
    const began = now();
    this.#actions = 0;
    await ask("StartTournament", { tournamentId });
    await sleep(1000 * seconds);
    let tournament = await ask("GetTournament", { tournamentId });
    if (!tournament.endTime) tournament = await ask("CancelTournament", { tournamentId });
    while (tournament.underWay) {
      await sleep(200);
      tournament = await ask("GetTournament", { tournamentId });
    }
    assert(!tournament.standings.some((each) => each.forfeits), "a match was forfeited");
    return { actions: this.#actions, matches: tournament.decidedCount, seconds: now() - began };
  }

  async #connectOne(maxMatches) {
    const player = await Player.register(this.#settings.addresses[0]);
    const stream = player.play();
    stream.on("data", ({ updates = [], refusals }) => {
      assert.equal(refusals, undefined);
      const actions = updates
        .filter(({ legal }) => legal)
        .map(({ matchId, version, legal: { ids } }) => {
          return { matchId, version, actionId: ids[Math.floor(Math.random() * ids.length)] };
        });
      this.#actions += actions.length;
      if (actions.length) stream.write({ actions });
    });
    stream.write({ terms: { maxMatches } });
    await once(stream, "data");
    this.#names.push(player.name);
  }
}

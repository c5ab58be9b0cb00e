// Thera's two ways in: Play streams, and Act with WatchMatch.

import assert from "node:assert/strict";
import { once } from "node:events";

import { Player } from "../player.js";

const MOST_IN_A_BATCH = 1024;

function tell(match, update, send) {
  const { matchId, version, status, seat, legal, outcome } = update;
  assert(status !== "MATCH_STATUS_ABORTED" && outcome?.reason !== "timeout", "a match stalled");
  match.heard(seat, {
    version,
    over: outcome !== undefined,
    legal: legal?.ids,
    act: (actionId) => send({ matchId, version, actionId }),
  });
}

/** A player on one Play stream, who sends what is ready and never waits to fill a batch. */
class Bot {
  #stream;
  #ready = [];
  #matches = new Map();
  /** Updates that overtook the answer to CreateMatch. */
  #early = new Map();

  static async online(address, maxMatches) {
    const bot = new Bot();
    bot.player = await Player.register(address);
    bot.#stream = bot.player.play();
    bot.#stream.on("data", ({ updates = [], refusals }) => {
      assert.equal(refusals, undefined);
      for (const update of updates) bot.#receive(update);
    });
    bot.#stream.write({ terms: { maxMatches } });
    await once(bot.#stream, "data");
    return bot;
  }

  async challenge(opponent, game, match) {
    match.id = await this.player.challenge(opponent.player, game);
    for (const bot of [this, opponent]) {
      bot.#matches.set(match.id, match);
      for (const update of bot.#early.get(match.id) ?? []) bot.#receive(update);
      bot.#early.delete(match.id);
    }
  }

  #receive(update) {
    const id = update.matchId;
    const match = this.#matches.get(id);
    if (!match) {
      this.#early.set(id, [...(this.#early.get(id) ?? []), update]);
      return;
    }
    if (update.outcome) this.#matches.delete(id);
    tell(match, update, this.#send);
  }

  #send = (action) => {
    if (this.#ready.push(action) > 1) return;
    queueMicrotask(() => {
      while (this.#ready.length) {
        this.#stream.write({ actions: this.#ready.splice(0, MOST_IN_A_BATCH) });
      }
    });
  };
}

/** Two bots on each node. With several nodes, a bot meets opponents on all of them alike. */
export const bots = (settings) => botsOnNodes(settings, (slot, nodes) => Math.floor(slot / nodes));

/** The same, but a bot meets only the other on its own node. */
export const neighbours = (settings) => botsOnNodes(settings, (slot) => slot);

async function botsOnNodes({ addresses, game, room }, guestOf) {
  const side = () => Promise.all(addresses.map((address) => Bot.online(address, room)));
  const [hosts, guests] = [await side(), await side()];
  const nodes = addresses.length;
  return {
    begin(slot, match) {
      const pair = [hosts[slot % nodes], guests[guestOf(slot, nodes) % nodes]];
      if (Math.random() < 0.5) pair.reverse();
      return pair[0].challenge(pair[1], game, match);
    },
  };
}

/** A player, a connection and a Play stream for each seat. */
export function seats({ addresses: [address], game }) {
  const pairs = [];
  return {
    async begin(slot, match) {
      pairs[slot] ??= await Promise.all([0, 1].map(() => Bot.online(address, 0)));
      await pairs[slot][0].challenge(pairs[slot][1], game, match);
    },
  };
}

/** A player and a connection for each seat, with Act and WatchMatch. */
export function unary({ addresses: [address], game }) {
  const pairs = [];
  return {
    async begin(slot, match) {
      pairs[slot] ??= await Promise.all([0, 1].map(() => Player.register(address)));
      const [host, guest] = pairs[slot];
      const matchId = await host.challenge(guest, game);
      const { version } = (await guest.call("JoinMatch", { matchId })).match;
      for (const player of pairs[slot]) {
        player
          .follow("WatchMatch", { matchId, afterVersion: version - 1 })
          .on("data", ({ update }) => tell(match, update, (action) => player.call("Act", action)));
      }
    },
  };
}

// One of Thera's players, with a token, a connection of their own and bare gRPC stubs.

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const protos = loadSync(
  ["player", "match_service", "lobby", "tournament"].map((name) => `thera/v1/${name}.proto`),
  { includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))], enums: String },
);
const METHODS = {
  ...protos["thera.v1.PlayerService"],
  ...protos["thera.v1.MatchService"],
  ...protos["thera.v1.LobbyService"],
  ...protos["thera.v1.TournamentService"],
};

/** Long enough that no flag falls while a run attends to another server. */
export const CLOCK = { baseMs: 3_600_000, incrementMs: 1000 };

export function connect(address) {
  return new grpc.Client(address, grpc.credentials.createInsecure(), {
    "grpc.use_local_subchannel_pool": 1, // or all clients would share one connection
    "grpc.enable_http_proxy": 0,
    "grpc.enable_channelz": 0,
    "grpc.enable_retries": 0,
  });
}

function codec(method) {
  const { path, requestSerialize, responseDeserialize } = METHODS[method];
  return [path, requestSerialize, responseDeserialize];
}

export class Player {
  name = randomUUID().slice(-12);
  #metadata = new grpc.Metadata();
  #client;

  static async register(address) {
    const player = new Player();
    player.#client = connect(address);
    const { token } = await player.call("Register", { name: player.name });
    player.#metadata.set("authorization", `Bearer ${token}`);
    return player;
  }

  call(method, request) {
    return new Promise((resolve, reject) => {
      const settle = (error, response) => (error ? reject(error) : resolve(response));
      this.#client.makeUnaryRequest(...codec(method), request, this.#metadata, settle);
    });
  }

  follow(method, request) {
    return this.#client.makeServerStreamRequest(...codec(method), request, this.#metadata);
  }

  play() {
    return this.#client.makeBidiStreamRequest(...codec("Play"), this.#metadata);
  }

  /** Challenges the opponent to a timed match, and returns its id. */
  async challenge(opponent, game) {
    const { match } = await this.call("CreateMatch", {
      requestId: randomUUID(),
      rules: { game },
      seats: [{ creator: true }, { player: opponent.name }],
      timeControl: CLOCK,
    });
    return match.id;
  }
}

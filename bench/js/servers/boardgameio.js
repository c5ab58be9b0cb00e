// Santorini on boardgame.io, with its in-memory store and its lobby's credentials.

import core from "boardgame.io/dist/cjs/core.js";
import server from "boardgame.io/dist/cjs/server.js";

import { NOBODY, isLegal, play, start } from "../santorini.js";

const santorini = {
  name: "santorini",
  minPlayers: 2,
  maxPlayers: 2,
  disableUndo: true,
  setup: start,
  moves: {
    act({ G }, id) {
      if (!isLegal(G, id)) return core.INVALID_MOVE;
      play(G, id);
    },
  },
  turn: { maxMoves: 1, order: { first: () => 0, next: ({ G }) => G.toMove } },
  endIf: ({ G }) => (G.winner === NOBODY ? undefined : { winner: String(G.winner) }),
};

// `port` goes to listen() as it is, which is the only way to name a host.
const { appServer } = await server
  .Server({ games: [santorini], origins: [server.Origins.LOCALHOST] })
  .run({ port: { host: "127.0.0.1", port: 0 } });
console.log(`Listening on 127.0.0.1:${appServer.address().port}`);

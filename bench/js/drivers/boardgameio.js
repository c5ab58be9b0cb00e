// boardgame.io's lobby and socket protocol, without the client's own copy of the reducer, which
// would add the generator's work to each measured time. A seat keeps its socket from match to match.

import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";

import { io } from "socket.io-client";

import { legalIds } from "../santorini.js";

export function driver({ addresses: [address] }) {
  // The server closes a connection after five idle seconds, so this end lets go of it sooner.
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  const pairs = [];

  async function post(path, body) {
    const options = { method: "POST", agent, headers: { "content-type": "application/json" } };
    const call = request(`http://${address}/games/santorini/${path}`, options);
    const [response] = await once(call.end(JSON.stringify(body)), "response");
    assert.equal(response.statusCode, 200);
    return json(response);
  }

  function open() {
    const options = {
      transports: ["websocket"],
      forceNew: true,
      reconnection: false,
      timeout: false,
    };
    return io(`http://${address}/santorini`, options)
      .on("connect_error", assert.fail)
      .on("disconnect", assert.fail);
  }

  async function sit(socket, matchID, seat, match) {
    const playerID = String(seat);
    const joined = await post(`${matchID}/join`, { playerID, playerName: `seat${seat}` });
    const credentials = joined.playerCredentials;
    const tell = ({ G, ctx, _stateID: version }) =>
      match.heard(seat, {
        version,
        over: ctx.gameover !== undefined,
        legal: ctx.currentPlayer === playerID ? legalIds(G) : undefined,
        act(id) {
          const payload = { type: "act", args: [id], playerID, credentials };
          socket.emit("update", { type: "MAKE_MOVE", payload }, version, matchID, playerID);
        },
      });
    socket.off("update").on("update", (_, state) => tell(state));
    socket.emit("sync", matchID, playerID, credentials, 2);
    const { state } = await new Promise((resolve) => socket.once("sync", (_, all) => resolve(all)));
    return () => tell(state);
  }

  return {
    async begin(slot, match) {
      pairs[slot] ??= [open(), open()];
      const { matchID } = await post("create", { numPlayers: 2 });
      const starts = pairs[slot].map((socket, seat) => sit(socket, matchID, seat, match));
      for (const start of await Promise.all(starts)) start();
    },
  };
}

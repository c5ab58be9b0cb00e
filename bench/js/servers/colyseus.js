// Santorini on Colyseus, with its in-memory presence and driver, and state kept in a schema.

import { Room, Server } from "@colyseus/core";
import { schema } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

import { isLegal, play, start } from "../santorini.js";

const State = schema({
  squares: ["uint8"],
  workers: ["uint8"],
  toMove: "uint8",
  winner: "int8",
  version: "uint16",
});

class Santorini extends Room {
  maxClients = 2;
  // Patches go out with each action: waiting for the default tick would add up to 50 ms.
  patchRate = null;
  state = new State().assign({ ...start(), version: 0 });
  seats = [];

  onCreate() {
    this.onMessage("act", (client, id) => {
      const { state, seats } = this;
      if (seats.length < 2 || client.sessionId !== seats[state.toMove] || !isLegal(state, id)) {
        client.send("refused", id);
        return;
      }
      play(state, id);
      state.version += 1;
      this.broadcastPatch();
    });
  }

  onJoin(client) {
    if (this.seats.push(client.sessionId) === 2) this.lock();
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("santorini", Santorini);
await server.listen(0, "127.0.0.1");
console.log(`Listening on 127.0.0.1:${transport.server.address().port}`);

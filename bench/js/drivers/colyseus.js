// Colyseus's own client. A seat in a room is a WebSocket, so each match opens two.

import assert from "node:assert/strict";

import { Client } from "colyseus.js";

import { NOBODY, legalIds } from "../santorini.js";

async function synced(joining) {
  const room = await joining;
  room.onMessage("refused", (id) => assert.fail(`action ${id} was refused`));
  room.onLeave((code) => assert.notEqual(room.state.winner, NOBODY, `dropped with code ${code}`));
  await new Promise((resolve) => room.onStateChange.once(resolve));
  return room;
}

function tell(match, seat, room) {
  const { squares, workers, toMove, winner, version } = room.state;
  const over = winner !== NOBODY;
  const plain = () => ({ squares: [...squares], workers: [...workers], toMove, winner });
  match.heard(seat, {
    version,
    over,
    legal: toMove === seat ? legalIds(plain()) : undefined,
    act: (id) => room.send("act", id),
  });
  if (over) room.leave();
}

export function driver({ addresses: [address] }) {
  const client = new Client(`ws://${address}`);
  return {
    async begin(_, match) {
      const host = await synced(client.create("santorini"));
      const guest = await synced(client.joinById(host.roomId));
      [host, guest].forEach((room, seat) => {
        room.onStateChange(() => tell(match, seat, room));
        tell(match, seat, room);
      });
    },
  };
}

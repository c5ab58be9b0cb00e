// The floor: an "action" is one round trip to a gRPC server that does nothing.

import { connect } from "../player.js";

/** About the size of a Santorini update with its legal ids. */
const MESSAGE = Buffer.alloc(256);
const ROUND_TRIPS_IN_A_MATCH = 10;
const AS_IS = [(bytes) => bytes, (bytes) => bytes];

function driver(open) {
  const lines = [];
  return {
    async begin(slot, match) {
      const roundTrip = (lines[slot] ??= open());
      const tell = (version) => {
        const over = version === ROUND_TRIPS_IN_A_MATCH;
        match.heard(1, { version, over });
        match.heard(0, {
          version,
          over,
          legal: [0],
          act: () => roundTrip(() => tell(version + 1)),
        });
      };
      tell(0);
    },
  };
}

export const stream = ({ addresses: [address] }) =>
  driver(() => {
    const call = connect(address).makeBidiStreamRequest("/bench.Echo/Stream", ...AS_IS);
    let onReply;
    call.on("data", () => onReply());
    return (then) => {
      onReply = then;
      call.write(MESSAGE);
    };
  });

export const unary = ({ addresses: [address] }) =>
  driver(() => {
    const client = connect(address);
    return (then) =>
      client.makeUnaryRequest("/bench.Echo/Unary", ...AS_IS, MESSAGE, (error) => {
        if (error) throw error;
        then();
      });
  });

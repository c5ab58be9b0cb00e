// Reads games as lists of action ids, and prints what the peers' rules say of each state in them.

import { json } from "node:stream/consumers";

import { ACTIONS, NOBODY, isLegal, legalIds, play, start } from "../../bench/js/santorini.js";

const EVERY_ID_AND_MORE = [-1, 0.5, "0", null, ...ACTIONS.keys(), ACTIONS.length];
const rising = (a, b) => a - b;

const describe = (state) => ({
  offered: legalIds(state).sort(rising),
  accepted: EVERY_ID_AND_MORE.filter((id) => isLegal(state, id)),
  to_move: state.winner === NOBODY ? state.toMove : null,
  winner: state.winner === NOBODY ? null : state.winner,
});

function replay(ids) {
  const state = start();
  return [describe(state), ...ids.map((id) => (play(state, id), describe(state)))];
}

console.log(JSON.stringify((await json(process.stdin)).map(replay)));

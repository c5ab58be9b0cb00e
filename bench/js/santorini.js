// Santorini for two, with Thera's default rules and action ids: a dome may go on any level.
//
// The functions change a state in place, so they serve boardgame.io's drafts and Colyseus's schemas.
// A square is file + 5 * rank. Its entry in `squares` is its level, plus DOME if it has one.

export const NOBODY = -1;
const SIZE = 5;
const TOP = 3;
const DOME = 4;
const WORKERS = 4;
const SQUARES = Array.from({ length: SIZE * SIZE }, (_, square) => square);

const distance = (a, b) =>
  Math.max(
    Math.abs((a % SIZE) - (b % SIZE)),
    Math.abs(Math.floor(a / SIZE) - Math.floor(b / SIZE)),
  );
const NEIGHBOURS = SQUARES.map((square) =>
  SQUARES.filter((other) => distance(square, other) === 1),
);

/** By id. A move with no build is a win. */
export const ACTIONS = [
  ...SQUARES.map((place) => ({ place })),
  ...SQUARES.flatMap((origin) =>
    NEIGHBOURS[origin].flatMap((target) => [
      { origin, target },
      ...[false, true].flatMap((dome) =>
        NEIGHBOURS[target].map((build) => ({ origin, target, build, dome })),
      ),
    ]),
  ),
];
const IDS_FROM = SQUARES.map((square) =>
  [...ACTIONS.keys()].filter((id) => ACTIONS[id].origin === square),
);

/** Seat s has workers[2s] and workers[2s + 1]. */
export function start() {
  return { squares: SQUARES.map(() => 0), workers: [], toMove: 0, winner: NOBODY };
}

const isFree = ({ squares, workers }, square) =>
  squares[square] < DOME && !workers.includes(square);
const canStep = (state, origin, target) =>
  isFree(state, target) && state.squares[target] <= state.squares[origin] + 1;
const ownWorkers = ({ workers, toMove }) => [workers[2 * toMove], workers[2 * toMove + 1]];

export function isLegal(state, id) {
  if (!Number.isInteger(id) || !ACTIONS[id] || state.winner !== NOBODY) return false;
  const { place, origin, target, build, dome } = ACTIONS[id];
  if (state.workers.length < WORKERS) return place !== undefined && isFree(state, place);
  if (!ownWorkers(state).includes(origin) || !canStep(state, origin, target)) return false;
  const wins = state.squares[target] === TOP;
  if (wins || build === undefined) return wins && build === undefined;
  return (build === origin || isFree(state, build)) && (dome || state.squares[build] < TOP);
}

export function legalIds(state) {
  const placing = state.workers.length < WORKERS;
  const [first, second] = ownWorkers(state);
  const candidates = placing ? SQUARES : IDS_FROM[first].concat(IDS_FROM[second]);
  return candidates.filter((id) => isLegal(state, id));
}

/** Takes an action that is legal. */
export function play(state, id) {
  const { place, origin, target, build, dome } = ACTIONS[id];
  const { squares, workers, toMove: seat } = state;
  if (place !== undefined) {
    workers.push(place);
    if (workers.length % 2 === 1) return;
  } else {
    workers[workers.indexOf(origin)] = target;
    if (build === undefined) {
      state.winner = seat;
      return;
    }
    squares[build] += dome ? DOME : 1;
  }
  state.toMove = 1 - seat;
  // A worker that can move can always build where it stood.
  const canMove = (worker) => NEIGHBOURS[worker].some((next) => canStep(state, worker, next));
  if (workers.length === WORKERS && !ownWorkers(state).some(canMove)) state.winner = seat;
}

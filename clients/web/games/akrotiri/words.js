// Akrotiri's tiles and cards in words.

/** @import {Goal, Tile} from "../../api/protocol.js" */

/** The edges of the half that owns the north-west corner, then of the others, clockwise. */
const EDGES = ["north and west", "north and east", "south and east", "south and west"];

/** @param {string} value Of an enum: "AKROTIRI_TERRAIN_FARM" gives "farm". */
export function enumName(value) {
  return value.slice(value.lastIndexOf("_") + 1).toLowerCase();
}

/** @param {Goal} goal The number printed on the card. */
export function points(goal) {
  return enumName(goal.shape) === "line" ? 5 : 3;
}

/** @param {Goal} goal */
export function goalName({ colour, terrain, shape }) {
  return [colour, terrain, shape].map(enumName).join(" ");
}

/** @param {Goal} goal */
export function goalWords(goal) {
  const [colour, terrain, shape] = goalName(goal).split(" ");
  return `${colour} temple in a ${shape} of ${terrain}, ${points(goal)} points`;
}

/** @param {Tile} tile @param {number} [rotation] */
export function tileWords({ first, second, temple, resource, terrain }, rotation = 0) {
  const centre = temple ? `${enumName(temple)} temple` : enumName(resource ?? terrain ?? "");
  if (first === second) return `all ${enumName(first)}`;
  const turns = rotation / 90;
  return `${centre} in the centre, ${enumName(first)} ${EDGES[turns]}, ${enumName(second)} ${EDGES[(turns + 2) % 4]}`;
}

/** @param {{fish?: number, gold?: number}} swap */
export function priceWords({ fish, gold }) {
  return [fish && `${fish} fish`, gold && `${gold} gold`].filter(Boolean).join(" + ");
}

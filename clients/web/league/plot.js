// An entrant's rating by version, with its interval. It has no viewBox: places are in per cent, so
// its text keeps its size on any screen.

import { h } from "../page/dom.js";
import { ratingWords } from "./words.js";

/** @import {RatedVersion} from "../api/protocol.js" */
/** @import {Estimate} from "./words.js" */

const STEPS = [10, 20, 50, 100, 200, 500, 1000];
const MOST_GRID_LINES = 6;
const MOST_LABELS = 8;
const CROWDED = 25;

/** @param {(RatedVersion & Estimate)[]} versions Oldest first. @param {number} chosen A number. */
export function ratingPlot(versions, chosen) {
  const lowest = Math.min(...versions.map((each) => each.ratingLow));
  const highest = Math.max(...versions.map((each) => each.ratingHigh));
  const step = STEPS.find((each) => (highest - lowest) / each <= MOST_GRID_LINES) ?? 2000;
  const [low, high] = [step * Math.floor(lowest / step), step * Math.ceil(highest / step)];
  const y = (/** @type {number} */ elo) => `${((100 * (high - elo)) / (high - low)).toFixed(2)}%`;
  const x = (/** @type {number} */ n) => `${((100 * (n + 0.5)) / versions.length).toFixed(2)}%`;
  const grid = Array.from({ length: (high - low) / step + 1 }, (_, n) => low + n * step);
  const labelEvery = Math.ceil(versions.length / MOST_LABELS);
  const radius = versions.length > CROWDED ? 2.5 : 5;
  const told = versions
    .slice(-MOST_LABELS)
    .map((each) => `version ${each.number}, ${ratingWords(each)}`);
  return h(
    "svg.plot",
    { role: "img", "aria-label": `Rating by version. The latest: ${told.join("; ")}.` },
    grid.map((elo) => [
      h("line.grid", { x1: 0, x2: "100%", y1: y(elo), y2: y(elo) }),
      h("text.scale", { x: -6, y: y(elo), dy: "0.35em" }, elo),
    ]),
    versions
      .slice(1)
      .map(({ rating }, n) =>
        h("line.path", { x1: x(n), y1: y(versions[n].rating), x2: x(n + 1), y2: y(rating) }),
      ),
    versions.map(({ number, rating, ratingLow, ratingHigh }, n) =>
      h(
        "g",
        { class: number === chosen && "chosen" },
        h("line", {
          x1: x(n),
          x2: x(n),
          y1: y(ratingLow),
          y2: y(ratingHigh),
          "stroke-width": radius,
        }),
        h("circle", { cx: x(n), cy: y(rating), r: radius + 1 }),
        (versions.length - 1 - n) % labelEvery === 0 &&
          h("text", { x: x(n), y: "100%", dy: "1.4em" }, `v${number}`),
      ),
    ),
  );
}

// What falls over the board of a winner.

import { h } from "../page/dom.js";

const COLOURS = ["#ffd23e", "#1f6fe0", "#fff", "#d63c2a"];

export const CONFETTI = h(
  "svg.confetti",
  { viewBox: "0 0 100 100", "aria-hidden": true },
  Array.from({ length: 70 }, (_, index) =>
    h("rect", {
      x: Math.random() * 100,
      y: -3 - Math.random() * 40,
      width: 1.3,
      height: 2.4,
      fill: COLOURS[index % COLOURS.length],
    }),
  ),
);

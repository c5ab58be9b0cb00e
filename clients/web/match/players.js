// The players of a match, whose turn it is, and their clocks.

import { emblem } from "../games/pieces.js";
import { h } from "../page/dom.js";
import { playerLink } from "../page/routes.js";
import { clockFace, ordinal, seatNames } from "../page/wording.js";

/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

const LOW_MS = 20_000;
const IDLE_WARNING_MS = 120_000;

/**
 * A seat's time left. An untimed match has one only as the server's idle limit comes near.
 * @param {Timeline} timeline
 * @param {number} seat
 */
export function timeLeft({ shown, newest, elapsed }, seat) {
  // While a match goes on its clocks are the present ones, whatever position is on show.
  const { clocksMs, toMove, dueMs = 0 } = newest.outcome ? shown : newest;
  if (newest.outcome || toMove !== seat) return clocksMs?.[seat];
  if (clocksMs) return clocksMs[seat] - elapsed;
  return dueMs && dueMs - elapsed < IDLE_WARNING_MS ? dueMs - elapsed : undefined;
}

/**
 * @param {Timeline} timeline
 * @param {GameUI} ui
 * @param {{linked?: boolean}} [options] Whether names lead to their players' pages.
 */
export function players(timeline, ui, { linked = false } = {}) {
  const { view = {}, picture, seat: mine } = timeline.shown;
  // Whoever looks back through a live match must still see how it stands.
  const { toMove, outcome } = timeline.lookingBack ? timeline.newest : timeline.shown;
  return h(
    "ol.players",
    { "aria-label": "Players" },
    seatNames(timeline.match).map((name, seat) => {
      const { side, label, out, score, detail } = ui.seatInfo(view, seat, picture);
      const left = timeLeft(timeline, seat);
      const won = outcome?.ranks[seat] === 1 && outcome.ranks.some((rank) => rank > 1);
      const [wins, isOut, moves, waits] =
        seat === mine
          ? ["★ you win", "you are out", "▸ your turn", "you"]
          : ["★ winner", "out", "▸ to move", `${ordinal(seat)} seat`];
      const state = won ? wins : out ? isOut : seat === toMove ? moves : waits;
      const { player, version } = timeline.match.seats[seat];
      return h(
        "li.card.player",
        { class: (won || seat === toMove) && "active" },
        h(
          "div.who",
          emblem(side),
          h(
            "div.name",
            h(
              "div",
              h(
                "strong",
                linked && player ? playerLink(player) : name,
                !!version && h("small", ` v${version}`),
              ),
              label && ` (${label})`,
            ),
            h("span", state),
          ),
          left !== undefined &&
            h("span.clock", { role: "timer", class: left < LOW_MS && "low" }, clockFace(left)),
          score !== undefined &&
            h("span.score", h("strong", score), score === 1 ? "point" : "points"),
        ),
        detail,
      );
    }),
  );
}

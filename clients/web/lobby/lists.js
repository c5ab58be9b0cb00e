// The lobby's lists: matches and the ladder.

import { identity } from "../api/identity.js";
import { h } from "../page/dom.js";
import { matchRoute } from "../page/routes.js";
import { gameTitle, resultWords, termsWords, versus } from "../page/wording.js";

/** @import {Match, Rating} from "../api/protocol.js" */

/**
 * @param {string} title
 * @param {Match[]} matches
 * @param {string} [none] What to say if there are none. Without it, the list is then left out.
 */
export function matchList(title, matches, none) {
  if (!matches.length && !none) return undefined;
  return h(
    "section.card",
    { key: title, "aria-label": title },
    h("h2", title),
    matches.length ? h("ul.matches", matches.map(matchRow)) : h("p.quiet", none),
  );
}

/** @param {Match} match */
function matchRow(match) {
  const seated = match.seats.some(({ player }) => player && player === identity()?.name);
  const verb = {
    MATCH_STATUS_WAITING: seated ? "Waiting" : "Join",
    MATCH_STATUS_ACTIVE: seated ? "Resume" : "Watch",
    MATCH_STATUS_FINISHED: "Review",
    MATCH_STATUS_ABORTED: "Review",
  }[match.status];
  const about = match.outcome ? resultWords(match) : termsWords(match);
  return h(
    "li",
    { key: match.id },
    h(
      "a",
      { href: matchRoute(match.id) },
      h(
        "span",
        h("strong", versus(match)),
        h("span.quiet", `${gameTitle(match.rules.game)} · ${about}`),
      ),
      h("span.verb", verb),
    ),
  );
}

/** @param {string} title @param {Rating[]} ratings */
export function ladder(title, ratings) {
  return h(
    "section.card",
    { key: "ladder", "aria-label": "Ladder" },
    h("h2", `${title} ladder`),
    ratings.length
      ? h(
          "table.ladder",
          h(
            "thead",
            h(
              "tr",
              ["#", "Player", "Won", "Rating"].map((name) => h("th", { scope: "col" }, name)),
            ),
          ),
          h(
            "tbody",
            ratings.map(({ rank, player, wins = 0, matches = 0, rating = 0 }) =>
              h(
                "tr",
                h("td", rank),
                h("th", { scope: "row" }, player, player === identity()?.name && " (you)"),
                h("td", `${wins}/${matches}`),
                h("td", rating.toFixed(1)),
              ),
            ),
          ),
        )
      : h("p.quiet", "Nobody yet, with these settings. Play a rated match to be the first."),
  );
}

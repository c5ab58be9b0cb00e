// Lists of matches.

import { challengesMe, isMyTurn, myMatches, mySeat } from "../alerts/my-matches.js";
import { h } from "../page/dom.js";
import { card, linkRow } from "../page/layout.js";
import { matchRoute } from "../page/routes.js";
import { gameTitle, resultWords, seatNames, termsWords, versus } from "../page/wording.js";
import { tournamentTitle, walkoverWords } from "../tournament/matches.js";

/** @import {Match} from "../api/protocol.js" */

/**
 * @param {string} title
 * @param {Match[]} matches
 * @param {string} [none] What to say if there are none. Without it, the list is then left out.
 */
export function matchList(title, matches, none) {
  if (!matches.length && !none) return undefined;
  const rows = matches.map((match) => matchRow(match));
  return card(title, [rows.length ? h("ul.matches", rows) : h("p.quiet", none)]);
}

/** @param {Match} match @param {string} [when] Its date, if that is to be shown. */
export function matchRow(match, when) {
  const seated = mySeat(match) !== undefined;
  const entry = myMatches().find((each) => each.match.id === match.id);
  const myTurn = entry && isMyTurn(entry);
  const verb = {
    MATCH_STATUS_WAITING: challengesMe(match) ? "Answer" : seated || entry ? "Waiting" : "Join",
    MATCH_STATUS_ACTIVE: seated ? "Resume" : "Watch",
    MATCH_STATUS_FINISHED: "Review",
    MATCH_STATUS_ABORTED: "Review",
  }[match.status];
  const unplayed =
    match.status === "MATCH_STATUS_ABORTED" && (walkoverWords(match)?.headline ?? "called off");
  const about = match.outcome ? resultWords(match) : unplayed || termsWords(match);
  const partOf = match.tournamentId && `in ${tournamentTitle(match)}`;
  const turn =
    entry?.turn && (myTurn ? "Your turn" : `${seatNames(match)[entry.turn.toMove]} to move`);
  return linkRow(match.id, matchRoute(match.id), verb, [
    h("strong", versus(match)),
    turn && h("span.turn", { class: myTurn && "yours" }, turn),
    h("span.quiet", [gameTitle(match.rules.game), partOf, about, when].filter(Boolean).join(" · ")),
  ]);
}

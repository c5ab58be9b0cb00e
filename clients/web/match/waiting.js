// A match that has not started: its seats, its link, and the buttons to join or leave.

import { call } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { emblem } from "../games/pieces.js";
import { challengesMe } from "../lobby/my-matches.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { copyField, report } from "../page/notices.js";
import { LOBBY, matchRoute, rebuildScreen } from "../page/routes.js";
import { abortWords, termsWords } from "../page/wording.js";

/** @import {Match} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */

/**
 * @param {Match} match
 * @param {GameUI} ui
 * @param {string | undefined} code
 * @param {import("../page/dom.js").Child} guideButton
 */
export function waitingScreen(match, ui, code, guideButton) {
  const me = identity()?.name;
  const matchId = match.id;
  const aborted = match.status === "MATCH_STATUS_ABORTED";
  const seated = match.seats.some(({ player }) => me && player === me);
  const created = me !== undefined && match.creator === me;
  const challenged = challengesMe(match);
  const open = match.seats.filter((seat) => !seat.player && !seat.reservedFor).length;
  const mayJoin = !aborted && !seated && (challenged || open > 0);
  const teams = ui.hasTeams(match.rules);

  /** @param {number} [seat] */
  async function join(seat) {
    if (!(await ensureNamed())) return;
    await call("MatchService/JoinMatch", { matchId, seat, invitationCode: code }).catch(report);
    rebuildScreen();
  }
  /** @param {"MatchService/LeaveMatch" | "MatchService/DeclineMatch"} method */
  const quit = (method) => () =>
    call(method, { matchId }).then(() => location.assign(LOBBY), report);

  const seats = match.seats.map(({ player, reservedFor }, seat) =>
    h(
      "li",
      emblem(teams ? seat % 2 : seat),
      h("strong", player ?? reservedFor ?? "Free seat"),
      h("span.quiet", player ? (player === me ? "you" : "seated") : reservedFor && "invited"),
      mayJoin &&
        !challenged &&
        open > 1 &&
        !player &&
        !reservedFor &&
        button("Sit here", () => join(seat), { class: "small" }),
    ),
  );
  return h(
    "section.card.centred",
    h("div.cover", ui.cover()),
    aborted
      ? [h("h1", "This match is off"), h("p", { role: "status" }, abortWords(match))]
      : mayJoin
        ? h("h1", `${match.creator} invites you`)
        : h("h1.waiting", "Waiting for players"),
    h(
      "p",
      `${ui.title} · ${termsWords(match)}`,
      match.chosenDeal && ` · ${match.creator} chose the deal`,
    ),
    !aborted && h("ol.seat-list", seats),
    !aborted && !mayJoin && open > 0 && (code || !match.inviteOnly) && invitation(matchId, code),
    h(
      "div.buttons",
      mayJoin &&
        button(challenged ? "Accept" : "Join the match", () => join(), { class: "primary" }),
      challenged && button("Decline", quit("MatchService/DeclineMatch")),
      aborted ? h("a.button.primary", { href: LOBBY }, "Lobby") : guideButton,
      !aborted &&
        (seated || created) &&
        button(created ? "Cancel the match" : "Leave", quit("MatchService/LeaveMatch")),
    ),
  );
}

/** @param {string} id @param {string | undefined} code */
function invitation(id, code) {
  const local = /^(localhost|127\..*|\[::1\])$/.test(location.hostname);
  return h(
    "div.stack",
    h("p", "Send this link to whoever should play:"),
    copyField("Invitation link", new URL(matchRoute(id, { code }), location.href).href),
    local &&
      h(
        "p.quiet",
        "This address works on this computer only. For others, start the server with --listen 0.0.0.0:50051 and open the page by this computer's name.",
      ),
  );
}

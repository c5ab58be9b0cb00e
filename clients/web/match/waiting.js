// A match that has not started: its seats, its link, and the buttons to join or leave.

import { decline } from "../alerts/challenges.js";
import { challengesMe, myMatches } from "../alerts/my-matches.js";
import { identity } from "../api/identity.js";
import { emblem } from "../games/pieces.js";
import { gettingReadyWords, isGettingReady } from "../lobby/online.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { copyField } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { LOBBY, matchRoute, rebuildScreen } from "../page/routes.js";
import { termsWords, timeWords } from "../page/wording.js";
import { backToTournament, tournamentLink } from "../tournament/matches.js";
import { unplayedWords } from "./status.js";

/** @import {OnlinePlayer} from "../api/protocol.js" */
/** @import {GameUI} from "../games/registry.js" */
/** @import {Timeline} from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {GameUI} ui
 * @param {string | undefined} code
 * @param {import("../page/dom.js").Child} guideButton
 * @param {OnlinePlayer[]} [online] Known once the wait has lasted a moment.
 */
export function waitingScreen({ match, newest, elapsed }, ui, code, guideButton, online) {
  const me = identity()?.name;
  const matchId = match.id;
  const aborted = match.status === "MATCH_STATUS_ABORTED";
  const seated = match.seats.some(({ player }) => me && player === me);
  const created = me !== undefined && match.creator === me;
  const challenged = challengesMe(match);
  const refereed = Boolean(match.tournamentId);
  const unplayed = unplayedWords(match);
  const open = match.seats.filter((seat) => !seat.player && !seat.reservedFor).length;
  const mayJoin = !aborted && !seated && (challenged || open > 0);

  /** @param {number} [seat] */
  async function join(seat) {
    if (!(await ensureNamed())) return;
    const request = { matchId, seat, invitationCode: code };
    await attemptCall("Joining the match", "MatchService/JoinMatch", request, rebuildScreen);
  }
  const toLobby = () => location.replace(LOBBY);
  const leave = () =>
    attemptCall("Leaving the match", "MatchService/LeaveMatch", { matchId }, toLobby);
  const linked = !aborted && !mayJoin && open > 0 && (code || !match.inviteOnly);
  const left = timeWords((newest.dueMs ?? 0) - elapsed);
  const creator = playerName(match.creator ?? "");
  const decliner =
    !refereed &&
    match.abortReason === "ABORT_REASON_DECLINED" &&
    match.seats[newest.event.seat ?? -1]?.reservedFor;

  const seats = match.seats.map(({ player, reservedFor, team }, seat) =>
    h(
      "li",
      emblem(ui.seatLabel?.(seat).side ?? team ?? seat),
      h("strong", playerName(player ?? reservedFor ?? "Free seat")),
      ui.seatLabel?.(seat).label,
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
      ? [
          h("h1", unplayed.headline),
          h(
            "p",
            { role: "status" },
            unplayed.recap,
            decliner && ` ${playerName(decliner)} said no.`,
          ),
        ]
      : mayJoin
        ? h("h1", refereed ? "Your match is ready" : `${creator} invites you`)
        : h("h1.waiting", "Waiting for players"),
    tournamentLink(match),
    h(
      "p",
      `${ui.title} · ${termsWords(match)}`,
      match.chosenDeal && ` · ${creator} chose the deal`,
    ),
    !aborted && h("ol.seat-list", seats),
    !aborted &&
      match.seats.map(
        ({ player, reservedFor }) =>
          online && !player && reservedFor && reservedFor !== me && absence(reservedFor, online),
      ),
    linked && invitation(matchId, code),
    !aborted &&
      h(
        "p.deadline",
        `${linked ? "The link works for another" : "The seats are kept for another"} ${left}. ${refereed ? "Whoever has not taken theirs by then loses the match." : "Then the match is called off."}`,
      ),
    buttonRow(
      mayJoin &&
        button(challenged ? "Accept" : "Join the match", () => join(), { class: "primary" }),
      challenged && !refereed && button("Decline", () => decline(match, toLobby)),
      aborted
        ? backToTournament(match) || h("a.button.primary", { href: LOBBY }, "Lobby")
        : guideButton,
      !aborted &&
        (refereed
          ? (seated || challenged) && button("Forfeit", () => decline(match))
          : (seated || created) && button(created ? "Cancel the match" : "Leave", leave)),
    ),
  );
}

/** @param {string} name @param {OnlinePlayer[]} online Why an invited player has not sat down. */
function absence(name, online) {
  const found = online.find(({ player }) => player.name === name);
  if (!found) return h("p", `${playerName(name)} is not online at the moment.`);
  if (isGettingReady(found)) return h("p", `${gettingReadyWords([name])} Then it joins.`);
  if (!found.bot) return undefined;
  const shared = myMatches().filter(
    ({ match }) =>
      match.status === "MATCH_STATUS_ACTIVE" && match.seats.some(({ player }) => player === name),
  ).length;
  return h(
    "p",
    `${playerName(name)} is busy: a bot plays only so many matches at once, and joins when one ends.`,
    shared > 0 && ` You have ${shared} under way with it, which you can finish or resign.`,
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
        "This address works on this computer only. For others, on a network that you trust, start the server with --listen 0.0.0.0:50051 --insecure and open the page by this computer's name.",
      ),
  );
}

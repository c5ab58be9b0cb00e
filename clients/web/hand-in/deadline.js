// When handing in ends, and how the organiser changes that.

import { call } from "../api/connect.js";
import { h } from "../page/dom.js";
import { field } from "../page/forms.js";
import { notify } from "../page/notices.js";
import { localMinute, menu, named, openRuling } from "../tournament/ruling-dialog.js";
import { hasStarted, isFinal, momentWords } from "../tournament/words.js";

/** @import {Standing, Tournament} from "../api/protocol.js" */

const RELATIVE = new Intl.RelativeTimeFormat("en-GB");

/** @param {Tournament} tournament @param {Standing} [standing] The later of theirs and everyone's. */
function deadlineFor(tournament, standing) {
  const { handIn, startTime } = tournament.setup;
  const common = handIn?.deadline ?? (hasStarted(tournament) ? undefined : startTime);
  const own = standing?.deadline;
  const isLater = own && (common ? Date.parse(own) > Date.parse(common) : hasStarted(tournament));
  return isLater ? own : common;
}

/**
 * @param {Tournament} tournament @param {Standing} [standing]
 * @returns {"open" | "late" | "closed"} It is "late" if only this device's clock says that the
 *   deadline has passed. That may be wrong, and the server's decides.
 */
export function handInState(tournament, standing) {
  const { setup, status, endTime, league, decidedCount } = tournament;
  if (status === "TOURNAMENT_STATUS_CANCELLED" || standing?.withdrawn) return "closed";
  if (Date.parse(standing?.deadline ?? "") > Date.now()) return "open";
  const isPlaying = league ? isFinal(tournament) : decidedCount;
  if (endTime || isPlaying || (hasStarted(tournament) && !setup.handIn?.deadline)) return "closed";
  return Date.parse(deadlineFor(tournament, standing) ?? "") < Date.now() ? "late" : "open";
}

/** @param {Tournament} tournament @param {Standing} [standing] */
export function deadlineWords(tournament, standing) {
  const deadline = deadlineFor(tournament, standing);
  const leftMs = Date.parse(deadline ?? "") - Date.now();
  if (handInState(tournament, standing) !== "open") {
    return deadline && leftMs < 0
      ? `Handing in ended on ${momentWords(deadline)}.`
      : "Handing in has ended.";
  }
  if (!deadline) return "Hand in until the organiser starts the tournament.";
  return `Hand in by ${momentWords(deadline)}, ${fromNow(leftMs)}.`;
}

/** @param {number} ms Rounded down, so that nobody counts on time that they do not have. */
function fromNow(ms) {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "within a minute";
  if (minutes < 120) return RELATIVE.format(minutes, "minute");
  const hours = Math.floor(minutes / 60);
  return hours < 48
    ? RELATIVE.format(hours, "hour")
    : RELATIVE.format(Math.floor(hours / 24), "day");
}

/** @param {Tournament} tournament */
export function changeDeadline(tournament) {
  const { id: tournamentId, standings = [] } = tournament;
  const authors = standings.filter((each) => !each.baseline && !each.withdrawn);
  const everyone = isFinal(tournament) ? [] : [["", "Everyone"]];
  const present = deadlineFor(tournament);
  return openRuling({
    title: "Change the deadline",
    content: [
      h("p", deadlineWords(tournament), " An entrant's own deadline can only give them longer."),
      menu("For", "player", [...everyone, ...named(authors.map(({ player }) => player))]),
      field("New deadline", {
        name: "deadline",
        type: "datetime-local",
        required: true,
        VALUE: present && localMinute(present),
      }),
    ],
    verb: "Change it",
    async send({ typed, reason, dryRun, options }) {
      if (dryRun) return {}; // No result rests on a deadline.
      const deadline = new Date(typed("deadline")).toISOString();
      const request = { tournamentId, reason, deadline, deadlineFor: typed("player") };
      await call("TournamentService/EditTournament", request, options);
      return {};
    },
    done: () => notify("The deadline is changed."),
  });
}

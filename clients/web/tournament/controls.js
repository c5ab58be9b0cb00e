// What an entrant and the organiser can do on a tournament's page.

import { identity } from "../api/identity.js";
import { changeDeadline } from "../hand-in/deadline.js";
import { versionsRoute } from "../hand-in/words.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { confirmed } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { admit, disqualify, editTerms, redoForfeits, redoMatch, setResult } from "./rulings.js";
import { counted, hasFailed, hasStarted, isForfeit, readNames, SEATED_UNASKED } from "./words.js";

/** @import {Pairing, Tournament} from "../api/protocol.js" */

/** A bot that is losing could choose these, so the server does not redo them with the rest. */
const LEFT_IN_PLAY = new Set(["disconnected", "frozen"]);

/** @param {Tournament} tournament @param {string[]} players If empty, the player enters. */
async function enter(tournament, players, done = () => {}) {
  const { id: tournamentId, organiser } = tournament;
  if (hasStarted(tournament))
    return admit(tournament, players.length ? players : [organiser], done);
  if (!(await ensureNamed())) return;
  await attemptCall(
    "Entering",
    "TournamentService/JoinTournament",
    { tournamentId, players },
    done,
  );
}

/** @param {Tournament} tournament @param {string} player */
async function withdraw(tournament, player) {
  const consequence = tournament.league
    ? "Results so far stand, and the bot plays no more. One who leaves before the final is unranked."
    : "Results so far stand, and the matches that are due are forfeited.";
  const question = `Withdraw ${playerName(player)}?`;
  if (hasStarted(tournament) && !(await confirmed(question, consequence, "Withdraw"))) return;
  const request = { tournamentId: tournament.id, player };
  await attemptCall("Withdrawing", "TournamentService/LeaveTournament", request);
}

/** @param {Tournament} tournament @param {string[]} bots The player's own. */
export function entrantControls(tournament, bots) {
  const { setup, status, organiser, standings = [], endTime } = tournament;
  if (endTime) return undefined;
  const me = identity()?.name ?? "";
  // To hand in is to enter.
  const mayEnter =
    !setup.handIn && (me === organiser || (setup.open && status === "TOURNAMENT_STATUS_OPEN"));
  const isIn = (/** @type {string} */ name) =>
    standings.some(({ player, withdrawn }) => player === name && !withdrawn);
  return [
    isIn(me) && me === organiser && !setup.handIn && h("p.quiet", SEATED_UNASKED),
    buttonRow(
      isIn(me)
        ? button("Withdraw", () => withdraw(tournament, me))
        : mayEnter &&
            button("Enter", () => enter(tournament, []), { class: me !== organiser && "primary" }),
      bots.map((bot) =>
        isIn(bot)
          ? button(`Withdraw ${bot}`, () => withdraw(tournament, bot))
          : mayEnter && button(`Enter ${bot}`, () => enter(tournament, [bot])),
      ),
    ),
  ];
}

/**
 * The entrants for whose sake a match could be played again.
 * @param {Tournament} tournament @param {Pairing[] | undefined} pairings If the page has them all.
 */
function owedAMatch({ standings = [], trouble }, pairings) {
  const staying = standings.filter((each) => !each.withdrawn);
  if (!pairings) return staying.filter((each) => each.forfeits ?? trouble).map((e) => e.player);
  const names = new Set(staying.map((each) => each.player));
  const owed = pairings
    .filter(({ players }) => players.every((name) => names.has(name)))
    .flatMap((each) =>
      hasFailed(each) || each.reason === "game_failed"
        ? each.players
        : (each.forfeits ?? [])
            .filter(
              (loss) => isForfeit(loss) && !(each.matchId && LEFT_IN_PLAY.has(loss.cause ?? "")),
            )
            .map(({ seat = 0 }) => each.players[seat]),
    );
  return [...new Set(owed)];
}

/** @param {Tournament} tournament */
function mayRule({ organiser, status }) {
  return identity()?.name === organiser && status !== "TOURNAMENT_STATUS_CANCELLED";
}

/** @param {Tournament} tournament @param {Pairing} pairing */
export function pairingControls(tournament, pairing) {
  if (!mayRule(tournament)) return undefined;
  const players = tournament.standings?.filter((each) => pairing.players.includes(each.player));
  if (players?.some((each) => each.disqualified)) return undefined;
  const hasEnded = pairing.status === "PAIRING_STATUS_DECIDED" || hasFailed(pairing);
  const small = { class: "small" };
  return buttonRow(
    hasEnded &&
      !players?.some((each) => each.withdrawn) &&
      button("Play again", () => redoMatch(tournament, pairing), small),
    button("Set the result", () => setResult(tournament, pairing), small),
  );
}

/** @param {Tournament} tournament @param {Pairing[] | undefined} pairings If the page has them all. */
export function organiserCard(tournament, pairings) {
  if (!mayRule(tournament)) return undefined;
  const { id: tournamentId, setup, status, standings = [], endTime } = tournament;
  const owed = owedAMatch(tournament, pairings);

  /** @param {"Start" | "Pause" | "Resume" | "Cancel"} verb */
  function change(verb) {
    const what = { doing: "Telling the server", key: verb };
    return attemptCall(what, `TournamentService/${verb}Tournament`, { tournamentId });
  }
  async function start() {
    const lacking = standings.filter((each) => each.readiness === "READINESS_NO_VERSION").length;
    const forfeits = ` ${counted(lacking, "entrant has", "entrants have")} no accepted version yet.`;
    const consequence = `That ends handing in.${lacking ? forfeits : ""}`;
    const endsHandingIn = setup.handIn && !setup.handIn.deadline;
    if (!endsHandingIn || (await confirmed("Start now?", consequence, "Start it")))
      await change("Start");
  }
  async function cancel() {
    const consequence = "No more matches start, and it cannot be resumed.";
    if (await confirmed("Cancel the tournament?", consequence, "Cancel it")) await change("Cancel");
  }
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  function add(event) {
    event.preventDefault();
    const form = event.target;
    const names = readNames(String(new FormData(form).get("names")));
    if (names.length) enter(tournament, names, () => form.reset());
  }
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  function withdrawChosen(event) {
    event.preventDefault();
    return withdraw(tournament, String(new FormData(event.target).get("entrant")));
  }
  const staying = standings.filter((each) => !each.withdrawn).map((each) => each.player);

  return h(
    "section.card.stack.organiser",
    { key: "organiser", "aria-label": "Organiser" },
    h("h2", "Organiser"),
    buttonRow(
      status === "TOURNAMENT_STATUS_OPEN" && button("Start", start, { class: "primary" }),
      status === "TOURNAMENT_STATUS_RUNNING" && button("Pause", () => change("Pause")),
      status === "TOURNAMENT_STATUS_PAUSED" &&
        button("Resume", () => change("Resume"), { class: "primary" }),
      owed.length > 0 && button("Redo forfeits", () => redoForfeits(tournament, owed)),
      hasStarted(tournament) && button("Disqualify", () => disqualify(tournament)),
      setup.handIn && [
        h("a.button", { href: versionsRoute(tournamentId) }, "Versions and code"),
        button("Change the deadline", () => changeDeadline(tournament)),
      ],
      button("Edit the terms", () => editTerms(tournament)),
      !endTime && button("Cancel the tournament", cancel),
    ),
    h(
      "form.copy",
      { onsubmit: add },
      h("input", {
        name: "names",
        "aria-label": "Players to enter",
        placeholder: "Players' names",
      }),
      h("button", "Add"),
    ),
    !endTime &&
      staying.length > 0 &&
      h(
        "form.buttons",
        { onsubmit: withdrawChosen },
        h(
          "select",
          { name: "entrant", "aria-label": "Entrant" },
          staying.sort().map((name) => h("option", { key: name, value: name }, playerName(name))),
        ),
        h("button", "Withdraw them"),
      ),
  );
}

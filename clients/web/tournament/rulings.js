// A referee's powers, and the list of how they have been used.

import { call } from "../api/connect.js";
import { randomText } from "../api/identity.js";
import { h } from "../page/dom.js";
import { field } from "../page/forms.js";
import { card } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { notify } from "../page/notices.js";
import { conjunction, duration } from "../page/wording.js";
import { localMinute, menu, named, openRuling } from "./ruling-dialog.js";
import {
  counted,
  GRACES,
  momentWords,
  pairingDetails,
  playersWords,
  SEATED_UNASKED,
} from "./words.js";

/** @import {Pairing, Tournament} from "../api/protocol.js" */

/** @param {Tournament} tournament */
export function rulingsCard({ rulings = [] }) {
  if (!rulings.length) return undefined;
  const rows = rulings.map(({ number, referee, description, reason, createTime = "" }) =>
    h(
      "li",
      { key: number },
      h("p", `${number}. ${referee} ${description}`),
      reason && h("p", h("q", h("bdi", reason))),
      h("p.quiet", momentWords(createTime)),
    ),
  );
  return card("Rulings", [h("ul.rulings", { tabindex: 0 }, rows.reverse())]);
}

/** @param {Tournament} tournament @param {Pairing} pairing */
const about = (tournament, pairing) =>
  h("p", `${playersWords(pairing)} · ${pairingDetails(tournament, pairing)}`);

/** @param {Tournament} tournament @param {Pairing} pairing */
export function redoMatch(tournament, pairing) {
  const tournamentId = tournament.id;
  const request = { tournamentId, match: String(pairing.number), requestId: randomText() };
  return openRuling({
    title: "Play this match again",
    content: about(tournament, pairing),
    verb: "Play it again",
    send: ({ reason, dryRun, options }) =>
      call("TournamentService/RedoMatch", { ...request, reason, dryRun }, options),
    done: () => notify("The match will be played again."),
  });
}

/** @param {Tournament} tournament @param {Pairing} pairing */
export function setResult(tournament, pairing) {
  const tournamentId = tournament.id;
  const names = pairing.players.map(playerName);
  const ofTwo = [
    ["1 2", `${names[0]} wins`],
    ["2 1", `${names[1]} wins`],
    ["1 1", "A draw"],
  ];
  const place = { type: "number", min: 1, max: names.length, required: true };
  const fields =
    names.length === 2
      ? menu("Result", "ranks", ofTwo)
      : names.map((name, seat) => field(`Place of ${name}`, { ...place, name: `rank${seat}` }));
  return openRuling({
    title: "Set the result",
    content: [about(tournament, pairing), fields],
    verb: "Set it",
    send({ typed, reason, dryRun, options }) {
      const ranks = names.map(
        (_, seat) => +(typed(`rank${seat}`) || typed("ranks").split(" ")[seat]),
      );
      const request = { tournamentId, match: String(pairing.number), ranks, reason, dryRun };
      return call("TournamentService/SetResult", request, options);
    },
    done: () => notify("The result is set."),
  });
}

/** @param {Tournament} tournament @param {string[]} players Those who are owed a match. */
export function redoForfeits({ id: tournamentId }, players) {
  return openRuling({
    title: "Redo forfeits",
    content: [
      h(
        "p",
        "Matches that were forfeited, or in which the game or runners failed, are played again.",
      ),
      menu("Whose", "player", [["", "Everyone's"], ...named(players)]),
    ],
    verb: "Play them again",
    send({ typed, reason, dryRun, options }) {
      const request = { tournamentId, player: typed("player"), reason, dryRun };
      return call("TournamentService/RedoForfeits", request, options);
    },
    done: ({ count = 0 }) => notify(`${counted(count, "match", "matches")} will be played again.`),
  });
}

/** @param {Tournament} tournament */
export function disqualify({ id: tournamentId, standings = [] }) {
  const players = standings.filter((each) => !each.disqualified).map((each) => each.player);
  return openRuling({
    title: "Disqualify an entrant",
    content: [
      h("p", "They lose all their points, and are ranked last. This cannot be undone."),
      menu("Entrant", "player", named(players)),
    ],
    verb: "Disqualify them",
    send({ typed, reason, dryRun, options }) {
      const request = { tournamentId, player: typed("player"), reason, dryRun };
      return call("TournamentService/DisqualifyEntrant", request, options);
    },
    done: () => notify("They are disqualified."),
  });
}

/** @param {Tournament} tournament @param {string[]} players @param {() => void} done */
export function admit({ id: tournamentId, setup, organiser, endTime }, players, done) {
  const names = conjunction.format(players.map(playerName));
  return openRuling({
    title: "Admit late",
    content: h(
      "p",
      `The tournament has ${endTime ? "ended, and goes on for" : "started without"} ${names}.`,
      players.includes(organiser) && !setup.handIn && ` ${SEATED_UNASKED}`,
    ),
    verb: "Admit",
    send({ reason, dryRun, options }) {
      const request = { tournamentId, players, reason, dryRun, mayAnnul: true };
      return call("TournamentService/JoinTournament", request, options);
    },
    done() {
      done();
      notify(`${names} ${players.length > 1 ? "are" : "is"} entered.`);
    },
  });
}

/** @param {Tournament} tournament */
export function editTerms({ id: tournamentId, setup, status }) {
  const canStart = status === "TOURNAMENT_STATUS_OPEN";
  const graceMs = setup.graceMs ?? 0;
  /** @type {Record<string, string>} */
  const before = {
    title: setup.title,
    start: canStart && setup.startTime ? localMinute(setup.startTime) : "",
    grace: String(graceMs),
    entries: String(setup.entriesPerAuthor ?? 1),
  };
  const graces = Object.entries({ [graceMs]: duration(graceMs), ...Object.fromEntries(GRACES) });
  // In capitals, VALUE is the attribute, which sets only how the field begins.
  const filled = (/** @type {string} */ name) => ({ name, VALUE: before[name] });
  return openRuling({
    title: "Edit the terms",
    content: [
      field("Title", { ...filled("title"), maxlength: 100, required: true }),
      canStart &&
        field("Start time, unless by hand", { ...filled("start"), type: "datetime-local" }),
      !setup.handIn && menu("Wait for the absent", "grace", graces, before.grace),
      field("Entries per author", { ...filled("entries"), type: "number", min: 1, required: true }),
    ],
    verb: "Save",
    async send({ typed, reason, dryRun, options }) {
      if (dryRun) return {}; // No result rests on these terms.
      const changed = (/** @type {string} */ name) => typed(name) !== before[name];
      const start = changed("start") && typed("start");
      const request = {
        tournamentId,
        reason,
        title: changed("title") ? typed("title") : undefined,
        startTime: start ? new Date(start).toISOString() : undefined,
        startByHand: start === "",
        graceMs: typed("grace") && changed("grace") ? Number(typed("grace")) : undefined,
        entriesPerAuthor: changed("entries") ? Number(typed("entries")) : undefined,
      };
      await call("TournamentService/EditTournament", request, options);
      return {};
    },
    done: () => notify("The terms are saved."),
  });
}

// The form that makes a tournament.

import { randomText } from "../api/identity.js";
import { HandInTerms } from "../hand-in/terms.js";
import { listOnline } from "../lobby/online.js";
import { Setup } from "../lobby/setup.js";
import { ensureNamed } from "../page/account.js";
import { button, h, render } from "../page/dom.js";
import { checkbox, field, select } from "../page/forms.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { notify } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { setTitle } from "../page/title.js";
import { FORMATS, GRACES, readNames, tournamentRoute } from "./words.js";

/** @import {Format} from "../api/protocol.js" */

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showForm(root, signal) {
  const setup = await Setup.load(signal, "tournament-setup");
  const online = await listOnline(signal);
  const handIn = await HandInTerms.load(signal, draw);
  let entrants = "";
  let isHandInTicked = false;
  const chosen = { format: "TOURNAMENT_FORMAT_ROUND_ROBIN", grace: "120000" };
  const isLeague = () => chosen.format === "TOURNAMENT_FORMAT_LEAGUE";
  const takesHandIns = () => isLeague() || isHandInTicked;
  setTitle("New tournament");

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function create(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    const typed = (/** @type {string} */ name) => String(form.get(name) ?? "");
    const start = typed("start") ? new Date(typed("start")) : isLeague() ? new Date() : undefined;
    const request = {
      requestId: randomText(),
      entrants: readNames(entrants),
      setup: {
        ...setup.terms,
        ...(takesHandIns() && handIn.read(typed, isLeague())),
        title: typed("title"),
        format: /** @type {Format} */ (chosen.format),
        rounds: Number(typed("rounds")),
        matchesPerPair: Number(typed("matches")),
        randomOpenings: form.has("openings"),
        startTime: start?.toISOString(),
        graceMs: Number(chosen.grace),
        entriesPerAuthor: Number(typed("entries")),
        open: form.has("open"),
      },
    };
    if (!(await ensureNamed())) return;
    await attemptCall(
      "Creating the tournament",
      "TournamentService/CreateTournament",
      request,
      ({ tournament }) => location.assign(tournamentRoute(tournament.id)),
      ({ tournament }) =>
        notify("Your tournament is ready.", { href: tournamentRoute(tournament.id) }),
    );
  }

  /** @param {string} label @param {string[][]} choices @param {keyof chosen} name */
  const menu = (label, choices, name) =>
    select(label, choices, chosen[name], (value) => {
      chosen[name] = value;
      draw();
    });
  /** @param {string} game */
  function chooseGame(game) {
    setup.choose("game", game);
    draw();
  }

  /** @param {string} text */
  function setEntrants(text) {
    entrants = text;
    draw();
  }

  /** A button for each who is online and could be entered. */
  function picker() {
    const named = new Set(readNames(entrants).map((name) => name.toLowerCase()));
    const buttons = online
      .filter(({ player }) => player.house || !takesHandIns())
      .filter(({ games }) => games?.includes(setup.game.name) ?? true)
      .filter(({ player }) => !named.has(player.name.toLowerCase()))
      .map(({ player }) => playerName(player.name))
      .map((name) =>
        button(name, () => setEntrants(`${entrants.trimEnd()}\n${name}`.trimStart()), {
          class: "small",
          "aria-label": `Enter ${name}`,
        }),
      );
    return buttons.length > 0 && h("div.buttons.people", h("span.quiet", "Online"), buttons);
  }

  function draw() {
    const games = setup.games.map(({ name, title }) => [name, title]);
    const given = takesHandIns() ? handIn.matchTerms(isLeague()) : {};
    const number = { type: "number", min: 1 };
    render(
      root,
      h(
        "form.sheet",
        { onsubmit: create },
        h(
          "section.card.new-match.new-tournament",
          h("h1", "New tournament"),
          field("Title", { name: "title", maxlength: 100 }),
          h(
            "div.fields",
            select("Game", games, setup.game.name, chooseGame),
            menu("Format", Object.entries(FORMATS), "format"),
            chosen.format === "TOURNAMENT_FORMAT_SWISS" &&
              field("Rounds", {
                ...number,
                name: "rounds",
                max: 100,
                placeholder: "Enough for one winner",
              }),
            !isLeague() &&
              field("Matches per pair", {
                ...number,
                name: "matches",
                max: 1000,
                placeholder: "One from each seat",
              }),
            field("Entries per author", { ...number, name: "entries", placeholder: "One" }),
            !takesHandIns() && menu("Wait for the absent", GRACES, "grace"),
            field(`Start time, unless ${isLeague() ? "now" : "by hand"}`, {
              name: "start",
              type: "datetime-local",
            }),
          ),
          isLeague()
            ? h(
                "p.quiet",
                "Entrants hand in bots, which play on a ladder until the deadline. Then a final decides the ranks. House bots that you enter serve as baselines.",
              )
            : checkbox("Entrants hand in bots, which the host's machines play", {
                checked: isHandInTicked,
                onchange({ target }) {
                  isHandInTicked = target.checked;
                  draw();
                },
              }),
          takesHandIns() && handIn.fields(setup.game.name, isLeague()),
          setup.form(draw, { seated: false, given }),
          field(
            "Entrants",
            {
              rows: 3,
              placeholder: "Players' names. You can add more later.",
              value: entrants,
              oninput: ({ target }) => setEntrants(target.value),
            },
            "textarea",
          ),
          picker(),
          // In capitals, CHECKED is the attribute, which sets only how the box begins.
          checkbox("Let players enter themselves", { name: "open", CHECKED: true }),
          !isLeague() && checkbox("Start matches from random openings", { name: "openings" }),
          buttonRow(h("button.primary", "Create the tournament")),
        ),
      ),
    );
  }

  draw();
}

// The page's frame: its header, and the screen that the address names.

import { startAlerts } from "./alerts/alerts.js";
import { signalChoices } from "./alerts/signals.js";
import { TheraError } from "./api/connect.js";
import { identity, identityEvents } from "./api/identity.js";
import { load, save } from "./api/storage.js";
import { picture, shape } from "./games/pieces.js";
import { showLobby } from "./lobby/lobby.js";
import { showSeek } from "./lobby/seek.js";
import { showMatch } from "./match/match.js";
import { resumeOutbox } from "./match/outbox.js";
import { showAccount, watchAccount } from "./page/account.js";
import { guardClicks } from "./page/click-guard.js";
import { button, h, elementById, render } from "./page/dom.js";
import { closeDialogs, openDialog } from "./page/notices.js";
import { LOBBY, parseMatchRoute } from "./page/routes.js";
import { setTitle } from "./page/title.js";
import { showLadder } from "./players/ladder.js";
import { showPlayer } from "./players/player.js";
import { showTournaments } from "./tournament/list.js";
import { showTournament } from "./tournament/tournament.js";

/**
 * The screens at `#/NAME/REST`, besides a match's. Any other address shows the lobby.
 * @type {Map<string, (root: HTMLElement, signal: AbortSignal, rest: string) => Promise<void>>}
 */
const SCREENS = new Map([
  ["seek", showSeek],
  ["player", showPlayer],
  ["ladder", showLadder],
  ["tournaments", showTournaments],
  ["tournament", showTournament],
]);

const BELL = "M10 2a5 5 0 0 0-5 5v4l-2 3v1h14v-1l-2-3V7a5 5 0 0 0-5-5M8 16a2 2 0 0 0 4 0z";

let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const root = document.createElement("div");
  elementById("screen").replaceChildren(root);
  closeDialogs();
  setTitle("");
  drawHeader();
  render(root, h("p.loading", { role: "status" }, "Connecting…"));
  const match = parseMatchRoute(location.hash);
  const [, name = "", rest = ""] = /^#\/(\w+)\/?([^/?]*)/.exec(location.hash) ?? [];
  try {
    if (match) await showMatch(root, signal, match);
    else await (SCREENS.get(name) ?? showLobby)(root, signal, rest);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof TheraError)) throw error;
    current.abort();
    root.replaceWith(problemScreen(error));
  }
}

/** @param {TheraError} failure */
function problemScreen(failure) {
  const root = document.createElement("div");
  render(
    root,
    h(
      "section.card.centred",
      h("h1", "That did not work"),
      h("p", { role: "alert" }, failure.message),
      h("div.buttons", h("a.button.primary", { href: LOBBY }, "Lobby"), button("Try again", route)),
    ),
  );
  return root;
}

function drawHeader() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = load("theme");
  if (chosen) document.documentElement.dataset.theme = chosen;
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  function switchTheme() {
    save("theme", other);
    drawHeader();
  }
  render(
    elementById("header"),
    h("a.brand", { href: LOBBY }, h("img", { src: "icon.svg", alt: "" }), "Thera"),
    h(
      "button.icon",
      {
        onclick: () => openDialog("Alerts", (_, redraw) => signalChoices(redraw)),
        "aria-label": "Alerts",
        title: "Sound and notifications",
      },
      picture("0 0 20 20", shape(BELL, "currentColor")),
    ),
    h(
      "button.icon",
      {
        onclick: switchTheme,
        "aria-label": `Use the ${other} theme`,
        title: `Use the ${other} theme`,
      },
      h(
        "svg",
        { viewBox: "0 0 20 20", "aria-hidden": true },
        h("circle", {
          cx: 10,
          cy: 10,
          r: 8,
          fill: "none",
          stroke: "currentColor",
          "stroke-width": 2,
        }),
        h("path", { d: "M10 2a8 8 0 0 1 0 16z", fill: "currentColor" }),
      ),
    ),
    h("button.account", { onclick: showAccount }, identity()?.name ?? "Choose a name"),
  );
}

addEventListener("hashchange", () => {
  scrollTo(0, 0);
  elementById("screen").focus({ preventScroll: true });
  route();
});
identityEvents.addEventListener("change", route);
identityEvents.addEventListener("chosen", drawHeader);
guardClicks();
watchAccount();
startAlerts();
resumeOutbox();
route();

// The page's frame: its header, and the screen that the address names.

import { startAlerts } from "./alerts/alerts.js";
import { signalChoices } from "./alerts/signals.js";
import { TheraError } from "./api/connect.js";
import { identity, identityEvents } from "./api/identity.js";
import { load, save } from "./api/storage.js";
import { line, picture, shape } from "./games/pieces.js";
import { showVersions } from "./hand-in/versions.js";
import { showProgress } from "./league/progress.js";
import { showProjector } from "./league/projector.js";
import { showLobby } from "./lobby/lobby.js";
import { showSeek } from "./lobby/seek.js";
import { showMatch } from "./match/match.js";
import { resumeOutbox } from "./match/outbox.js";
import { showAccount, watchAccount } from "./page/account.js";
import { guardClicks } from "./page/click-guard.js";
import { button, elementById, h, render } from "./page/dom.js";
import { buttonRow } from "./page/layout.js";
import { announce, closeDialogs, openDialog } from "./page/notices.js";
import { LOBBY, parseMatchRoute, parseRoute } from "./page/routes.js";
import { setTitle } from "./page/title.js";
import { showLadder } from "./players/ladder.js";
import { showPlayer } from "./players/player.js";
import { showTournaments } from "./tournament/list.js";
import { showTournament } from "./tournament/tournament.js";

/** @import {Child} from "./page/dom.js" */

/**
 * The screens at `#/NAME/PART/PART`, besides a match's. Any other address shows the lobby.
 * @type {Map<string, (root: HTMLElement, signal: AbortSignal, ...parts: string[]) => Promise<void>>}
 */
const SCREENS = new Map([
  ["seek", showSeek],
  ["player", showPlayer],
  ["ladder", showLadder],
  ["tournaments", showTournaments],
  ["tournament", showTournament],
  ["versions", showVersions],
  ["progress", showProgress],
  ["projector", showProjector],
]);

const BELL = shape(
  "M10 2a5 5 0 0 0-5 5v4l-2 3v1h14v-1l-2-3V7a5 5 0 0 0-5-5M8 16a2 2 0 0 0 4 0z",
  "currentColor",
);
const HALF_MOON = [
  line("M10 2a8 8 0 0 1 0 16a8 8 0 0 1 0-16z", "currentColor", 2),
  shape("M10 2a8 8 0 0 1 0 16z", "currentColor"),
];

let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const root = document.createElement("div");
  elementById("screen").replaceChildren(root);
  closeDialogs();
  announce("");
  setTitle("");
  drawHeader();
  render(root, h("p.loading", { role: "status" }, "Connecting…"));
  const match = parseMatchRoute(location.hash);
  const { name, parts } = parseRoute(location.hash);
  try {
    if (match) await showMatch(root, signal, match);
    else await (SCREENS.get(name) ?? showLobby)(root, signal, ...parts);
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
      buttonRow(h("a.button.primary", { href: LOBBY }, "Lobby"), button("Try again", route)),
    ),
  );
  return root;
}

/** @param {string} label @param {string} title @param {() => unknown} onclick @param {Child} art */
function iconButton(label, title, onclick, art) {
  return h("button.icon", { onclick, "aria-label": label, title }, picture("0 0 20 20", art));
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
  const chooseSignals = () => openDialog("Alerts", (_, redraw) => signalChoices(redraw));
  render(
    elementById("header"),
    h("a.brand", { href: LOBBY }, h("img", { src: "icon.svg", alt: "" }), "Thera"),
    iconButton("Alerts", "Sound and notifications", chooseSignals, BELL),
    iconButton(`Use the ${other} theme`, `Use the ${other} theme`, switchTheme, HALF_MOON),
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
history.scrollRestoration = "manual";
guardClicks();
watchAccount();
startAlerts();
resumeOutbox();
route();

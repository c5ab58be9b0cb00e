// The page's frame: its header, and the screen that the address names.

import { identity, identityEvents } from "./api/identity.js";
import { load, save } from "./api/storage.js";
import { showLobby } from "./lobby/lobby.js";
import { showSeek } from "./lobby/seek.js";
import { showMatch } from "./match/match.js";
import { TheraError } from "./api/connect.js";
import { showAccount } from "./page/account.js";
import { button, h, elementById, render } from "./page/dom.js";
import { LOBBY, parseMatchRoute, SEEK } from "./page/routes.js";

let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const root = document.createElement("div");
  elementById("screen").replaceChildren(root);
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Thera";
  drawHeader();
  render(root, h("p.loading", { role: "status" }, "Connecting…"));
  const match = parseMatchRoute(location.hash);
  try {
    if (match) await showMatch(root, signal, match);
    else if (location.hash === SEEK) await showSeek(root, signal);
    else await showLobby(root, signal);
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
      "button.theme",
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
route();

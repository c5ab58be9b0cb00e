// A match's screen, for its players and its spectators, from the invitation to the rematch.

import { call, follow, TheraError } from "../api/connect.js";
import { GAME_UIS } from "../games/registry.js";
import { challengeCard, challengesMe, MyMatches, isOver } from "../lobby/my-matches.js";
import { button, h, render } from "../page/dom.js";
import { announce, confirmed, offlineBanner, openDialog, report } from "../page/notices.js";
import { saveInvitationCode, LOBBY, matchRoute } from "../page/routes.js";
import { seatNames, termsWords } from "../page/wording.js";
import { CONFETTI } from "./confetti.js";
import { actionList, revealCurrent } from "./history.js";
import { players, timeLeft } from "./players.js";
import { waitingScreen } from "./waiting.js";
import { status } from "./status.js";
import { Timeline } from "./timeline.js";

/** @import {Action, Match, Update} from "../api/protocol.js" */
/** @import {Drawing, GameUI} from "../games/registry.js" */

const TICK_MS = 200;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {{id: string, code?: string, replay: boolean}} address
 */
export async function showMatch(root, signal, { id, code, replay }) {
  const request = { matchId: id, invitationCode: code, legalForms: { actions: true } };
  const { update } = await call("MatchService/GetMatch", request, { signal, retryForMs: Infinity });
  signal.throwIfAborted();
  const { game } = update.match.rules;
  const ui = GAME_UIS.get(game);
  if (!ui)
    throw new TheraError({
      message: `This page cannot show ${game}, because it has no UI for that game. Use another client for this match.`,
    });
  if (code) saveInvitationCode(id, code);
  const screen = new MatchScreen(root, signal, update, ui, code);
  const { timeline } = screen;
  screen.rewinding = replay;
  screen.redraw();
  await follow("MatchService/WatchMatch", {
    signal,
    // The last update is asked for again, since it brings the clocks as they now stand.
    request: () => ({ ...request, afterVersion: Math.max(0, timeline.complete - 1) }),
    onConnection(connected) {
      screen.connected = connected;
      screen.redraw();
    },
    receive({ update: next }) {
      if (next) timeline.add(next);
      if (screen.rewinding && next?.view) {
        screen.rewinding = false;
        timeline.play(next);
      }
    },
  });
  // The match is over, so this tab's stream is free to wait for a rematch offer.
  if (!signal.aborted) await screen.myMatches.follow(signal, screen.redraw).catch(report);
}

class MatchScreen {
  connected = true;
  /** Whether the first position is awaited, so that no later one may be shown. */
  rewinding = false;
  myMatches = new MyMatches();
  /** The version for which an action has been sent, so that nothing is sent twice. */
  #sentVersion = 0;
  /** @type {Update | undefined} */
  #drawn;
  #redrawQueued = false;
  /** @type {Drawing["keys"]} */
  #keys;

  /**
   * @param {HTMLElement} root
   * @param {AbortSignal} signal
   * @param {Update & {match: Match}} update
   * @param {GameUI} ui
   * @param {string | undefined} code
   */
  constructor(root, signal, update, ui, code) {
    this.root = root;
    this.signal = signal;
    this.ui = ui;
    this.code = code;
    this.drawGame = ui.createRenderer();
    this.timeline = new Timeline(update, () => this.#redrawSoon());
    let second = 0;
    const ticker = setInterval(() => {
      const now = Math.ceil(
        (timeLeft(this.timeline, this.timeline.newest.toMove ?? 0) ?? 0) / 1000,
      );
      if (now !== second) this.redraw();
      second = now;
    }, TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticker));
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  /** Updates come in bursts, and one drawing serves a whole burst. */
  #redrawSoon() {
    if (!this.#redrawQueued) setTimeout(this.redraw);
    this.#redrawQueued = true;
  }

  redraw = () => {
    this.#redrawQueued = false;
    if (this.signal.aborted || (this.rewinding && this.timeline.shown.view)) return;
    const { root, timeline, ui } = this;
    const { shown, match } = timeline;
    const focused = document.activeElement;
    const guide = button("How to play", () =>
      openDialog(`How to play ${ui.title}`, () => ui.guide(match.rules)),
    );
    render(
      root,
      offlineBanner(this.connected && this.myMatches.connected),
      shown.view ? this.#drawMatch(guide) : waitingScreen(match, ui, this.code, guide),
    );
    if (focused && !focused.isConnected) this.#refocus();
    if (!shown.view || shown === this.#drawn) return;
    this.#drawn = shown;
    const { headline, recap } = status(timeline, ui);
    document.title = `${headline} · ${ui.title} · Thera`;
    announce(`${recap} ${headline}`);
    revealCurrent(root);
  };

  /** Keep the keyboard on the match when the control that had it goes away. */
  #refocus() {
    const wanted = [".prompt .primary", ".squares .offered", ".squares [tabindex='0']"];
    const next = wanted.map((selector) => this.root.querySelector(selector)).find(Boolean);
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  }

  /** @param {import("../page/dom.js").Child} guide */
  #drawMatch(guide) {
    const { timeline, ui } = this;
    const { shown, newest, match, recent, mode } = timeline;
    const names = seatNames(match);
    const sending = this.#sentVersion === shown.version && shown === newest;
    const legal = (shown === newest && !sending && shown.legal?.actions) || [];
    const act = (/** @type {Action} */ action) => this.#act(shown.version, action);
    const drawing = this.drawGame({
      update: shown,
      recent,
      names,
      legal,
      act,
      redraw: this.redraw,
    });
    this.#keys = drawing.keys;
    const { headline, recap } = status(timeline, ui);
    const over = isOver(match);
    const ended = over && shown === newest;
    const seated = newest.seat !== undefined;
    const playing =
      !over && newest.seat !== undefined && !ui.seatInfo(newest.view ?? {}, newest.seat).out;
    const challenges = this.myMatches.matches.filter(challengesMe);
    const offered = challenges.some(({ rematchOf }) => rematchOf === match.id);
    const behind = mode !== "live" && shown !== newest;
    return h(
      "div.match",
      { "data-version": shown.version, class: !playing && "watching" },
      h(
        "div.about",
        h("h1", ui.title),
        h(
          "p.quiet",
          !seated && "Watching · ",
          termsWords(match),
          match.chosenDeal && " · chosen deal",
        ),
      ),
      players(timeline, ui),
      h("div.stage", drawing.board, shown.outcome?.ranks[shown.seat ?? -1] === 1 && CONFETTI),
      h(
        "div.side.stack",
        h(
          "section.card.prompt",
          { class: (legal.length > 0 || ended) && "active", "aria-label": "Turn" },
          h("h2", headline),
          h("p.recap", { class: ended && "ending" }, recap),
          h("p.instruction", { role: "status" }, legal.length > 0 && drawing.instruction),
          sending && h("p.sending", "Sending…"),
          h(
            "div.buttons",
            !ended && drawing.controls,
            behind &&
              button(over ? "Skip to the end" : "Back to the match", () => timeline.step(Infinity)),
            ended &&
              seated &&
              !offered &&
              button("Rematch", () => this.#rematch(), { class: "primary" }),
            ended && h("a.button", { href: LOBBY }, "Lobby"),
          ),
        ),
        challenges.map(challengeCard),
        drawing.panel,
        h(
          "section.card.stack.how-to-win",
          h("p", h("strong", "To win: "), ui.howToWin),
          h(
            "div.buttons",
            guide,
            playing && button("Resign", () => this.#resign()),
            over && button("Download record", () => this.#download()),
          ),
        ),
      ),
      actionList(timeline, ui, names),
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog") || !this.timeline.shown.view) return;
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    const shortcut = step ? () => this.timeline.step(step) : this.#keys?.[event.key.toLowerCase()];
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  }

  /** @param {number} version @param {Action} action */
  async #act(version, action) {
    this.#sentVersion = version;
    this.timeline.show(this.timeline.newest);
    this.redraw();
    try {
      const request = { matchId: this.timeline.match.id, version, action };
      await call("MatchService/Act", request, { signal: this.signal, retryForMs: Infinity });
    } catch (error) {
      if (this.#sentVersion === version) this.#sentVersion = 0;
      this.redraw();
      if (!(error instanceof TheraError && error.reason === "STALE_VERSION")) report(error);
    }
  }

  async #resign() {
    if (await confirmed("Resign?", "You will be out of this match.", "Resign")) {
      await call("MatchService/Resign", { matchId: this.timeline.match.id }).catch(report);
    }
  }

  #rematch() {
    const asked = call("MatchService/Rematch", { matchId: this.timeline.match.id });
    asked.then(({ match }) => location.assign(matchRoute(match.id)), report);
  }

  #download() {
    const { id, rules } = this.timeline.match;
    const asked = call("MatchService/ExportMatch", { matchId: id, invitationCode: this.code });
    asked.then(({ record }) => {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([record, "\n"], { type: "application/json" }));
      link.download = `${rules.game}-${id}.json`;
      link.click();
      URL.revokeObjectURL(link.href);
    }, report);
  }
}

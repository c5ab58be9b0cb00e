// A match's screen, for its players and its spectators, from the invitation to the rematch.

import { call, follow, Refusal } from "../api/connect.js";
import { LOOKS } from "../games/looks.js";
import { challengeCard, challengesMe, Inbox, isOver } from "../lobby/inbox.js";
import { button, h, render } from "../page/dom.js";
import { announce, confirmed, linkBanner, openDialog, report } from "../page/notices.js";
import { keepCode, LOBBY, matchRoute } from "../page/routes.js";
import { seatNames, termsWords } from "../page/wording.js";
import { CONFETTI } from "./confetti.js";
import { actionList, revealCurrent } from "./history.js";
import { players, timeLeft } from "./players.js";
import { room } from "./room.js";
import { status } from "./status.js";
import { Timeline } from "./timeline.js";

/** @import {Action, Match, Update} from "../api/protocol.js" */
/** @import {Drawing, Look} from "../games/looks.js" */

const TICK_MS = 200;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {{id: string, code?: string, replay: boolean}} address
 */
export async function showMatch(root, signal, { id, code, replay }) {
  const request = { matchId: id, invitationCode: code, legalForms: { actions: true } };
  const { update } = await call("MatchService/GetMatch", request, { signal, patience: Infinity });
  signal.throwIfAborted();
  const { game } = update.match.rules;
  const look = LOOKS.get(game);
  if (!look) throw new Refusal({ message: `This page cannot draw ${game}.` });
  if (code) keepCode(id, code);
  const screen = new MatchScreen(root, signal, update, look, code);
  const { timeline } = screen;
  screen.rewinding = replay;
  screen.redraw();
  await follow("MatchService/WatchMatch", {
    signal,
    // The last update is asked for again, since it brings the clocks as they now stand.
    request: () => ({ ...request, afterVersion: Math.max(0, timeline.complete - 1) }),
    link(connected) {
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
  // The match is over, so this tab's stream is free to hear of a rematch.
  if (!signal.aborted) await screen.inbox.follow(signal, screen.redraw).catch(report);
}

class MatchScreen {
  connected = true;
  /** Whether the first position is awaited, so that no later one may be shown. */
  rewinding = false;
  inbox = new Inbox();
  /** The version that has been answered, so that nothing is sent twice. */
  #answered = 0;
  /** @type {Update | undefined} */
  #drawn;
  #frame = false;
  /** @type {Drawing["keys"]} */
  #keys;

  /**
   * @param {HTMLElement} root
   * @param {AbortSignal} signal
   * @param {Update & {match: Match}} update
   * @param {Look} look
   * @param {string | undefined} code
   */
  constructor(root, signal, update, look, code) {
    this.root = root;
    this.signal = signal;
    this.look = look;
    this.code = code;
    this.drawTable = look.table();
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
    addEventListener("keydown", (event) => this.#press(event), { signal });
  }

  /** Updates come in bursts, and one drawing serves a whole burst. */
  #redrawSoon() {
    if (!this.#frame) setTimeout(this.redraw);
    this.#frame = true;
  }

  redraw = () => {
    this.#frame = false;
    if (this.signal.aborted || (this.rewinding && this.timeline.shown.view)) return;
    const { root, timeline, look } = this;
    const { shown, match } = timeline;
    const focused = document.activeElement;
    const guide = button("How to play", () =>
      openDialog(`How to play ${look.title}`, () => look.guide(match.rules)),
    );
    render(
      root,
      linkBanner(this.connected && this.inbox.connected),
      shown.view ? this.#table(guide) : room(match, look, this.code, guide),
    );
    if (focused && !focused.isConnected) this.#refocus();
    if (!shown.view || shown === this.#drawn) return;
    this.#drawn = shown;
    const { headline, story } = status(timeline, look);
    document.title = `${headline} · ${look.title} · Thera`;
    announce(`${story} ${headline}`);
    revealCurrent(root);
  };

  /** Keep the keyboard at the table when the control that had it goes away. */
  #refocus() {
    const wanted = [".prompt .primary", ".squares .offered", ".squares [tabindex='0']"];
    const next = wanted.map((selector) => this.root.querySelector(selector)).find(Boolean);
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  }

  /** @param {import("../page/dom.js").Child} guide */
  #table(guide) {
    const { timeline, look } = this;
    const { shown, newest, match, recent, mode } = timeline;
    const names = seatNames(match);
    const sending = this.#answered === shown.version && shown === newest;
    const legal = (shown === newest && !sending && shown.legal?.actions) || [];
    const act = (/** @type {Action} */ action) => this.#act(shown.version, action);
    const drawing = this.drawTable({
      update: shown,
      recent,
      names,
      legal,
      act,
      redraw: this.redraw,
    });
    this.#keys = drawing.keys;
    const { headline, story } = status(timeline, look);
    const over = isOver(match);
    const ended = over && shown === newest;
    const seated = newest.seat !== undefined;
    const playing =
      !over && newest.seat !== undefined && !look.seat(newest.view ?? {}, newest.seat).out;
    const challenges = this.inbox.matches.filter(challengesMe);
    const offered = challenges.some(({ rematchOf }) => rematchOf === match.id);
    const behind = mode !== "live" && shown !== newest;
    return h(
      "div.match",
      { "data-version": shown.version, class: !playing && "watching" },
      h(
        "div.about",
        h("h1", look.title),
        h(
          "p.quiet",
          !seated && "Watching · ",
          termsWords(match),
          match.chosenDeal && " · chosen deal",
        ),
      ),
      players(timeline, look),
      h("div.stage", drawing.board, shown.outcome?.ranks[shown.seat ?? -1] === 1 && CONFETTI),
      h(
        "div.side.stack",
        h(
          "section.card.prompt",
          { class: (legal.length > 0 || ended) && "active", "aria-label": "Turn" },
          h("h2", headline),
          h("p.story", { class: ended && "ending" }, story),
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
          "section.card.stack.aim",
          h("p", h("strong", "To win: "), look.aim),
          h(
            "div.buttons",
            guide,
            playing && button("Resign", () => this.#resign()),
            over && button("Download record", () => this.#download()),
          ),
        ),
      ),
      actionList(timeline, look, names),
    );
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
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
    this.#answered = version;
    this.timeline.show(this.timeline.newest);
    this.redraw();
    try {
      const request = { matchId: this.timeline.match.id, version, action };
      await call("MatchService/Act", request, { signal: this.signal, patience: Infinity });
    } catch (error) {
      if (this.#answered === version) this.#answered = 0;
      this.redraw();
      if (!(error instanceof Refusal && error.reason === "STALE_VERSION")) report(error);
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

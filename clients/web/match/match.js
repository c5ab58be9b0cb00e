// A match's screen, for its players and its spectators, from the invitation to the rematch.

import { isOver } from "../alerts/my-matches.js";
import { callUntilAnswered, follow, pause, TheraError } from "../api/connect.js";
import { uiFor } from "../games/registry.js";
import { listOnline } from "../lobby/online.js";
import { button, h, render } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { announce, openDialog, report } from "../page/notices.js";
import {
  ladderRoute,
  matchRoute,
  rebuildScreen,
  savedInvitationCode,
  saveInvitationCode,
} from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { seatNames, termsWords } from "../page/wording.js";
import { learnPairing, learnTournaments, tournamentLink } from "../tournament/matches.js";
import { Aftermath } from "./aftermath.js";
import { BotOutputs } from "./bot-output.js";
import { downloadRecord, resign, shareLink } from "./commands.js";
import { CONFETTI } from "./confetti.js";
import { actionList, revealCurrent } from "./history.js";
import { forgetAction, forgetIfArrived, isAnswered, outboxEvents, sendAction } from "./outbox.js";
import { players } from "./players.js";
import { deadlineWords, earlierConsequences, status, unplayedWords } from "./status.js";
import { KEY_STEPS, Timeline } from "./timeline.js";
import { Training } from "./training.js";
import { waitingScreen } from "./waiting.js";

/** @import {Action, Match, OnlinePlayer, Update} from "../api/protocol.js" */
/** @import {Drawing, GameUI} from "../games/registry.js" */

const TICK_MS = 200;
/** A bot that is not busy joins a match sooner than this. */
const ABSENCE_MS = 3000;

const WENT_BACK = "The server lost the last moves, so the match has gone back. Play on from here.";
/** @type {Set<string>} The matches whose screens are being rebuilt because of that. */
const goneBack = new Set();

/** Whether controls are being pressed by keys, so that the focus should follow the play. */
let playingByKeys = false;
addEventListener("pointerdown", () => (playingByKeys = false), true);
addEventListener(
  "keydown",
  ({ key }) => (playingByKeys ||= key.length === 1 || key === "Enter"),
  true,
);

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {{id: string, code?: string, replay: boolean}} address
 */
export async function showMatch(root, signal, { id, code, replay }) {
  const request = { matchId: id, invitationCode: code, legalForms: { actions: true } };
  const answer = await callUntilAnswered("MatchService/GetMatch", request, signal);
  const { update } = answer;
  // A rematch has the code of the match before it.
  const invitationCode =
    answer.invitationCode ??
    code ??
    savedInvitationCode(id) ??
    savedInvitationCode(update.match.rematchOf ?? "");
  await learnTournaments([update.match]);
  if (update.match.tournamentId) await learnPairing(update.match);
  signal.throwIfAborted();
  const { game } = update.match.rules;
  const ui = await uiFor(update.match, signal);
  if (!ui)
    throw new TheraError({
      message: `This page cannot show ${game}, because it has no UI for that game. Use another client for this match.`,
    });
  if (invitationCode) saveInvitationCode(id, invitationCode);
  forgetIfArrived(id);
  const screen = new MatchScreen(root, signal, update, ui, invitationCode, replay);
  const { timeline } = screen;
  screen.redraw();
  screen.explainAbsences().catch(report);

  // When the store fails over to a replica, it can lose a match's last events.
  function wentBack() {
    goneBack.add(id);
    forgetAction(id);
    rebuildScreen();
  }
  let reached = 0;
  try {
    await follow("MatchService/WatchMatch", {
      signal,
      // The last update is asked for again, since it brings the clocks as they now stand.
      request: () => ({ ...request, afterVersion: (reached = Math.max(0, timeline.complete - 1)) }),
      receive({ update: next }) {
        if (signal.aborted) return;
        // A heartbeat comes only when the server has sent all that it has.
        if (next ? timeline.contradicts(next) : reached < timeline.newest.version)
          return wentBack();
        if (!next) return;
        reached = next.version;
        screen.receive(next);
      },
    });
  } catch (error) {
    if (!(error instanceof TheraError && error.reason === "VERSION_AHEAD")) throw error;
    wentBack();
  }
}

class MatchScreen {
  /** Whether the first position is awaited, so that no later one may be shown. */
  #rewinding;
  /** @type {OnlinePlayer[] | undefined} */
  #online;
  /** The version that the match has gone back to, if the server lost later ones. */
  #wentBackTo;
  #followsAftermath = false;
  #announced = "";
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
   * @param {boolean} replay
   */
  constructor(root, signal, update, ui, code, replay) {
    this.#rewinding = replay;
    this.root = root;
    this.signal = signal;
    this.ui = ui;
    this.code = code;
    this.drawGame = ui.createRenderer();
    this.timeline = new Timeline(update, replay, () => this.#redrawSoon());
    this.training = new Training(this.timeline, ui, () => this.#redrawSoon());
    this.outputs = new BotOutputs(this.timeline, signal, () => this.#redrawSoon());
    this.#wentBackTo = goneBack.delete(update.match.id) ? update.version : undefined;
    this.aftermath = new Aftermath(code, signal, () => this.#redrawSoon());
    let second = 0;
    const ticker = setInterval(() => {
      const { newest, elapsed } = this.timeline;
      const left = newest.clocksMs?.[newest.toMove ?? -1] ?? newest.dueMs;
      const now = newest.dueMs && left ? Math.ceil((left - elapsed) / 1000) : 0;
      if (now !== second) this.redraw();
      second = now;
    }, TICK_MS);
    outboxEvents.addEventListener("change", () => this.#redrawSoon(), { signal });
    signal.addEventListener("abort", () => clearInterval(ticker));
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  /** @param {Update} update */
  receive(update) {
    this.timeline.add(update);
    const { match, newest } = this.timeline;
    if (isOver(match) && !this.#followsAftermath) {
      this.#followsAftermath = true;
      this.aftermath.follow(match, newest.seat !== undefined).catch(report);
      this.outputs.load().catch(report);
    }
    if (update.whyNoView && (this.#rewinding || this.timeline.mode === "playing")) {
      // A replay would have no boards to show, so the result is not kept back.
      this.#rewinding = false;
      this.timeline.step(Infinity);
    } else if (this.#rewinding && update.view) {
      this.#rewinding = false;
      this.timeline.play(update);
    }
  }

  /** While an invited player keeps the match waiting, find out who is online. */
  async explainAbsences() {
    for (;;) {
      await pause(ABSENCE_MS, this.signal);
      const { match } = this.timeline;
      if (this.signal.aborted || match.status !== "MATCH_STATUS_WAITING") return;
      if (match.seats.every(({ player, reservedFor }) => player || !reservedFor)) continue;
      this.#online = await listOnline(this.signal);
      this.redraw();
    }
  }

  /** Updates come in bursts, and one drawing serves a whole burst. */
  #redrawSoon() {
    if (!this.#redrawQueued) setTimeout(this.redraw);
    this.#redrawQueued = true;
  }

  redraw = () => {
    this.#redrawQueued = false;
    if (this.signal.aborted || (this.#rewinding && this.timeline.shown.view)) return;
    const { root, timeline, ui } = this;
    const { shown, match } = timeline;
    const focused = document.activeElement;
    const guide = button("How to play", () =>
      openDialog(`How to play ${ui.title}`, () => ui.guide(match.rules)),
    );
    if (!shown.view) {
      render(root, waitingScreen(timeline, ui, this.code, guide, this.#online));
      setTitle(isOver(match) ? unplayedWords(match).headline : "Waiting for players");
      return;
    }
    render(root, this.#drawMatch(guide));
    if (focused && (!focused.isConnected || focused.matches(".prompt"))) this.#refocus();
    const { headline, recap } = status(timeline, ui);
    setTitle(`${headline} · ${ui.title}`);
    const words = `${recap} ${headline}`;
    if (words !== this.#announced) announce((this.#announced = words));
    if (shown === this.#drawn) return;
    // Once the replay has moved on, a reload or a copied address no longer begins it again.
    if (this.#drawn?.view && location.hash.includes("from=")) {
      history.replaceState(null, "", matchRoute(match.id, { code: this.code }));
    }
    this.#drawn = shown;
    revealCurrent(root);
  };

  /**
   * Keep the keyboard on the match when the control that had it goes away. The focus goes to the
   * board only for one who plays by keys, since the arrows no longer step through the match there.
   */
  #refocus() {
    const wanted = playingByKeys
      ? [".prompt .primary", ".squares .offered", ".cell.offered", ".actions button", ".prompt"]
      : [".prompt"];
    const next = wanted.map((selector) => this.root.querySelector(selector)).find(Boolean);
    if (next instanceof HTMLElement || next instanceof SVGElement)
      next.focus({ preventScroll: true });
  }

  /** @param {import("../page/dom.js").Child} guide */
  #drawMatch(guide) {
    const { timeline, ui, code } = this;
    const { shown, newest, match, recent, mode } = timeline;
    const names = seatNames(match);
    const sending = isAnswered(match.id, shown.version) && shown === newest;
    const legal = (shown === newest && !sending && shown.legal?.actions) || [];
    const act = (/** @type {Action} */ action) => this.#act(shown.version, action);
    const drawing = this.drawGame({
      update: shown,
      recent,
      names,
      legal,
      better: this.training.hintAmong(legal),
      act,
      redraw: this.redraw,
    });
    this.#keys = drawing.keys;
    const { headline, recap } = status(timeline, ui);
    const over = isOver(match);
    const ended = over && shown === newest;
    const seated = newest.seat !== undefined;
    const playing =
      !over &&
      newest.seat !== undefined &&
      !ui.seatInfo(newest.view ?? {}, newest.seat, newest.picture).out;
    const whyNoView =
      timeline.whyNoView && `The match cannot be stepped through. ${timeline.whyNoView}`;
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
          match.ladderName && [" · ", h("a", { href: ladderRoute(match.ladderName) }, "ladder")],
        ),
      ),
      players(timeline, ui, { linked: true }),
      h(
        "div.stage",
        { "data-moment": shown.version, onmousedown: keepFocus },
        shown.whyNoView ? h("p.card.no-view", whyNoView) : drawing.board,
        shown.outcome?.ranks[shown.seat ?? -1] === 1 && CONFETTI,
      ),
      h(
        "div.side.stack",
        h(
          "section.card.prompt",
          { class: (legal.length > 0 || ended) && "active", "aria-label": "Turn", tabindex: -1 },
          h("div.headline", h("h2", headline), tournamentLink(match)),
          this.#wentBackTo === newest.version && h("p.problem", { role: "alert" }, WENT_BACK),
          h("p.earlier", earlierConsequences(timeline, ui).join(" ")),
          h("p.recap", { class: ended && "ending" }, recap),
          ended && this.aftermath.words(match),
          whyNoView && !shown.whyNoView && h("p.quiet", whyNoView),
          h("p.instruction", { role: "status" }, legal.length > 0 && drawing.instruction),
          h("p.deadline", deadlineWords(timeline)),
          buttonRow(
            !ended && drawing.controls,
            behind &&
              button(over ? "Skip to the end" : "Back to the match", () => timeline.step(Infinity)),
            ended && this.aftermath.controls(match, seated),
          ),
        ),
        this.training.draw(legal, act),
        this.outputs.draw(),
        drawing.panel,
        h(
          "section.card.stack.how-to-win",
          ui.howToWin && h("p", h("strong", "To win: "), ui.howToWin),
          buttonRow(
            ui.howToWin && guide,
            playing && button("Resign", () => resign(timeline)),
            match.inviteOnly && code && button("Link for watchers", () => shareLink(match, code)),
            over && button("Download record", () => downloadRecord(match, code)),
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
    const step = KEY_STEPS[event.key];
    const shortcut = step ? () => this.timeline.step(step) : this.#keys?.[event.key.toLowerCase()];
    if (!shortcut) return;
    event.preventDefault();
    if (step) playingByKeys = false;
    else if (event.repeat) return;
    shortcut();
  }

  /** @param {number} version @param {Action} action */
  #act(version, action) {
    sendAction({ matchId: this.timeline.match.id, version, action });
    this.timeline.show(this.timeline.newest);
    this.redraw();
  }
}

/** @param {MouseEvent} event A click leaves the focus off the board, so the arrows still step. */
function keepFocus(event) {
  if (event.target instanceof HTMLButtonElement) event.preventDefault();
}

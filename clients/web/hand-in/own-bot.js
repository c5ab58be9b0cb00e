// The card on a tournament's page where an author hands in, and finds their verdicts and versions.

import { allPages, callUntilAnswered, pause } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { button, h } from "../page/dom.js";
import { card } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { notify, report } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { hasStarted } from "../tournament/words.js";
import { handInState } from "./deadline.js";
import { DropZone } from "./drop-zone.js";
import { isRefused, logs, versionRow } from "./version.js";
import { isPending, leftOutWords, statusWords } from "./words.js";

/** @import {Tournament, Version} from "../api/protocol.js" */

const TICK_MS = 1000;
/** A teammate or a terminal may hand in too, so the list is asked for even when nothing waits. */
const IDLE_TICKS = 10;
const LISTED = 4;

export class OwnBot {
  /** @type {Version[]} Newest first. */
  #versions = [];
  /** @type {Version | undefined} The newest, with its logs. */
  #detailed;
  #shown = LISTED;
  #triesAnyway = false;
  #refreshes = 0;
  #zone;

  /** @param {Tournament} tournament @param {AbortSignal} signal @param {() => void} changed */
  constructor({ id, organiser }, signal, changed) {
    this.id = id;
    this.organiser = organiser;
    this.signal = signal;
    this.changed = changed;
    this.#zone = new DropZone(id, changed, (version) => {
      this.#detailed = version;
      this.#versions = [version, ...this.#versions.filter((e) => e.number < version.number)];
      this.#refresh().catch(report);
      changed();
    });
  }

  /** The entrant for whom the viewer hands in, which may be a teammate's. */
  get entrant() {
    return this.#versions.at(0)?.player ?? identity()?.name;
  }

  async follow() {
    for (let ticks = 0; !this.signal.aborted; ticks++) {
      const isDue = this.#versions.some(isPending) || ticks % IDLE_TICKS === 0;
      if (!ticks || (isDue && !document.hidden)) await this.#refresh();
      await pause(TICK_MS, this.signal);
    }
  }

  async #refresh() {
    const me = identity()?.name;
    const refresh = ++this.#refreshes;
    const versions = [];
    // Without a name, an organiser would get everyone's.
    const request = { tournamentId: this.id, player: me === this.organiser ? me : "" };
    const pages = me ? allPages("SubmissionService/ListVersions", request, this.signal) : [];
    for await (const page of pages) versions.push(...(page.versions ?? []));
    const [newest] = versions;
    let detailed = this.#detailed;
    if (newest && (newest.number !== detailed?.number || newest.status !== detailed.status)) {
      const asked = { ...request, number: newest.number };
      const answer = await callUntilAnswered("SubmissionService/GetVersion", asked, this.signal);
      detailed = answer.version;
    }
    if (refresh !== this.#refreshes) return;
    [this.#versions, this.#detailed] = [versions, detailed];
    this.changed();
  }

  /** @param {Tournament} tournament */
  #standing({ standings }) {
    return standings?.find(({ player }) => player === this.entrant);
  }

  /** @param {Tournament} tournament */
  #mayHandIn(tournament) {
    const { setup, league } = tournament;
    const standing = this.#standing(tournament);
    // A teammate of an entrant is known only to the server, which has the last word.
    const mayEnter = setup.open && (league || !hasStarted(tournament));
    const isExpected = standing || (mayEnter && identity()?.name !== this.organiser);
    const state = handInState(tournament, standing);
    return state !== "closed" && (this.#triesAnyway || (state === "open" && isExpected));
  }

  /** @param {Tournament} tournament The handlers with which the whole page takes a dropped bot. */
  dropTarget(tournament) {
    return handInState(tournament, this.#standing(tournament)) === "closed"
      ? {}
      : this.#zone.dropTarget;
  }

  /** @param {Tournament} tournament */
  draw(tournament) {
    const state = handInState(tournament, this.#standing(tournament));
    const showsZone = this.#mayHandIn(tournament) || this.#zone.isInUse;
    if (state === "closed" && !showsZone && !this.#versions.length) return undefined;
    return card(
      "Your bot",
      [
        showsZone ? this.#zone.draw() : state !== "closed" && this.#whyNot(tournament, state),
        this.#verdict(),
        this.#list(state === "open" || this.#triesAnyway),
      ],
      "stack own-bot",
    );
  }

  /** @param {Tournament} tournament @param {"open" | "late"} state */
  #whyNot({ organiser }, state) {
    const tryAnyway = () => {
      this.#triesAnyway = true;
      this.changed();
    };
    const [why, offer] =
      state === "late"
        ? ["By this device's clock, the deadline has passed.", "Try all the same"]
        : identity()?.name === organiser
          ? ["You are not entered.", "Hand in a bot of your own"]
          : [`You are not entered: ask ${playerName(organiser)}.`, "Hand in for my team"];
    return h("div.buttons", h("p.quiet", why), button(offer, tryAnyway, { class: "small" }));
  }

  #verdict() {
    const [newest] = this.#versions;
    if (!newest) return undefined;
    const { number, verdict } = newest;
    const inPlay = this.#versions.find((each) => each.inPlay);
    const standing = newest.inPlay ? "accepted, and in play" : statusWords(newest);
    const instead = inPlay ? `Version ${inPlay.number} is in play.` : "No version is in play.";
    const tone = isPending(newest) ? "waiting" : isRefused(newest) && "problem";
    const detailed = this.#detailed?.number === number ? this.#detailed : newest;
    return h(
      "div.stack.verdict",
      h(
        "div",
        { role: "status" },
        h(
          "p",
          h(
            "strong",
            { class: tone },
            isPending(newest)
              ? `Version ${number} is handed in`
              : `Version ${number} is ${standing}.`,
          ),
        ),
        h("p", verdict),
        !newest.inPlay && h("p", instead),
      ),
      detailed.leftOut && h("p.quiet", leftOutWords(detailed.leftOut)),
      isRefused(newest) && logs(detailed),
    );
  }

  /** @param {boolean} mayChoose */
  #list(mayChoose) {
    if (!this.#versions.length) return undefined;
    const rows = this.#versions.slice(0, this.#shown).map((version) => {
      const { number, status, inPlay } = version;
      const marks = { class: "small", "aria-label": `Put in play: version ${number}` };
      const isSpare = mayChoose && status === "VERSION_STATUS_ACCEPTED" && !inPlay;
      const control = isSpare && button("Put in play", () => this.#choose(number), marks);
      return versionRow(this.id, version, { control });
    });
    const showMore = () => {
      this.#shown *= 3;
      this.changed();
    };
    return [
      h("ul.versions", { "aria-label": "Your versions" }, rows),
      this.#versions.length > this.#shown && button("Show older versions", showMore),
    ];
  }

  /** @param {number} number */
  #choose(number) {
    const request = { tournamentId: this.id, number };
    return attemptCall("Putting it in play", "SubmissionService/ChooseVersion", request, () => {
      notify(`Version ${number} is in play.`);
      this.#refresh().catch(report);
    });
  }
}

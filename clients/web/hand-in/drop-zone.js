// Where an author drops or picks a bot, sees what will be sent, and sends it.

import { TheraError } from "../api/connect.js";
import { load, save } from "../api/storage.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { field } from "../page/forms.js";
import { buttonRow } from "../page/layout.js";
import { notify } from "../page/notices.js";
import { attempt } from "../page/requests.js";
import { counted, tournamentRoute } from "../tournament/words.js";
import { droppedItems, pickedItems, readBot } from "./bot-files.js";
import { upload } from "./upload.js";
import { leftOutWords, sizeWords } from "./words.js";

/** @import {Version} from "../api/protocol.js" */
/** @import {Bot, Item} from "./bot-files.js" */

export class DropZone {
  /** @type {Bot | undefined} */
  #bot;
  /** @type {number | undefined} Only while an upload is under way. */
  #sentBytes;
  #problem = "";
  #isHovered = false;
  /** @type {{run: string, build: string}} They are kept, since the next version needs them too. */
  #commands;
  #showsCommands;

  /** @param {string} id @param {() => void} changed @param {(version: Version) => void} handedIn */
  constructor(id, changed, handedIn) {
    this.id = id;
    this.changed = changed;
    this.handedIn = handedIn;
    this.#commands = load(`commands.${id}`) ?? { run: "", build: "" };
    this.#showsCommands = Boolean(this.#commands.run || this.#commands.build);
  }

  /** Whether it has something of the author's to show, even if handing in has ended meanwhile. */
  get isInUse() {
    return Boolean(this.#bot || this.#problem);
  }

  /** The handlers with which an element takes drops. */
  get dropTarget() {
    /** @param {boolean} isHovered */
    const hover = (isHovered) => {
      if (isHovered === this.#isHovered) return;
      this.#isHovered = isHovered;
      this.changed();
    };
    /** @param {(transfer: DataTransfer) => void} handle */
    const withFiles = (handle) => (/** @type {DragEvent} */ event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      handle(event.dataTransfer);
    };
    return {
      ondragover: withFiles(() => hover(true)),
      ondragleave: () => hover(false),
      ondrop: withFiles((transfer) => {
        hover(false);
        this.#choose(droppedItems(transfer));
      }),
    };
  }

  draw() {
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    const bot = this.#bot;
    return h(
      "form.stack.drop-zone",
      { onsubmit, class: this.#isHovered && "hovered" },
      bot ? this.#chosen(bot) : this.#pickers(),
      this.#problem && h("p.problem", { role: "alert" }, this.#problem),
      bot && this.#sending(bot),
    );
  }

  #pickers() {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => {
      const files = [...(target.files ?? [])];
      target.value = ""; // Choosing the same again is then a change too.
      this.#choose(pickedItems(files));
    };
    /** @param {string} label @param {Record<string, boolean>} kind */
    const picker = (label, kind) =>
      h("label.button", label, h("input.visually-hidden", { type: "file", onchange, ...kind }));
    return [
      h("p.drop-hint", "Drop a file, a folder or a zip here."),
      buttonRow(
        picker("Choose a file or a zip", { multiple: true }),
        picker("Choose a folder", { webkitdirectory: true }),
      ),
      h("p.quiet", "In a terminal: ", h("code", `thera submit ${this.id} my-bot`)),
    ];
  }

  /** @param {Bot} bot */
  #chosen({ name, files, size, leftOut }) {
    /** @param {string} label @param {"run" | "build"} command @param {string} placeholder */
    const commandField = (label, command, placeholder) =>
      field(label, {
        placeholder,
        value: this.#commands[command],
        autocapitalize: "none",
        autocorrect: "off",
        spellcheck: "false",
        oninput: ({ target }) => {
          this.#commands[command] = target.value;
          save(`commands.${this.id}`, this.#commands);
        },
      });
    return [
      h(
        "p",
        { role: "status" },
        h("strong", name),
        ` · ${counted(files.length, "file", "files")} · ${sizeWords(size)}`,
      ),
      leftOut.length > 0 && h("p.quiet", leftOutWords(leftOut)),
      h(
        "details",
        {
          open: this.#showsCommands,
          ontoggle: ({ target }) => (this.#showsCommands = target.open),
        },
        h("summary", "Commands, if it is not bot.py"),
        h(
          "div.stack",
          commandField("Run (--run)", "run", "Such as main.py or stdio:./bot"),
          commandField("Build (--build)", "build", "Such as g++ -O2 -o bot bot.cpp"),
          h("p.quiet", "One that is left empty is taken from the bot's bot.toml, if it has one."),
        ),
      ),
    ];
  }

  /** @param {Bot} bot */
  #sending({ size }) {
    const sent = this.#sentBytes;
    if (sent === undefined) {
      return buttonRow(
        h("button.primary", "Hand it in"),
        button("Choose another", () => this.#show(undefined)),
      );
    }
    return [
      h("progress", { max: size, value: sent, "aria-label": "Sent" }),
      h(
        "p.quiet",
        sent < size
          ? `Sent ${sizeWords(sent)} of ${sizeWords(size)}. Keep this tab open.`
          : "The server is checking the files.",
      ),
    ];
  }

  /** @param {Bot | undefined} bot */
  #show(bot, problem = "") {
    [this.#bot, this.#problem] = [bot, problem];
    this.changed();
  }

  /** @param {Item[]} items */
  #choose(items) {
    if (this.#sentBytes !== undefined) return;
    attempt("Looking through the files", async () => {
      try {
        this.#show(await readBot(items));
      } catch (error) {
        if (!(error instanceof TheraError)) throw error;
        this.#show(undefined, error.message);
      }
    });
  }

  async #send() {
    const bot = this.#bot;
    if (!bot || !(await ensureNamed())) return;
    const href = tournamentRoute(this.id);
    await attempt(
      { doing: "Handing in", key: this },
      (signal) => this.#upload(bot, signal),
      (version) => version && this.handedIn(version),
      (version) =>
        notify(version ? `Version ${version.number} is handed in.` : this.#problem, { href }),
    );
  }

  /** @param {Bot} bot @param {AbortSignal} signal A refusal stays on show, and gives no version. */
  async #upload(bot, signal) {
    const ended = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
    const progressed = (/** @type {number} */ sentBytes) => {
      if (ended.signal.aborted) return;
      this.#sentBytes = sentBytes;
      this.#show(bot);
    };
    progressed(0);
    try {
      const version = await upload(this.id, bot, this.#commands, progressed, signal);
      this.#bot = undefined;
      return version;
    } catch (error) {
      if (!(error instanceof TheraError)) throw error;
      this.#problem = error.message;
      this.#showsCommands ||= /\brun\b/.test(error.message);
      return undefined;
    } finally {
      ended.abort();
      this.#sentBytes = undefined;
      this.changed();
    }
  }
}

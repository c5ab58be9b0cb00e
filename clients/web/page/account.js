// The dialogs in which people choose a name, or carry theirs to another device.

import { call, TheraError } from "../api/connect.js";
import { identity, identityEvents, randomText, setIdentity } from "../api/identity.js";
import { load, save } from "../api/storage.js";
import { showApps } from "./apps.js";
import { button, h } from "./dom.js";
import { field } from "./forms.js";
import { buttonRow } from "./layout.js";
import { confirmed, copyField, notify, openDialog } from "./notices.js";
import { playerRoute, rebuildScreen } from "./routes.js";

/** @import {Attributes} from "./dom.js" */

/** Say when the server rejects the token, and finish a registration whose answer never came. */
export function watchAccount() {
  identityEvents.addEventListener("rejected", (event) => {
    const name = /** @type {CustomEvent<string>} */ (event).detail;
    const dismiss = notify(
      `You are signed out, because the server no longer accepts the token of ${name}. If it was replaced, click "Choose a name", then "I have a token".`,
      { lasting: true },
    );
    identityEvents.addEventListener("chosen", dismiss, { once: true });
  });
  if (identity() || !load("unanswered")) return;
  signIn(load("unconfirmed") ?? "").then(
    () => {
      save("unconfirmed", null);
      save("unanswered", null);
      rebuildScreen();
    },
    (error) => error.reason === "BAD_TOKEN" && save("unanswered", null),
  );
}

/** Ask for a name if this browser has none. Resolves to whether it has one now. */
export async function ensureNamed() {
  if (!identity()) await askWho(false);
  return identity() !== undefined;
}

/** @param {boolean} withToken Whether it begins by asking for a token, or for a new name. */
async function askWho(withToken) {
  let needsCode = false;
  let busy = false;
  let problem = "";
  const closed = new AbortController();
  await openDialog("What is your name?", (close, redraw) => {
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    async function submit(event) {
      event.preventDefault();
      if (busy) return;
      const form = new FormData(event.target);
      const typed = (/** @type {string} */ name) => String(form.get(name) ?? "").trim();
      busy = true;
      redraw();
      try {
        const { signal } = closed;
        await (withToken
          ? signIn(typed("token"), signal)
          : register(typed("name"), typed("code"), signal));
        close();
      } catch (error) {
        if (closed.signal.aborted) return;
        if (!(error instanceof TheraError)) throw error;
        needsCode ||= error.reason === "INVITATION_NEEDED";
        problem = error.message;
      }
      busy = false;
      redraw();
      if (needsCode && !typed("code")) event.target.code?.focus();
    }
    function switchForm() {
      withToken = !withToken;
      problem = "";
      redraw();
    }
    return h(
      "form.stack",
      { onsubmit: submit },
      withToken
        ? plainField("Token", { name: "token", type: "password" })
        : [
            plainField("Name", { name: "name", autofocus: true, autocomplete: "nickname" }),
            h("p.quiet", "Letters, digits, dots and dashes. No password: this browser remembers."),
            needsCode && plainField("Invitation code", { name: "code" }),
          ],
      h("p.problem", { role: "alert" }, problem),
      buttonRow(
        h("button.primary", { "aria-disabled": busy, class: busy && "waiting" }, "Continue"),
        h(
          "button.link",
          { type: "button", onclick: switchForm },
          withToken ? "Choose a new name" : "I have a token",
        ),
      ),
    );
  });
  closed.abort();
}

/** @param {string} label @param {Attributes} attributes The browser corrects nothing in it. */
function plainField(label, attributes) {
  const plain = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  return field(label, { required: true, ...plain, ...attributes });
}

/** @param {string} name @param {string} invitationCode @param {AbortSignal} signal */
async function register(name, invitationCode, signal) {
  // The token is kept before it is sent, so a lost answer never loses the name.
  const token = load("unconfirmed") ?? randomText();
  save("unconfirmed", token);
  save("unanswered", true);
  try {
    const request = { name, token, invitationCode };
    const { player } = await call("PlayerService/Register", request, { signal });
    setIdentity({ name: player.name, token });
  } catch (error) {
    if (!(error instanceof TheraError && error.reason)) throw error;
    save("unanswered", null);
    if (error.reason !== "TOKEN_TAKEN") throw error;
    await signIn(token, signal);
  }
  save("unconfirmed", null);
  save("unanswered", null);
}

/** @param {string} token @param {AbortSignal} [signal] */
async function signIn(token, signal) {
  if (!/^[!-~]+$/.test(token)) {
    throw new TheraError({
      message:
        "That is not a token: a token has no spaces or accented letters. Copy it again and paste it here.",
    });
  }
  const { player } = await call("PlayerService/GetPlayer", {}, { token, signal });
  setIdentity({ name: player.name, token });
}

export async function showAccount() {
  const me = identity();
  if (!me) {
    if (await ensureNamed()) rebuildScreen();
    return;
  }
  let revealed = false;
  const answer = await openDialog(`You are ${me.name}`, (close, redraw) => [
    h(
      "p",
      "Your token is your key. Enter it on another device, or set THERA_TOKEN to it in a " +
        "terminal, to play under this name there. Anyone who has it can play as you.",
    ),
    revealed && copyField("Your token", me.token),
    buttonRow(
      h("a.button.primary", { href: playerRoute(me.name), onclick: () => close() }, "Your page"),
      button(revealed ? "Hide token" : "Show token", () => {
        revealed = !revealed;
        redraw();
      }),
      button("Apps", () => close("apps")),
      button("I have a token", () => close("token")),
      button("Sign out", () => close("out")),
    ),
  ]);
  if (answer === "apps") await showApps();
  const warning = `Without a copy of your token, you cannot be ${me.name} again.`;
  if (answer === "token" && (await confirmed("Use another token?", warning, "Use another"))) {
    await askWho(true);
    rebuildScreen();
  }
  if (answer === "out" && (await confirmed("Sign out?", warning, "Sign out"))) {
    setIdentity(null);
    rebuildScreen();
  }
}

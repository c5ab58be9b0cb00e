// The sound and the system's notification that a player can ask for.

import { load, save } from "../api/storage.js";
import { h } from "../page/dom.js";
import { checkbox } from "../page/forms.js";
import { notify } from "../page/notices.js";

const CHIME_HZ = [660, 880];
const NOTE_SECONDS = 0.14;

/** @type {AudioContext | undefined} */
let audio;

// A browser lets a page make sounds only once a click or a key has started its audio.
function startAudio() {
  if (load("sound")) (audio ??= new AudioContext()).resume();
}
addEventListener("click", startAudio);
addEventListener("keydown", startAudio);

function chime() {
  const context = audio;
  if (!context) return;
  CHIME_HZ.forEach((frequency, index) => {
    const start = context.currentTime + index * NOTE_SECONDS;
    const [tone, volume] = [new OscillatorNode(context, { frequency }), new GainNode(context)];
    volume.gain.setValueAtTime(0.2, start);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 2 * NOTE_SECONDS);
    tone.connect(volume).connect(context.destination);
    tone.start(start);
    tone.stop(start + 2 * NOTE_SECONDS);
  });
}

/** Browsers have notifications only on https and localhost, and phones only for installed apps. */
function canNotify() {
  return isSecureContext && "Notification" in window && !/Android/.test(navigator.userAgent);
}

/**
 * Get the attention of a player who has asked for that.
 * @param {string} text
 * @param {string} href Where a click on the notification leads.
 */
export function signal(text, href) {
  if (load("sound")) chime();
  if (!load("notifications") || !canNotify() || document.hasFocus()) return;
  const notification = new Notification("Thera", { body: text, tag: href, icon: "icon.svg" });
  notification.addEventListener("click", () => {
    focus();
    location.assign(href);
    notification.close();
  });
}

/** @param {() => void} redraw */
export function signalChoices(redraw) {
  /** @param {{target: HTMLInputElement}} event */
  function chooseSound({ target }) {
    save("sound", target.checked);
    startAudio();
    if (target.checked) chime();
  }
  /** @param {{target: HTMLInputElement}} event */
  async function chooseNotifications({ target: { checked } }) {
    const allowed = checked && (await Notification.requestPermission()) === "granted";
    if (checked && !allowed) notify("Your browser blocks notifications: allow them for this site.");
    save("notifications", allowed);
    redraw();
  }
  return [
    h("p", "When you are challenged, a match starts or it is your turn:"),
    checkbox("Play a sound", { checked: !!load("sound"), onchange: chooseSound }),
    canNotify()
      ? checkbox("Show a notification if I am elsewhere", {
          checked: !!load("notifications"),
          onchange: chooseNotifications,
        })
      : h("p.quiet", "Notifications need a desktop browser, and a page on https."),
    h("p.quiet", "The tab's title always says so. Keep one tab of this page open."),
  ];
}

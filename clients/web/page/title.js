// The tab's title: the screen's own, unless something elsewhere needs the player.

let own = "";
let urgent = "";

function show() {
  document.title = [urgent, own, "Thera"].filter(Boolean).join(" · ");
}

/** @param {string} text What this screen shows. */
export function setTitle(text) {
  own = text;
  show();
}

/** @param {string} text Goes first, while it is not empty. */
export function setUrgentTitle(text) {
  urgent = text;
  show();
}

// The dialog in which people make and revoke the tokens with which other apps play as them.

import { randomText } from "../api/identity.js";
import { button, h } from "./dom.js";
import { field } from "./forms.js";
import { buttonRow, table } from "./layout.js";
import { copyField, openDialog } from "./notices.js";
import { attemptCall } from "./requests.js";

export function showApps() {
  return attemptCall("Listing your apps", "PlayerService/ListAppTokens", {}, ({ appTokens = [] }) =>
    appsDialog(appTokens.map(({ app = "" }) => app)),
  );
}

/** @param {string[]} apps */
function appsDialog(apps) {
  /** @type {{app: string, token: string} | undefined} */
  let made;
  return openDialog("Your apps", (_close, redraw) => {
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    function create(event) {
      event.preventDefault();
      const form = event.target;
      const request = { app: String(new FormData(form).get("app")).trim(), token: randomText() };
      attemptCall("Making a token", "PlayerService/CreateAppToken", request, () => {
        apps = [...apps, request.app];
        made = request;
        form.reset();
        redraw();
      });
    }
    /** @param {string} app */
    function revoke(app) {
      attemptCall(`Revoking the token of ${app}`, "PlayerService/RevokeAppToken", { app }, () => {
        apps = apps.filter((each) => each !== app);
        if (made?.app === app) made = undefined;
        redraw();
      });
    }
    /** @param {string} app */
    function row(app) {
      const revoker = button("Revoke", () => revoke(app), { "aria-label": `Revoke ${app}` });
      return h("tr", { key: app }, h("th", { scope: "row" }, app), h("td", revoker));
    }
    return [
      h("p", "An app with a token can play as you, but cannot manage your account or organise."),
      apps.length > 0 && table("table.apps", undefined, apps.map(row)),
      made && h("p", `Give ${made.app} this token. It cannot be shown again.`),
      made && copyField("The app's token", made.token),
      h(
        "form.stack",
        { key: "new", onsubmit: create },
        field("Name of a new app", { name: "app", required: true, autocomplete: "off" }),
        buttonRow(h("button.primary", "Make a token")),
      ),
    ];
  });
}

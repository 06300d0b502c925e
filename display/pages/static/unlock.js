// What a page shows in place of itself while it lacks the token.

import { make, reveal } from "./dom.js";
import { AT_BEDSIDE, keepToken } from "./live.js";

const field = Object.assign(make("input"), { type: "password", required: true, autocomplete: "current-password" });
const [whose, file] = AT_BEDSIDE ? ["bedside", "bedside-token"] : ["operator", "token"];
const code = (text) => make("code", "", text);
const hints = [
  make("p", "", `Open the ${whose} link that the display printed as it started, or paste that link or its token.`),
  make("p", "", "For the system’s service, the token is in ", code(`/var/lib/optaxon-display/${file}`), "."),
];
if (AT_BEDSIDE) hints.push(make("p", "", "This browser will remember it. No result is shown until then."));
const refusal = make("p", "refusal", `That is not this display’s ${whose} token.`);
const form = make(
  "form",
  "card",
  make("h1", "", "This page needs its token"),
  ...hints,
  make("label", "", "Token", field),
  make("button", "primary", "Unlock"),
  refusal,
);
const cover = make("div", "cover", form);
let tries = 0; // refusals since a token was entered; the first may be of a question already under way

form.addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(field.value);
  form.reset();
  tries = 1;
});

export function askForToken(needed) {
  tries = needed && tries ? tries + 1 : 0;
  reveal(refusal, tries > 2);
  if (needed && !cover.isConnected) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    for (const part of document.body.children) part.inert = true; // or Tab would reach what is behind the cover
    document.body.append(cover);
    field.focus();
  } else if (!needed && cover.isConnected) {
    cover.remove();
    for (const part of document.body.children) part.inert = false;
  }
}

// A dialog for a change that goes on record, with who made it and why.

import { perform, tell } from "./commands.js";
import { byId, make, write } from "./dom.js";

const input = (name, more) => Object.assign(make("input"), { name, maxLength: 100, autocapitalize: "off" }, more);
const button = (words, more) => Object.assign(make("button", "", words), more);

/**
 * `fields` are [label, name, input's properties]. Each of `actions` is [words, command], where `command(inputs, signature)`
 * gives what to send, or a sentence that refuses. Enter takes the first. A refusal leaves the dialog open, as it was.
 * Resolves to the command that was carried out, or null.
 */
export function askWithReason({ title, text, fields = [], actions }) {
  const refusal = Object.assign(make("p", "refusal"), { role: "alert" });
  const all = [
    ...fields,
    ["Reason", "reason", { required: true, maxLength: 2000 }],
    ["Your name", "operator", { value: byId("operator").value }],
  ];
  const inputs = make("fieldset", "fields", ...all.map(([label, ...rest]) => make("label", "", label, input(...rest))));
  const buttons = actions.map(([words], index) => button(words, { value: index, className: index ? "" : "primary" }));
  const close = button("Close", { type: "button" });
  const choices = make("fieldset", "actions", ...buttons, close);
  const form = make("form", "card", make("h2", "", title), make("p", "", text), inputs, refusal, choices);
  const dialog = Object.assign(make("dialog", "", form), { ariaLabel: title });
  let carriedOut = null;

  form.autocomplete = "off";
  close.addEventListener("click", () => dialog.close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const signature = { reason: form.reason.value, operator: form.operator.value.trim() || null };
    const command = actions[event.submitter.value][1](form.elements, signature);
    if (typeof command === "string") return write(refusal, command);
    write(refusal, "");
    form.ariaBusy = true;
    const { done, message } = await perform(command);
    form.ariaBusy = null;
    if (!done && dialog.open) return write(refusal, message);
    tell(message, !done);
    carriedOut = done ? { ...command, message } : null;
    dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(carriedOut);
    }),
  );
}

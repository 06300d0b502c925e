// The day's measurements. A visit is one line with its verdict, and its steps follow.

import { change } from "./corrections.js";
import { byId, fillTable, make, write } from "./dom.js";
import { figure } from "./plot.js";

const HEADINGS = ["Time", "Subject", "Result", "Label", "Setting", "Frames", "Signal-to-noise", "Note", ""];
let lastCount = null;
let focusKey = null; // the list is drawn afresh after each change, and the keyboard must keep its place

function changeButton(line) {
  const words = line.restore_ids.length ? "Restore" : "Change";
  const button = Object.assign(make("button", "", words), { ariaLabel: `${words} ${line.title}`, value: line.key });
  button.addEventListener("click", async () => {
    await change(line);
    focusKey = line.key;
    refocus();
  });
  return button;
}

function refocus() {
  if (document.activeElement !== document.body) return;
  const button = [...byId("today").querySelectorAll("button")].find((each) => each.value === focusKey);
  button?.focus({ preventScroll: true });
}

addEventListener("focusin", ({ target }) => (focusKey = target.closest("#today") && target.value));
addEventListener("pointerdown", () => (focusKey = null));

function cellsOf(line) {
  const setting = [line.separation_mm && `${line.separation_mm} mm`, line.fiber_um && `${line.fiber_um} µm`, line.site];
  const who = line.is_step ? [line.part] : [make("b", "", line.subject), line.part && ` ${line.part}`];
  return [
    new Date(line.time).toLocaleTimeString([], { hourCycle: "h23" }),
    make("span", line.is_step ? "who step" : "who", ...who),
    make("span", `result ${line.kind}`, line.result),
    make("span", "label", line.is_step ? "" : line.label),
    setting.filter(Boolean).join(", "),
    line.frames,
    line.snr_median && figure(line.snr_median),
    make("span", "note", line.origin === "simulated" ? make("i", "", "simulated") : "", line.note),
    changeButton(line),
  ];
}

/** With no lines, the station's records are not to be had. */
export function showDay(lines, count) {
  fillTable(byId("today"), HEADINGS, (lines ?? []).map(cellsOf));
  write(byId("day-count"), lines && count);
  if (lines && count !== lastCount) write(byId("day-outcome"), ""); // the last change is old news
  if (lines) lastCount = count;
  refocus();
}

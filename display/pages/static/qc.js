// The live QC figures, each above its trend.

import { byId, make, mark, reveal, write } from "./dom.js";
import { Plot, extent, figure } from "./plot.js";

const SPAN_MS = 60_000;
const SAMPLE_MS = 250;

function duration(seconds) {
  if (seconds == null) return "never";
  return seconds < 120 ? `${figure(seconds, 2)} s` : seconds < 7200 ? `${figure(seconds / 60, 2)} min` : "hours";
}

const over = (qc) =>
  qc.basis === "model" ? "of the score" : qc.range_nm ? `${qc.range_nm.join("–")} nm` : "lit pixels";
const FIGURES = [
  { key: "snr", name: "Signal-to-noise", text: figure, note: over },
  {
    key: "effect_kept",
    name: "Effect kept",
    text: (share) => `${Math.floor(100 * share)}%`,
    note: () => "despite noise",
  },
  {
    key: "expected_signal",
    name: "Signal to expect",
    text: figure,
    note: (qc) => `${qc.group_size} + ${qc.group_size} subjects`,
  },
  { key: "time_needed_s", name: "Time needed", text: duration, note: () => "of good frames", always: true },
  {
    key: "pulse_strength_percent",
    name: "Pulse strength",
    text: (percent) => (percent == null ? "–" : `${figure(percent, 2)}%`),
    note: (qc) => (qc.pulse_strength_percent == null ? "no pulse shown" : "a sign of contact"),
    always: true,
  },
].map((each) => ({ ...each, value: make("b", "", "–"), small: make("small"), canvas: make("canvas") }));

for (const each of FIGURES) {
  each.element = make("div", "figure", make("span", "", each.name), each.value, each.small, each.canvas);
  byId("figures").append(each.element);
}

let samples = [];

function drawTrends(now) {
  const times = samples.map((sample) => sample.at);
  const span = [Math.min(times[0], now - SPAN_MS / 6), now];
  for (const { key, canvas } of FIGURES) {
    const values = samples.map((sample) => sample.qc?.[key]);
    const plot = new Plot(canvas, { top: 3, bottom: 2 }).scale(span, extent([0, ...values], 0.35));
    plot.box(0, plot.bottom, plot.right, 1, "line");
    plot.line(times, values, "blue");
    canvas.ariaLabel = `Trend of ${values.filter((value) => value != null).length} readings`;
  }
}

export function clearQc() {
  samples = [];
}

/** With no `qc`, the figures are blanked. Those of a poor signal are dimmed, and leave a gap in the trend. */
export function showQc(qc, trusted) {
  for (const each of FIGURES) {
    const known = qc && (qc[each.key] != null || each.always);
    if (qc) reveal(each.element, known);
    write(each.value, known ? each.text(qc[each.key]) : "–");
    if (known) write(each.small, trusted ? each.note(qc) : "not reliable now");
  }
  mark(byId("qc"), "trusted", Boolean(qc && trusted));
  write(byId("qc-advice"), qc?.advice ?? "These figures need live, calibrated frames.");
  if (qc) write(byId("qc-limit"), qc.limit);
  const [now, last] = [performance.now(), samples.at(-1)];
  if (now - last?.at < SAMPLE_MS) return;
  if (qc && last?.qc && last.qc.basis !== qc.basis) samples = []; // the figures have changed their meaning
  if (now - last?.at > 8 * SAMPLE_MS) samples.push({ at: now, qc: null });
  samples = [...samples.filter((sample) => now - sample.at < SPAN_MS), { at: now, qc: trusted ? qc : null }];
  drawTrends(now);
}

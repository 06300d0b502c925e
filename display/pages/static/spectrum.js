// The live spectrum, over the model's regions and above a strip of each pixel's quality.

import { byId, reveal, write } from "./dom.js";
import { Lease } from "./live.js";
import { Plot, extent, ticks } from "./plot.js";

const [SATURATED, LOW_SIGNAL, DEAD, HOT] = [1, 2, 4, 8];
const TITLES = { counts: "raw counts, latest frame", snr: "signal-to-noise of one frame" };
const MARGINS = { top: 18, right: 8, bottom: 50, left: 52 };
const canvas = byId("spectrum");
const buttons = [...byId("traces").children];
let [range, rangeOf] = [[0, 1], null];

export let trace = "counts";
export const spectrumLease = new Lease([canvas], blank);

for (const button of buttons) button.addEventListener("click", () => (trace = button.value));

function blank() {
  const plot = new Plot(canvas);
  plot.text("No live spectrum", plot.right / 2, plot.bottom / 2);
  canvas.ariaLabel = "No live spectrum";
  write(byId("spectrum-facts"), "");
}

/** The scale holds still until the spectrum leaves it or shrinks well inside it, so that a change can be seen. */
function steadyRange(picture) {
  if (picture.trace === "counts") return [0, picture.full_scale];
  const values = picture.full_scale ? [0, ...picture.values] : picture.values;
  const [low, high] = extent(values, 0);
  if (rangeOf !== picture.trace || low < range[0] || high > range[1] || high - low < 0.4 * (range[1] - range[0])) {
    [range, rangeOf] = [extent(values, 0.2), picture.trace];
  }
  return range;
}

/** Each flag has its own height or mark as well as its colour. */
function drawStrip(plot, { axis, flags }) {
  const middle = plot.bottom + 18;
  const edge = (index) =>
    Math.round(plot.x((axis[Math.max(index - 1, 0)] + axis[Math.min(index, axis.length - 1)]) / 2));
  const looks = flags.map((flag) => (flag & SATURATED ? SATURATED : flag & LOW_SIGNAL));
  const styles = { 0: [8, "teal", 0.55], [LOW_SIGNAL]: [2, "faint", 0.7], [SATURATED]: [16, "red", 1] };
  for (let [start, end] = [0, 1]; end <= looks.length; end++) {
    if (looks[end] === looks[start]) continue;
    const [height, name, opacity] = styles[looks[start]];
    plot.box(edge(start), middle - height / 2, Math.max(edge(end) - edge(start), 1), height, name, opacity);
    start = end;
  }
  flags.forEach((flag, index) => {
    if (flag & HOT) plot.text("▲", plot.x(axis[index]), middle, "center", "amber");
    if (flag & DEAD) plot.text("✕", plot.x(axis[index]), middle, "center", "ink");
  });
  plot.text("pixels", plot.left - 8, middle, "right");
}

/** Regions too close for a label each share one. */
function drawRegions(plot, regions) {
  const labels = [];
  const half = (label) => plot.pen.measureText(label.text).width / 2 + 4;
  for (const [start, end] of regions.toSorted((a, b) => a[0] - b[0])) {
    const [left, right] = [Math.max(plot.x(start), plot.left), Math.min(plot.x(end), plot.right)];
    if (right < left) continue;
    plot.box(left, plot.top, Math.max(right - left, 1), plot.bottom - plot.top, "violet", 0.12);
    const label = {
      x: (left + right) / 2,
      text: [start, end].map((at) => Number(at.toPrecision(at < 1000 ? 3 : 4))).join("–"),
    };
    while (labels.length && labels.at(-1).x + half(labels.at(-1)) > label.x - half(label)) {
      const before = labels.pop();
      Object.assign(label, { x: (before.x + label.x) / 2, text: `${before.text}, ${label.text}` });
    }
    labels.push(label);
  }
  for (const label of labels) plot.text(label.text, label.x, plot.top - 9, "center", "violet");
}

function draw(picture, regions, knowsFullScale) {
  const { axis, values, full_scale: fullScale } = picture;
  const [across, up] = [extent(axis, 0), steadyRange(picture)];
  const plot = new Plot(canvas, MARGINS).scale(across, up);
  plot.grid(up);
  drawRegions(plot, regions);
  if (picture.trace === "counts" && knowsFullScale) {
    plot.line(across, [fullScale, fullScale], "faint", { width: 1, dash: [3, 5] });
    plot.text("full scale", plot.left, plot.top - 9, "left");
  }
  plot.line(axis, values, "teal", { shaded: true });
  drawStrip(plot, picture);
  for (const value of ticks(across, (plot.right - plot.left) / 70)) {
    if (plot.x(value) < plot.right - 14) plot.text(Number(value.toPrecision(6)), plot.x(value), plot.bottom + 41);
  }
  if (fullScale) plot.text("nm", plot.left - 22, plot.bottom + 41, "right");
}

export function showSpectrum({ picture, status }, elapsedMs) {
  reveal(byId("traces"), !status.instrument?.finished);
  for (const button of buttons) button.ariaPressed = button.value === trace;
  if (!spectrumLease.renew(picture?.valid_for_s, elapsedMs)) return;
  const [regions, quality] = [status.model?.regions ?? [], status.quality];
  const knowsFullScale = !quality?.not_assessed.includes("saturation"); // otherwise it is only a scale to draw by
  draw(picture, regions, knowsFullScale);
  const title =
    TITLES[picture.trace] ?? `${picture.quantity ?? "values"}${picture.full_scale ? ", running average" : ""}`;
  const peak =
    knowsFullScale && quality?.peak_fraction != null
      ? ` · peak ${Math.round(100 * quality.peak_fraction)}% of full scale`
      : "";
  write(byId("spectrum-facts"), title + peak);
  canvas.ariaLabel = `Live spectrum: ${title}, with ${regions.length} of the model’s regions`;
}

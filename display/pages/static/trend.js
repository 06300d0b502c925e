// The tissue's trends: panels above one another on one time axis, crossed by the marks and each new baseline.

import { Plot, figure, ticks } from "./plot.js";

export const COLOURS = {
  hbo2_um: "red",
  hhb_um: "blue",
  oxcco_um: "teal",
  sto2_percent: "violet",
  rate_per_min: "amber",
};
const TIME_STEPS_S = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400];

export function clock(seconds) {
  const whole = Math.floor(Math.abs(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${seconds < 0 ? "−" : ""}${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

function scaleOf(chart, figures) {
  const values = figures.flatMap(({ key }) => chart.series[key]).filter((value) => value != null);
  if (!values.length) return null;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const half = 0.58 * Math.max(high - low, figures[0].least_range);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

function drawPanel(plot, chart, figures, em) {
  const range = scaleOf(chart, figures);
  plot.box(plot.left, plot.top, plot.right - plot.left, plot.bottom - plot.top, "raised", 0.45);
  plot.scale(chart.range_s, range ?? [0, 1]);
  for (const value of range ? ticks(range, (plot.bottom - plot.top) / (1.7 * em)) : []) {
    plot.box(plot.left, Math.round(plot.y(value)), plot.right - plot.left, 1, value ? "line" : "faint", 0.6);
    plot.text(figure(value, 5), plot.left - em / 2, plot.y(value), "right");
  }
  for (const { key } of figures) plot.line(chart.times_s, chart.series[key], COLOURS[key], { width: em / 7 });
}

function drawLegend(plot, figures, em) {
  let x = plot.left + em / 2;
  for (const { key, name, unit } of figures) {
    plot.text(`${name}, ${unit}`, x, plot.top + 0.8 * em, "left", COLOURS[key]);
    x += plot.pen.measureText(`${name}, ${unit}`).width + em;
  }
}

function drawTimes(plot, [from, to], em) {
  const step = TIME_STEPS_S.find((each) => ((plot.right - plot.left) * each) / (to - from) > 5 * em) ?? to - from;
  for (let count = Math.ceil(from / step); count * step <= to; count++) {
    plot.text(from < 0 && !count ? "now" : clock(count * step), plot.x(count * step), plot.bottom + em);
  }
}

/** Cut short to fit, or left out if `room` holds only a few letters. */
function fitted(pen, words, room) {
  let kept = [...words];
  while (kept.length && pen.measureText(kept.join("")).width > room) kept = kept.slice(0, -1);
  if (kept.join("") === words) return words;
  return kept.length > 3 ? `${kept.slice(0, -1).join("")}…` : "";
}

/** Words are cut to the room before the next mark. The last mark's may stand to its left. */
function drawMarks(plot, marks, top, em) {
  let freeFrom = plot.left;
  marks.forEach(([, time, name], index) => {
    const x = Math.round(plot.x(time));
    const next = marks[index + 1];
    const [before, after] = [x - freeFrom - em, (next ? plot.x(next[1]) : plot.right) - x - em / 2];
    const leftward = !next && before > after && plot.pen.measureText(name).width > after;
    const room = leftward ? before : after;
    const words = room > em ? fitted(plot.pen, name, room) : "";
    plot.box(x, top - 1.3 * em, 1, plot.bottom - top + 1.3 * em, "soft", 0.8);
    plot.text(words, x + (leftward ? -em : em) / 3, top - 0.7 * em, leftward ? "right" : "left", "ink");
    freeFrom = x + plot.pen.measureText(words).width;
  });
}

function drawBaselines(plot, times, top, em) {
  times.forEach((time, index) => {
    const x = Math.round(plot.x(time));
    for (let y = top; y < plot.bottom - 5; y += 9) plot.box(x - 2, y, 2, 5, "ink");
    const room = x - (index ? plot.x(times[index - 1]) : plot.left);
    if (room > 7 * em) plot.text("new baseline", x - em / 2, plot.bottom - 0.8 * em, "right", "ink");
  });
}

/** `panels` lists the figures of each panel, from the top. With no chart, the canvas is cleared. */
export function drawTrend(canvas, chart, panels, { legend = true } = {}) {
  const { fontSize, fontFamily } = getComputedStyle(canvas);
  const em = parseFloat(fontSize);
  const plot = new Plot(canvas, { top: 1.5 * em, right: 1.6 * em, bottom: 1.8 * em, left: 3 * em });
  canvas.ariaLabel = "No trend";
  if (!chart || !panels.length) return;
  plot.pen.font = `${fontSize} ${fontFamily}`;
  const { top, bottom } = plot;
  const shares = panels.map((figures) => (figures.length > 1 ? 2.6 : 1));
  const unit = (bottom - top - (panels.length - 1) * em) / shares.reduce((sum, share) => sum + share);
  panels.forEach((figures, index) => {
    plot.top = index ? plot.bottom + em : top;
    plot.bottom = plot.top + unit * shares[index];
    drawPanel(plot, chart, figures, em);
    if (legend) drawLegend(plot, figures, em);
  });
  drawTimes(plot, chart.range_s, em);
  drawBaselines(plot, chart.new_baselines_s, top, em);
  drawMarks(plot, chart.marks, top, em);
  const points = chart.series.hbo2_um.filter((value) => value != null).length;
  canvas.ariaLabel =
    `Trend of ${points} points from ${clock(chart.range_s[0])}, ` +
    `${chart.marks.length} marks, ${chart.new_baselines_s.length} new baselines`;
}

// One station's tile. What it says is decided by the display process; how long it stays is decided here.

import { make, makeSvg, mark, reveal, write } from "./dom.js";
import { keepWordsWhole, shrinkUntil } from "./fit.js";
import { Lease } from "./live.js";
import { showReadings } from "./readings.js";
import { drawTrend } from "./trend.js";

// Each kind has a shape of its own, so that colour is never the only cue.
const GLYPHS = {
  offline: "M29 50h11M60 50h11M56 36 44 64",
  fault: "M38 38l24 24M62 38 38 62",
  ready: "M50 49.9v.2M50 35a15 15 0 1 0 .01 0",
  attention: "M50 32v22M50 66.9v.2",
  busy: "M35 49.9v.2M50 49.9v.2M65 49.9v.2",
  measuring: "M26 60c9 0 9-24 16-24s6 19 11 19 4-8 8-8 4 13 13 13",
  undecided: "M33 44c6-8 11-3 17 0s11 8 17 0M33 58c6-8 11-3 17 0s11 8 17 0",
  withheld: "M34 50h32",
  recorded: "M39 30h22a4 4 0 0 1 4 4v32a4 4 0 0 1-4 4H39a4 4 0 0 1-4-4V34a4 4 0 0 1 4-4M44 44h12M44 56h12",
  run: "M26 56h10l6-18 10 28 7-16h15",
  verdict: "",
};
const CONNECTING = { kind: "busy", headline: "Connecting" };
const OUT_OF_DATE = {
  kind: "offline",
  headline: "No connection",
  detail: "This screen is getting no updates.",
  advice: "Trying again.",
};

export function sourceText({ simulated, replayed }) {
  if (simulated) return `Simulated data${replayed ? ", replayed" : ""} · not from a person`;
  return replayed ? "Replayed from a file · not live" : "";
}

export class Tile {
  #parts = {};
  #last = { station: "optaxon" };
  #fitted = "";

  constructor() {
    const part = (tag, name, ...children) => (this.#parts[name] = make(tag, name, ...children));
    const circle = (name) => makeSvg("circle", { class: name, cx: 50, cy: 50, r: 46, pathLength: 1 });
    this.arc = circle("arc");
    this.glyph = makeSvg("path", { class: "glyph" });
    const dial = makeSvg("svg", { viewBox: "0 0 100 100", "aria-hidden": true }, circle("track"), this.arc, this.glyph);
    const notice = part(
      "div",
      "notice",
      part("div", "dial", dial, part("p", "chance", part("b", "probability"), make("span", "", "probability"))),
      part(
        "div",
        "words",
        part("p", "eyebrow"),
        part("h2", "headline"),
        part("p", "detail"),
        part("progress", "progress"),
        part("p", "advice"),
        part("p", "validation"),
      ),
    );
    const signal = part(
      "p",
      "signal",
      make("span", "bars", ...[1, 2, 3, 4].map(() => make("i"))),
      part("span", "level"),
    );
    const running = part("p", "running", make("span", "", "Provisional"), part("b", "provisional"));
    const tissue = part("div", "tissue", part("div", "readings"), part("canvas", "outline"), part("p", "factor"));
    const identity = part("p", "identity", make("span", "", "Subject"), part("b", "subject"));
    this.element = make(
      "section",
      "tile",
      make(
        "div",
        "face",
        part("p", "source"),
        part("header", "heading", part("h1", "station"), part("p", "blind", "Blind"), identity),
        notice,
        tissue,
        make("footer", "", signal, running, make("p", "caution", "Research use only")),
      ),
    );
    this.#parts.headline.setAttribute("aria-live", "polite");
    this.#parts.outline.role = "img";
    const blank = () => this.#blank(document.hidden ? CONNECTING : OUT_OF_DATE);
    this.lease = new Lease([notice, tissue, signal, running], blank);
    this.#blank(CONNECTING);
    new ResizeObserver(() => this.#fit()).observe(this.element);
  }

  show(view, elapsedMs) {
    if (view.notice.kind === "offline") {
      this.#last.station = view.station;
      this.lease.end();
      this.#blank(view.notice);
    } else if (this.lease.renew(view.valid_for_s, elapsedMs)) {
      this.#draw((this.#last = view));
    }
  }

  #blank(notice) {
    this.#draw({ station: this.#last.station, notice, signal: { level: "none", text: "No signal" } });
  }

  #draw(view) {
    const [parts, { notice }] = [this.#parts, view];
    mark(this.element, "kind", notice.kind);
    mark(this.element, "positive", notice.positive ?? "unknown");
    mark(parts.signal, "level", view.signal.level);
    mark(parts.headline, "length", lengthClass(notice.headline));
    mark(parts.subject, "length", lengthClass(view.subject ?? ""));
    const texts = {
      source: sourceText(view),
      station: view.station,
      subject: view.subject,
      eyebrow: notice.eyebrow,
      headline: notice.headline,
      detail: notice.detail,
      advice: notice.advice,
      validation: notice.validation,
      probability: notice.probability_text,
      level: view.signal.text,
      provisional: view.provisional,
    };
    for (const [name, text] of Object.entries(texts)) write(parts[name], text);
    reveal(parts.identity, view.subject);
    reveal(parts.blind, view.blind);
    reveal(parts.running, view.provisional);
    reveal(parts.chance, notice.kind === "verdict");
    reveal(parts.progress, notice.progress != null);
    parts.progress.value = notice.progress ?? 0;
    if (this.glyph.getAttribute("d") !== GLYPHS[notice.kind]) this.glyph.setAttribute("d", GLYPHS[notice.kind]);
    this.arc.style.strokeDasharray = `${notice.probability ?? 0} 1`;
    this.#drawTissue(view.tissue);
    const layout = JSON.stringify([texts, notice.kind, view.blind]);
    if (layout !== this.#fitted) this.#fit();
    this.#fitted = layout;
  }

  #fit() {
    const { heading, headline, notice, words } = this.#parts;
    if (!this.element.isConnected) return;
    shrinkUntil(heading, () => heading.offsetHeight <= this.element.offsetHeight / 4);
    shrinkUntil(words, () => {
      keepWordsWhole(headline);
      return notice.scrollHeight <= notice.clientHeight && words.offsetTop >= notice.offsetTop;
    });
  }

  #drawTissue(tissue) {
    const [parts, figures] = [this.#parts, tissue?.figures ?? []];
    if (!tissue && parts.tissue.hidden) return;
    reveal(parts.tissue, tissue);
    showReadings(parts.readings, figures);
    write(parts.factor, tissue && `Changes since the baseline, with path length factor ${tissue.path_length_factor}`);
    drawTrend(parts.outline, tissue?.outline, [figures.slice(0, 2)], { legend: false });
  }
}

function lengthClass(text) {
  return text.length <= 9 ? "short" : text.length <= 22 ? "medium" : "long";
}

// The tissue's values as numbers, for both pages. One that is absent says why.

import { make, mark, write } from "./dom.js";
import { COLOURS } from "./trend.js";

function makeReading({ key, name }) {
  const reading = make("div", "reading", make("span", "", name), make("b"), make("small"));
  reading.style.setProperty("--series", `var(--${COLOURS[key]})`);
  mark(reading, "key", key);
  return reading;
}

export function showReadings(holder, figures) {
  if (holder.childElementCount !== figures.length) holder.replaceChildren(...figures.map(makeReading));
  figures.forEach(({ number, unit, cause }, index) => {
    const reading = holder.children[index];
    mark(reading, "absent", !number);
    write(reading.children[1], number.replace("-", "−") || "–");
    write(reading.children[2], number ? unit : cause);
  });
}

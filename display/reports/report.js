// Fits the tables and charts to the screen or the paper. The page defines `drawings` before this.
const places = [...document.querySelectorAll(".chart")];
const root = document.documentElement;
const SAVED_WIDTH_PX = 900, LINE_PX = 17;

function fitTables() {
  let tooWide = [...document.querySelectorAll("table")];
  for (const layout of ["", "tight", "stacked"]) {
    for (const table of tooWide) table.className = layout;
    tooWide = tooWide.filter((table) => table.offsetWidth > table.previousElementSibling.offsetWidth + 1);
  }
}

async function draw(place, index) {
  const { data, layout } = structuredClone(drawings[index].figure);
  const width = place.clientWidth;
  if (width < 640) layout.font.size = 11;
  // A finger on a chart must scroll the page, so only a mouse zooms.
  const dragmode = matchMedia("(any-pointer: coarse)").matches ? false : "zoom";
  await Plotly.newPlot(place, data, { ...layout, width, dragmode }, { displayModeBar: false });
  // A legend of many lines would take its room from the plot.
  const legendHeight = place.querySelector(".legend")?.getBBox().height ?? 0;
  if (legendHeight > 2 * LINE_PX) await Plotly.relayout(place, { height: layout.height + legendHeight - LINE_PX });
  for (const svg of place.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${width} ${svg.getAttribute("height")}`);
  }
}

let fittedTo;
function fit() {
  const room = `${root.className} ${document.querySelector("main").clientWidth}`;
  if (room === fittedTo) return;  // a phone also resizes as its address bar hides
  fittedTo = room;
  fitTables();
  places.forEach(draw);
}

function save(place, index) {
  const { title, subtitle, filename } = drawings[index];
  const room = LINE_PX * (`${title}<br>${subtitle}`.split("<br>").length + 3);
  const height = place.layout.height + room + LINE_PX;
  const top = room + Math.max(place.querySelector(".legend")?.getBBox().height ?? 0, 3 * LINE_PX);
  const layout = {
    ...place.layout,
    margin: { ...place.layout.margin, t: top },
    title: { text: title, subtitle: { text: subtitle, font: { size: 12 } }, x: 0.02, y: 1 - 24 / height },
  };
  Plotly.downloadImage({ data: place.data, layout }, { format: "svg", filename, width: SAVED_WIDTH_PX, height });
}

function usePaper(printing) {
  root.classList.toggle("paper", printing);
  fit();
}

places.forEach((place, index) => place.parentNode.querySelector("button").onclick = () => save(place, index));
addEventListener("resize", () => root.classList.contains("paper") || fit());
addEventListener("beforeprint", () => usePaper(true));
addEventListener("afterprint", () => usePaper(false));
fit();

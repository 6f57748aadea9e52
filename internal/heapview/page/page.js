"use strict";

const profile = data;
const LISTED = 1000; // More rows than this make typing in the search box lag.
const APART = 12; // in hundredths of Oklab; a band's two colours are twice as far apart
const COLUMNS = { label: "Band", peak: "Peak", mean: "Mean" };
const wholeRun = { min: 0, max: profile.maxTime || 1 };

const bands = profile.bands.map((band, index) => ({ ...band, index, shown: true, colour: band.colours[0] })).reverse();
let plots = [];
let zoom = wholeRun;
let order = { column: "peak", sign: -1 };

const view = {
  range: () => zoom,
  zoom(range) {
    zoom = range;
    for (const plot of plots) plot.setScale("x", zoom);
  },
  reset: () => view.zoom(wholeRun),
  axis: { label: profile.sampleUnit, size: 30, labelSize: 18, values: (_, ticks) => ticks.map(t => Number(t.toPrecision(10))) },
};

const amount = value => profile.valueUnit === "bytes" ? bytes(value) : `${value} ${profile.valueUnit}`;

function matching() {
  const query = byId("search").value.toLowerCase();
  return bands.filter(band => band.label.toLowerCase().includes(query));
}

// Hiding or searching makes new neighbours, and the lower of two alike takes its spare.
function colourApart(stack) {
  for (const band of bands) band.colour = band.colours[0];
  stack.forEach((band, i) => {
    if (i > 0 && Math.hypot(...band.colour.lab.map((v, k) => v - stack[i - 1].colour.lab[k])) < APART) band.colour = band.colours[1];
  });
}

// Returns the layers to draw, from the top down. Hiding a band or searching
// brings smaller ones out of OTHER.
function layersOf(panel) {
  const shown = matching().filter(band => band.shown);
  const named = shown.filter(band => !band.rest).slice(0, profile.top);
  const rest = shown.slice(named.length);
  colourApart(named);
  const layers = named.map(band => ({ label: band.label, colour: band.colour.css, sizes: panel.sizes[band.index] }));
  if (rest.length > 0) {
    const sizes = panel.times.map((_, t) => rest.reduce((sum, band) => sum + panel.sizes[band.index][t], 0));
    layers.push({ label: "OTHER", colour: "#c8c8c8", sizes });
  }
  let totals = panel.times.map(() => 0);
  for (const layer of [...layers].reverse()) {
    totals = totals.map((below, t) => below + layer.sizes[t]);
    layer.heights = byId("stacked").checked ? totals : layer.sizes;
  }
  return layers;
}

function drawMarks(plot, marks, named) {
  if (!byId("markers").checked) return;
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  ctx.fillStyle = "#222";
  let lineFrom = bbox.left, textFrom = bbox.left;
  for (const mark of marks) {
    const x = plot.valToPos(mark.time, "x", true);
    if (x < lineFrom || x > bbox.left + bbox.width) continue;
    drawRule(plot, mark.time, "#444");
    lineFrom = x + 4 * px;
    if (named && x >= textFrom) {
      const label = fit(ctx, mark.text, Math.min(200 * px, ctx.canvas.width - x - 3 * px));
      ctx.fillText(label, x + 3 * px, bbox.top);
      textFrom = x + ctx.measureText(label).width + 6 * px;
    }
  }
}

function describe(plot, panel, layers) {
  const { idx, left, top } = plot.cursor;
  if (idx == null || panel.times.length === 0) return [];
  const y = plot.posToVal(top, "y");
  const distance = layer => Math.abs(layer.heights[idx] - y);
  const layer = byId("stacked").checked
    ? layers.findLast(l => l.heights[idx] >= y)
    : [...layers].sort((a, b) => distance(a) - distance(b))[0];
  const total = layers.reduce((sum, l) => sum + l.sizes[idx], 0);
  const lines = layer ? [`${layer.label}: ${amount(layer.sizes[idx])}`] : [];
  lines.push(`${amount(total)} shown at ${panel.times[idx]} ${profile.sampleUnit}`);
  const mark = byId("markers").checked && panel.marks.find(m => Math.abs(plot.valToPos(m.time, "x") - left) < 4);
  if (mark) lines.push(`Marker at ${mark.time} ${mark.text}`);
  return lines;
}

// Returns the highest point in view in any panel, so that they share a scale.
function ceiling(layers) {
  return 1.05 * largest(profile.panels.flatMap(({ times }, p) => layers[p].map(layer => highestIn(zoom, times, layer.heights))));
}

function draw() {
  for (const plot of plots) plot.destroy();
  byId("panels").replaceChildren();
  const stacked = byId("stacked").checked;
  const layers = profile.panels.map(layersOf);
  const room = (innerHeight - 80) / profile.panels.length - 60;
  plots = profile.panels.flatMap((panel, p) => {
    const section = element("section", {}, element("h2", {}, panel.title), element("p", {}, panel.notes.join("; ")));
    byId("panels").append(section);
    const share = !panel.footprint ? 1 : panel.times.length > 0 ? 0.68 : 0;
    const made = [];
    if (share > 0) {
      made.push(timePlot(section, view, {
        height: Math.max(220, room * share),
        top: () => ceiling(layers),
        yAxis: { values: (_, ticks) => ticks.map(amount) },
        // Each layer is filled down to zero, and the next is painted over it.
        series: layers[p].map(({ colour }) => ({
          stroke: stacked ? "#0006" : colour, fill: stacked ? colour : undefined, width: stacked ? 0.5 : 2, points: { show: panel.times.length === 1 },
        })),
        values: [panel.times, ...layers[p].map(layer => layer.heights)],
        draw: plot => drawMarks(plot, panel.marks, true),
        describe: plot => describe(plot, panel, layers[p]),
      }));
    }
    if (panel.footprint) {
      made.push(footprintPlot(section, view, panel.footprint, largest([panel.times, ...panel.footprint.map(([times]) => times)].flat()), {
        height: Math.max(150, room * (1 - share) - 24),
        top: () => largest(profile.panels.map(other => footprintTop(zoom, other.footprint))),
        draw: plot => drawMarks(plot, panel.marks, share === 0),
      }));
    }
    return made;
  });
  for (const band of bands) if (band.swatch) band.swatch.style.background = band.colour.css;
}

function list() {
  const { column, sign } = order;
  for (const [name, head] of Object.entries(COLUMNS)) byId(`by-${name}`).textContent = head + (name !== column ? "" : sign > 0 ? " ▲" : " ▼");
  const found = matching().sort((a, b) => sign * (column === "label" ? a.label.localeCompare(b.label) : a[column] - b[column]));
  byId("count").textContent = `${found.length} of ${bands.length} bands` + (found.length > LISTED ? `, ${LISTED} listed` : "");
  byId("rows").replaceChildren(...found.slice(0, LISTED).map(band => {
    const box = element("input", { type: "checkbox", checked: band.shown, onchange() { band.shown = box.checked; draw(); } });
    band.swatch = swatch(band.colour.css);
    return element("label", {}, box, band.swatch, element("span", {}, band.label), element("small", {}, amount(band.peak)), element("small", {}, amount(band.mean)));
  }));
}

function sortBy(column) {
  order = { column, sign: column === order.column ? -order.sign : column === "label" ? 1 : -1 };
  list();
}

function refresh() {
  list();
  draw();
}

function showAll(shown) {
  for (const band of matching()) band.shown = shown;
  refresh();
}

byId("search").oninput = refresh;
byId("all").onclick = () => showAll(true);
byId("none").onclick = () => showAll(false);
byId("unzoom").onclick = view.reset;
for (const column in COLUMNS) byId(`by-${column}`).onclick = () => sortBy(column);
for (const id of ["stacked", "lines", "markers"]) byId(id).onchange = draw;
addEventListener("resize", draw);
refresh();

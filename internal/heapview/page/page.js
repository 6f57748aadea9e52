"use strict";
// Text from the profile reaches the page only as text nodes or on the canvas.

const byId = id => document.getElementById(id);
const largest = values => values.reduce((a, b) => Math.max(a, b), 0);
const LISTED = 1000; // More rows than this make typing in the search box lag.
const wholeRun = { min: 0, max: profile.maxTime || 1 };

const bands = profile.bands
  .map((band, index) => ({ ...band, index, shown: true, peak: largest(profile.panels.map(p => largest(p.sizes[index]))) }))
  .reverse();
let plots = [];
let zoom = wholeRun;

function element(tag, properties, ...children) {
  const e = Object.assign(document.createElement(tag), properties);
  e.append(...children);
  return e;
}

function amount(value) {
  if (profile.valueUnit !== "bytes") return `${value} ${profile.valueUnit}`;
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let i = 0;
  for (; value >= 1000 && i < units.length - 1; i++) value /= 1000;
  return `${Number(value.toPrecision(4))} ${units[i]}`;
}

function matching() {
  const query = byId("search").value.toLowerCase();
  return bands.filter(band => band.label.toLowerCase().includes(query));
}

// Returns the layers to draw, from the top down. Hiding a band or searching
// brings smaller ones out of OTHER.
function layersOf(panel) {
  const shown = matching().filter(band => band.shown);
  const named = shown.filter(band => !band.rest).slice(0, profile.top);
  const rest = shown.slice(named.length);
  const layers = named.map(band => ({ label: band.label, colour: band.colour, sizes: panel.sizes[band.index] }));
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

function drawMarks(plot, marks) {
  if (!byId("markers").checked) return;
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  ctx.save();
  Object.assign(ctx, { strokeStyle: "#444", fillStyle: "#222", lineWidth: px, textAlign: "left", textBaseline: "top", font: `${11 * px}px sans-serif` });
  ctx.setLineDash([4 * px, 4 * px]);
  let lineFrom = bbox.left, textFrom = bbox.left;
  for (const mark of marks) {
    const x = plot.valToPos(mark.time, "x", true);
    if (x < lineFrom || x > bbox.left + bbox.width) continue;
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    lineFrom = x + 4 * px;
    if (x >= textFrom) {
      const width = ctx.measureText(mark.text).width;
      if (x + width < ctx.canvas.width) ctx.fillText(mark.text, x + 3 * px, bbox.top);
      textFrom = x + width + 6 * px;
    }
  }
  ctx.restore();
}

function hover(plot, panel, layers) {
  const { idx, left, top } = plot.cursor;
  const tip = byId("tip");
  tip.hidden = idx == null || left < 0;
  if (tip.hidden) return;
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
  tip.textContent = lines.join("\n");
  const box = plot.over.getBoundingClientRect();
  tip.style.left = `${box.left + left + 14}px`;
  tip.style.top = `${Math.min(box.top + top + 14, innerHeight - tip.offsetHeight)}px`;
}

function setZoom(range) {
  zoom = range;
  for (const plot of plots) plot.setScale("x", zoom);
}

// Returns the highest point in view in any panel, so that they share a scale.
// The samples just outside count, as the lines run to them.
function ceiling(layers) {
  return largest(profile.panels.flatMap(({ times }, p) => layers[p].map(layer =>
    largest(layer.heights.filter((_, t) => (times[t + 1] ?? times[t]) >= zoom.min && (times[t - 1] ?? times[t]) <= zoom.max)))));
}

function select(plot) {
  const { left, width } = plot.select;
  if (width < 3) return;
  setZoom({ min: plot.posToVal(left, "x"), max: plot.posToVal(left + width, "x") });
  plot.setSelect({ width: 0, height: 0 }, false);
}

function draw() {
  for (const plot of plots) plot.destroy();
  byId("panels").replaceChildren();
  const stacked = byId("stacked").checked;
  const layers = profile.panels.map(layersOf);
  plots = profile.panels.map((panel, p) => {
    const section = element("section", {}, element("h2", {}, panel.title), element("p", {}, panel.notes.join("; ")));
    byId("panels").append(section);
    // Each layer is filled down to zero, and the next is painted over it.
    const series = layers[p].map(({ colour }) => ({
      stroke: stacked ? "#0006" : colour, fill: stacked ? colour : undefined, width: stacked ? 0.5 : 2, points: { show: panel.times.length === 1 },
    }));
    const plot = new uPlot({
      width: section.clientWidth,
      height: Math.max(220, (innerHeight - 80) / profile.panels.length - 60),
      legend: { show: false },
      cursor: { points: { show: false }, drag: { setScale: false }, bind: { dblclick: () => () => setZoom(wholeRun) } },
      scales: { x: { time: false, range: () => [zoom.min, zoom.max] }, y: { range: () => [0, 1.05 * ceiling(layers) || 1] } },
      axes: [
        { label: profile.sampleUnit, values: (_, ticks) => ticks.map(t => Number(t.toPrecision(10))) },
        { size: 80, values: (_, ticks) => ticks.map(amount) },
      ],
      series: [{}, ...series],
      hooks: { draw: [u => drawMarks(u, panel.marks)], setCursor: [u => hover(u, panel, layers[p])], setSelect: [select] },
    }, [panel.times, ...layers[p].map(layer => layer.heights)], section);
    return plot;
  });
}

function list() {
  const found = matching();
  byId("count").textContent = `${found.length} of ${bands.length} bands` + (found.length > LISTED ? `, ${LISTED} listed` : "");
  byId("bands").replaceChildren(...found.slice(0, LISTED).map(band => {
    const box = element("input", { type: "checkbox", checked: band.shown, onchange() { band.shown = box.checked; draw(); } });
    const swatch = element("i", {});
    swatch.style.background = band.colour;
    return element("label", {}, box, swatch, element("span", {}, band.label), element("small", { title: "Peak" }, amount(band.peak)));
  }));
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
byId("unzoom").onclick = () => setZoom(wholeRun);
for (const id of ["stacked", "lines", "markers"]) byId(id).onchange = draw;
addEventListener("resize", draw);
refresh();

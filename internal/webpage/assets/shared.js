"use strict";
// Text from a log or a profile reaches a page only as text nodes or on a canvas.

const byId = id => document.getElementById(id);
const largest = values => values.reduce((a, b) => Math.max(a, b), 0);
const AXIS_WIDTH = 70; // The same in every plot, so that their times line up.

function element(tag, properties, ...children) {
  const e = Object.assign(document.createElement(tag), properties);
  e.append(...children);
  return e;
}

function swatch(colour) {
  const e = element("i", { className: "swatch" });
  e.style.background = colour;
  return e;
}

const key = (colour, name) => element("span", { className: "key" }, swatch(colour), ` ${name}`);

function bytes(value) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let i = 0;
  for (; value >= 1000 && i < units.length - 1; i++) value /= 1000;
  return `${Number(value.toPrecision(4))} ${units[i]}`;
}

// Returns how many of the sorted values are at most limit.
function countUpTo(values, limit) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1; else high = middle;
  }
  return low;
}

// Returns the highest value in a range of time. The points just outside count, as
// the lines run to them.
const highestIn = ({ min, max }, times, values) =>
  largest(values.filter((_, t) => (times[t + 1] ?? Infinity) >= min && (times[t - 1] ?? times[t]) <= max));

// Shortens text to a width on a canvas. It drops the middle, as names often differ
// only at the end.
function fit(ctx, text, width) {
  if (ctx.measureText(text).width <= width) return text;
  const letters = [...text];
  for (let half = Math.min(letters.length >> 1, Math.floor(width / 6)); half >= 2; half -= 1 + (half >> 3)) {
    const short = `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
    if (ctx.measureText(short).width <= width) return short;
  }
  return "";
}

function showTip(plot, lines) {
  const tip = byId("tip"), box = plot.over.getBoundingClientRect();
  tip.textContent = lines.join("\n");
  tip.hidden = false;
  tip.style.left = `${Math.min(box.left + plot.cursor.left + 14, innerWidth - tip.offsetWidth)}px`;
  tip.style.top = `${Math.min(box.top + plot.cursor.top + 14, innerHeight - tip.offsetHeight)}px`;
}

// Makes a plot whose time axis follows view, which has range(), zoom(range), reset()
// and axis. describe gives the tip's lines for the time under the pointer.
function timePlot(parent, view, { height, top, yAxis, xAxis = {}, series = [{}], values = [[], []], draw, describe }) {
  const select = plot => {
    const { left, width } = plot.select;
    plot.setSelect({ width: 0, height: 0 }, false);
    if (width >= 3) view.zoom({ min: plot.posToVal(left, "x"), max: plot.posToVal(left + width, "x") });
  };
  const hover = plot => {
    const lines = plot.cursor.left >= 0 ? describe(plot, plot.posToVal(plot.cursor.left, "x")) : [];
    if (lines.length > 0) showTip(plot, lines); else byId("tip").hidden = true;
  };
  const paint = plot => {
    plot.ctx.save();
    Object.assign(plot.ctx, { textAlign: "left", textBaseline: "top", font: `${11 * uPlot.pxRatio}px sans-serif`, lineWidth: uPlot.pxRatio });
    draw(plot);
    plot.ctx.restore();
  };
  const plot = new uPlot({
    width: parent.clientWidth, height, padding: [8, 30, xAxis.show === false ? 8 : 0, 0], legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false }, bind: { dblclick: () => () => view.reset() } },
    scales: { x: { time: false, range: () => [view.range().min, view.range().max] }, y: { range: () => [0, top() || 1] } },
    axes: [{ ...view.axis, ...xAxis }, { size: AXIS_WIDTH, ...yAxis }],
    series: [{}, ...series],
    hooks: { draw: [paint], setCursor: [hover], setSelect: [select] },
  }, values, parent);
  plot.setScale("x", view.range());
  return plot;
}

const FOOTPRINT = [{ name: "Heap size", colour: "#6a51a3" }, { name: "Live data", colour: "#009e73" }];

const footprintTop = (range, tables) => 1.05 * largest((tables ?? []).map(([times, sizes]) => highestIn(range, times, sizes)));

// Dots show how seldom live data is measured, and that it was at the very end.
function drawDots(plot, { min, max }, [times, sizes]) {
  const { ctx } = plot, inView = [...times.keys()].filter(i => min <= times[i] && times[i] <= max);
  if (inView.length > 100) return;
  ctx.fillStyle = FOOTPRINT[1].colour;
  for (const i of inView) {
    ctx.beginPath();
    ctx.arc(plot.valToPos(times[i], "x", true), plot.valToPos(sizes[i], "y", true), 2.5 * uPlot.pxRatio, 0, 2 * Math.PI);
    ctx.fill();
  }
}

// Plots the heap's size against live data. Each holds until it is next measured, and
// the last until the time end.
function footprintPlot(parent, view, tables, end, options) {
  parent.append(element("h3", {}, "Memory", ...FOOTPRINT.map(({ name, colour }) => key(colour, name))));
  const held = tables.map(([times, sizes]) => times.at(-1) < end ? [[...times, end], [...sizes, sizes.at(-1)]] : [times, sizes]);
  return timePlot(parent, view, {
    ...options,
    yAxis: { values: (_, ticks) => ticks.map(bytes) },
    values: uPlot.join(held),
    series: FOOTPRINT.map(({ colour }) => ({
      stroke: colour, fill: `${colour}22`, width: 1.5, spanGaps: true, paths: uPlot.paths.stepped({ align: 1 }), points: { show: false },
    })),
    draw(plot) {
      drawDots(plot, view.range(), tables[1]);
      options.draw(plot);
    },
    describe: (_, time) => tables.flatMap(([times, sizes], i) => {
      const n = countUpTo(times, time);
      return n > 0 ? [`${FOOTPRINT[i].name}: ${bytes(sizes[n - 1])}`] : [];
    }),
  });
}

function drawRule(plot, time, colour) {
  const { ctx, bbox } = plot, x = Math.round(plot.valToPos(time, "x", true)) + 0.5;
  ctx.strokeStyle = colour;
  ctx.setLineDash([4 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
  ctx.beginPath();
  ctx.moveTo(x, bbox.top);
  ctx.lineTo(x, bbox.top + bbox.height);
  ctx.stroke();
}

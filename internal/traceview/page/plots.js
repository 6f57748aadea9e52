"use strict";
// The plots, from the top down: markers, activity, lanes and memory.

const MARK_ROWS = 3, MARK_ROW = 14, MARK_NAME = 240, MARK_SPACING = 30; // in CSS pixels
const markColour = mark => mark.error ? "#c11" : "#333";
let namedMarks = []; // Only these get a line through the plots, which many would hide.

// Spells a time in the unit that suits the size like. In a log with no times, each message is 1,000.
function timeText(ns, like = ns, digits = 4) {
  const [factor, unit] = !data.timed ? [1e3, ""] : like >= 1e9 ? [1e9, " s"] : like >= 1e6 ? [1e6, " ms"] : like >= 1e3 ? [1e3, " µs"] : [1, " ns"];
  return Number((ns / factor).toPrecision(digits)) + unit;
}

// Spells a moment finely enough to tell it from the next pixel.
function momentText(ns) {
  const { min, max } = view.range();
  const step = 10 ** Math.floor(Math.log10((max - min) / 1000));
  return timeText(Math.round(ns / step) * step, max, 15);
}

const threadName = span => span.label ? `thread ${span.thread} (${span.label})` : `thread ${span.thread}`;

function drawMarkNames(plot) {
  const { ctx, bbox } = plot, px = uPlot.pxRatio, { min, max } = view.range();
  const inView = data.marks.filter(mark => min <= mark.time && mark.time <= max).sort((a, b) => b.error - a.error);
  const crowded = inView.length > bbox.width / px / MARK_SPACING;
  const rows = Array.from({ length: MARK_ROWS }, () => []);
  const place = mark => Math.round(plot.valToPos(mark.time, "x", true));
  namedMarks = [];
  for (const mark of inView) {
    const x = place(mark);
    ctx.fillStyle = markColour(mark);
    ctx.fillRect(x, bbox.top + bbox.height - 6 * px, px, 6 * px);
    if (crowded && namedMarks.some(other => Math.abs(place(other) - x) < MARK_SPACING * px)) continue;
    const name = fit(ctx, mark.text, MARK_NAME * px), width = ctx.measureText(name).width;
    const left = x + 4 * px + width > ctx.canvas.width ? x - 4 * px - width : x + 4 * px, right = left + width;
    const row = rows.findIndex(taken => taken.every(other => other.right + 10 * px < left || right + 10 * px < other.left));
    if (row < 0) continue;
    rows[row].push({ left, right });
    namedMarks.push(mark);
    const y = bbox.top + (MARK_ROWS - 1 - row) * MARK_ROW * px;
    ctx.fillRect(x, y, px, MARK_ROW * px);
    ctx.fillText(name, left, y);
  }
}

function describeMarks(plot) {
  if (!byId("markers").checked) return [];
  const near = data.marks.filter(mark => Math.abs(plot.valToPos(mark.time, "x") - plot.cursor.left) < 4);
  const lines = near.slice(0, 3).map(mark => `${mark.error ? "Error" : "Marker"} at ${momentText(mark.time)}: ${mark.text}`);
  return near.length > 3 ? [...lines, `and ${near.length - 3} more`] : lines;
}

// Draws the markers' lines, and a frame round the moment that a link led to.
function drawOver(plot) {
  const { ctx, bbox } = plot, px = uPlot.pxRatio;
  for (const mark of namedMarks) drawRule(plot, mark.time, markColour(mark));
  if (!view.moment) return;
  const [left, right] = view.moment.map(time => plot.valToPos(time, "x", true));
  ctx.beginPath();
  ctx.rect(bbox.left - px, bbox.top, bbox.width + 2 * px, bbox.height);
  ctx.clip();
  ctx.setLineDash([]);
  Object.assign(ctx, { strokeStyle: "#d0108f", lineWidth: 2 * px });
  ctx.strokeRect(left, bbox.top + px, right - left, bbox.height - 2 * px);
}

// Fills each column of pixels to the shares of its activities.
function drawStack({ ctx, bbox }, some, top, height) {
  const left = Math.round(bbox.left), width = Math.max(1, Math.round(bbox.width));
  const shares = sharesOf(some, view.range(), width), sums = new Float64Array(width);
  ctx.fillStyle = data.activities[IDLE].colour;
  ctx.fillRect(left, top, width, height);
  for (let a = HASKELL; a < ACTIVITIES; a++) {
    ctx.fillStyle = data.activities[a].colour;
    for (let x = 0; x < width; x++) {
      const low = Math.round(height * sums[x]);
      sums[x] = Math.min(1, sums[x] + shares[x * ACTIVITIES + a]);
      const high = Math.round(height * sums[x]);
      if (high > low) ctx.fillRect(left + x, top + height - high, 1, high - low);
    }
  }
}

function drawActivity(plot) {
  drawStack(plot, lanes, Math.round(plot.bbox.top), Math.round(plot.bbox.height));
  drawOver(plot);
}

function drawLanes(plot) {
  const { ctx, bbox } = plot, px = uPlot.pxRatio, pitch = bbox.height / lanes.length;
  const height = Math.round(pitch - Math.max(px, pitch / 9));
  ctx.textBaseline = "middle";
  lanes.forEach((lane, c) => {
    const top = Math.round(bbox.top + c * pitch), middle = top + height / 2;
    drawStack(plot, [lane], top, height);
    ctx.fillStyle = "#000";
    if (pitch >= 12 * px || c % 8 === 0) ctx.fillText(c, bbox.left - 15 * px - ctx.measureText(c).width, middle);
    if (pitch >= 14 * px) nameThreads(plot, lane, middle);
  });
  drawOver(plot);
}

function nameThreads(plot, lane, y) {
  const { ctx, bbox } = plot, px = uPlot.pxRatio, { min, max } = view.range();
  const scale = bbox.width / (max - min);
  ctx.fillStyle = "#fff";
  lane.visit(min, max, (start, end, activity) => {
    const from = Math.max(start, min), width = (Math.min(end, max) - from) * scale;
    const span = activity === HASKELL && width > 50 * px && lane.spanAt(from);
    if (span) ctx.fillText(fit(ctx, span.label ?? threadName(span), width - 8 * px), bbox.left + (from - min) * scale + 4 * px, y);
  });
}

function underPointer(plot, some, time) {
  return breakdown(some, { min: time, max: plot.posToVal(plot.cursor.left + 1, "x") }).map(part => part.text).join(", ");
}

function describeLane(plot, time) {
  const c = Math.min(lanes.length - 1, Math.max(0, Math.floor(plot.cursor.top / plot.over.clientHeight * lanes.length)));
  const span = lanes[c].spanAt(time), lines = [`Capability ${c} at ${momentText(time)}`];
  if (span) {
    const what = span.activity === HASKELL ? threadName(span) : data.activities[span.activity].name;
    lines.push(`${what} for ${timeText(span.end - span.start)}`);
    if (span.reason) lines.push(`Stopped: ${span.reason}`);
  }
  if (!span || span.end < plot.posToVal(plot.cursor.left + 1, "x")) lines.push(underPointer(plot, [lanes[c]], time));
  return [...lines, ...describeMarks(plot)];
}

function makePlots(parent) {
  const made = {}, bare = { values: (_, ticks) => ticks.map(() => ""), grid: { show: false }, ticks: { show: false } };
  const marked = data.marks.length > 0 && byId("markers").checked;
  const room = innerHeight - 350 - (marked ? 65 : 0) - (data.footprint ? 175 : 0);
  namedMarks = [];
  if (marked) {
    made.marks = timePlot(parent, view, {
      height: MARK_ROWS * MARK_ROW + 23, top: () => 1, xAxis: { show: false }, yAxis: bare, draw: drawMarkNames, describe: describeMarks,
    });
  }
  if (lanes.length > 0) {
    parent.append(element("h3", {}, "Activity, in capabilities", element("span", { id: "shares" })));
    made.activity = timePlot(parent, view, {
      height: 150, top: () => lanes.length, yAxis: { space: 20, incrs: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] }, draw: drawActivity,
      describe: (plot, time) => [`At ${momentText(time)}`, underPointer(plot, lanes, time), ...describeMarks(plot)],
    });
    parent.append(element("h3", {}, "Each capability"));
    const pitch = Math.max(lanes.length > 128 ? 4 : 12, Math.min(60, Math.floor(room / lanes.length)));
    made.lanes = timePlot(parent, view, { height: pitch * lanes.length + 38, top: () => 1, yAxis: bare, draw: drawLanes, describe: describeLane });
  }
  if (data.footprint) {
    made.memory = footprintPlot(parent, view, data.footprint, data.end, { height: 150, top: () => footprintTop(view.range(), data.footprint), draw: drawOver });
  }
  return made;
}

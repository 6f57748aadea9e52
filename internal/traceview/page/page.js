"use strict";
// The zoom, the controls and the lists. A link to a moment is #at=START-END, in nanoseconds.

const wholeRun = { min: data.start, max: data.end };
const NARROWEST = data.spans ? Math.max(100, data.end / 1e12) : 8 * data.column;
let plots = {};
let zoom = wholeRun;

const view = {
  moment: null,
  range: () => zoom,
  zoom({ min, max }) {
    const width = Math.min(Math.max(max - min, NARROWEST), wholeRun.max - wholeRun.min);
    const left = Math.max(wholeRun.min, Math.min((min + max - width) / 2, wholeRun.max - width));
    zoom = { min: left, max: left + width };
    for (const plot of Object.values(plots)) plot.setScale("x", zoom);
    describeRange();
  },
  reset() {
    view.moment = null;
    view.zoom(wholeRun);
  },
  axis: {
    size: 30,
    space: (_, __, min, max) => 70 + 7 * Math.log10(max / (max - min)),
    incrs: Array.from({ length: 19 }, (_, power) => [1, 2, 5].map(n => n * 10 ** power)).flat(),
    values: (_, ticks) => ticks.map(t => timeText(t, zoom.max, 15)),
  },
};

const flags = (from, to) => `--from ${Math.floor(from / 1e3) / 1e6}s --to ${Math.ceil(to / 1e3) / 1e6}s`;

function describeRange() {
  let text = `${data.timed ? "" : "Messages "}${momentText(zoom.min)} to ${momentText(zoom.max)} (${timeText(zoom.max - zoom.min)}).`;
  if (!data.spans) {
    text += ` This long log is held in steps of ${timeText(data.column)}. For single runs, zoom in and write a page with ${flags(zoom.min, zoom.max)}`;
  }
  byId("range").textContent = text;
  byId("shares")?.replaceChildren(...breakdown(lanes, zoom).map(part => key(part.colour, part.text)));
}

function draw() {
  for (const plot of Object.values(plots)) plot.destroy();
  byId("plots").replaceChildren();
  plots = makePlots(byId("plots"));
  for (const plot of Object.values(plots)) plot.over.addEventListener("wheel", e => wheel(plot, e), { passive: false });
  describeRange();
}

function scaleBy(factor, about = (zoom.min + zoom.max) / 2) {
  view.zoom({ min: about - (about - zoom.min) * factor, max: about + (zoom.max - about) * factor });
}

function moveBy(widths) {
  const step = widths * (zoom.max - zoom.min);
  view.zoom({ min: zoom.min + step, max: zoom.max + step });
}

// A plain wheel is left to scroll the lanes.
function wheel(plot, e) {
  if (e.ctrlKey || e.metaKey) scaleBy(Math.exp(e.deltaY / 250), plot.posToVal(e.clientX - plot.over.getBoundingClientRect().left, "x"));
  else if (Math.abs(e.deltaX) > Math.abs(e.deltaY)) moveBy(e.deltaX / plot.over.clientWidth);
  else return;
  e.preventDefault();
}

function followLink() {
  const found = /^#at=(\d+)-(\d+)$/.exec(location.hash);
  if (!found) return view.reset();
  const [start, end] = view.moment = found.slice(1).map(Number);
  const margin = Math.max(end - start || Math.min((data.end - data.start) / 20, 10e6), 20 * data.column);
  view.zoom({ min: start - margin, max: end + margin });
}

function link(start, end, ...children) {
  const href = `#at=${start}-${end}`;
  // The address does not change when the same link is followed again.
  return element("a", { href, onclick() { if (location.hash === href) followLink(); } }, ...children);
}

function listFindings() {
  const items = data.findings.map(({ fact, advice, start, end }) => end >= data.start && start <= data.end
    ? element("li", {}, link(start, end, fact), element("p", {}, advice))
    : element("li", {}, fact, element("p", {}, `${advice} It is at ${timeText(start)}, outside this page.`)));
  byId("findings").replaceChildren(...items.length > 0 ? items : [element("li", {}, "None")]);
}

function listMarks() {
  const query = byId("search").value.toLowerCase();
  const found = data.marks.filter(mark => mark.text.toLowerCase().includes(query));
  byId("count").textContent = `${found.length} of ${data.marks.length}`;
  byId("marks").replaceChildren(...found.map(({ time, text, error }) =>
    element("li", { title: text }, link(time, time, element("small", {}, timeText(time)), element("span", { className: error ? "error" : "" }, text)))));
}

const KEYS = { "ArrowLeft": "earlier", "ArrowRight": "later", "+": "in", "=": "in", "-": "out", "0": "unzoom" };
byId("earlier").onclick = () => moveBy(-0.25);
byId("later").onclick = () => moveBy(0.25);
byId("in").onclick = () => scaleBy(0.5);
byId("out").onclick = () => scaleBy(2);
byId("unzoom").onclick = view.reset;
byId("markers").onchange = draw;
addEventListener("keydown", e => {
  if (e.target.id !== "search" && !e.ctrlKey && !e.metaKey && !e.altKey && KEYS[e.key]) byId(KEYS[e.key]).click();
});
addEventListener("resize", draw);
addEventListener("hashchange", followLink);
listFindings();
if (data.marks.length > 0) {
  byId("search").oninput = listMarks;
  listMarks();
}
draw();
followLink();

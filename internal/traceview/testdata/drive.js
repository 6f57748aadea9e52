// Uses the page as a reader would, and leaves what it saw in the body.
(async () => {
  const seen = { errors: [] };
  addEventListener("error", e => seen.errors.push(e.message));
  const settle = () => new Promise(resolve => setTimeout(resolve, 50));
  const click = e => { e.click(); return settle(); };
  const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
  // Each plot's range in microseconds, with equal ones given once.
  const ranges = () => [...new Set(Object.values(plots).map(({ scales: { x } }) => `${Math.round(x.min / 1e3)}-${Math.round(x.max / 1e3)}`))].join();
  const mouse = (type, x, y) => {
    const { over } = plots.lanes, box = over.getBoundingClientRect();
    over.dispatchEvent(new MouseEvent(type, { bubbles: true, movementX: 1, clientX: box.left + x * box.width, clientY: box.top + y * box.height }));
    return settle();
  };
  const painted = (x, y) => {
    const { ctx, bbox } = plots.lanes;
    const rgb = [...ctx.getImageData(bbox.left + x * bbox.width, bbox.top + y * bbox.height, 1, 1).data.slice(0, 3)];
    return data.activities.find(a => a.colour === `#${rgb.map(v => v.toString(16).padStart(2, "0")).join("")}`)?.name;
  };

  await settle();
  Object.assign(seen, {
    plots: Object.keys(plots), images: document.images.length, whole: ranges(), note: byId("range").textContent,
    shares: texts("#shares .key").join(), findings: texts("#findings li"), marks: texts("#marks span"), named: namedMarks.length,
    memory: plots.memory?.data.slice(1).map(sizes => largest(sizes.filter(Number))), links: {},
  });
  if (plots.lanes) {
    seen.painted = [0.1, 0.6].map(y => [0.25, 0.45, 0.55, 0.85].map(x => painted(x, y)).join());
    await mouse("mousemove", 0.3, 0.2);
    seen.hover = byId("tip").textContent;
    await mouse("mousedown", 0.3, 0.2);
    await mouse("mousemove", 0.6, 0.2);
    await mouse("mouseup", 0.6, 0.2);
    seen.dragged = [zoom.min, zoom.max].map(t => t / data.end);
    await click(byId("unzoom"));
    await click(byId("in"));
    dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    await settle();
    seen.moved = ranges();
  }
  for (const a of document.querySelectorAll("#findings a, #marks li:first-child a")) {
    await click(a);
    seen.links[a.textContent.slice(0, 16)] = ranges();
  }
  if (byId("search")) {
    byId("search").value = "FAILED";
    byId("search").dispatchEvent(new Event("input"));
    seen.found = texts("#marks span");
  }
  await click(byId("markers"));
  document.body.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
})().catch(e => { document.body.textContent = e.stack; });

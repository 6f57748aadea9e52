// Uses the page as a reader would, and leaves what it saw in the body.
(async () => {
  const seen = { errors: [] };
  addEventListener("error", e => seen.errors.push(e.message));
  const settle = () => new Promise(resolve => setTimeout(resolve, 50));
  const rows = () => [...document.querySelectorAll("#bands span")].map(e => e.textContent);
  const pixels = () => document.querySelector("canvas").toDataURL();
  const click = e => { e.click(); return settle(); };
  const mouse = (type, x, y) => {
    const { over } = plots[0], box = over.getBoundingClientRect();
    over.dispatchEvent(new MouseEvent(type, { bubbles: true, movementX: 1, clientX: box.left + x * box.width, clientY: box.top + y * box.height }));
    return settle();
  };
  const scale = axis => Math.round(plots.at(-1).scales[axis].max * 10) / 10;

  await settle();
  Object.assign(seen, { labels: rows(), images: document.images.length, panels: plots.length, stackedTop: scale("y") });
  const sorted = async column => { await click(byId(`by-${column}`)); return rows(); };
  seen.heads = byId("heads").textContent;
  seen.byMean = await sorted("mean");
  seen.byLabel = await sorted("label");
  await sorted("peak");
  seen.smallestFirst = await sorted("peak");
  await sorted("peak");
  seen.lastSeries = plots.at(-1).data.slice(1).map(sizes => largest(sizes.filter(Number)));
  await mouse("mousemove", 0.99, 0.09);
  seen.hover = byId("tip").textContent;
  await mouse("mousemove", 0.2, 0.5);
  await mouse("mousedown", 0.2, 0.5);
  await mouse("mousemove", 0.6, 0.5);
  await mouse("mouseup", 0.6, 0.5);
  seen.zoomedEnd = scale("x");
  await click(byId("unzoom"));
  seen.wholeEnd = scale("x");
  const marked = pixels();
  await click(byId("markers"));
  seen.markersDrawn = pixels() !== marked;
  await click(document.querySelector("#bands input"));
  seen.hiddenTop = scale("y");
  await click(byId("all"));
  await click(byId("lines"));
  seen.linesTop = scale("y");
  byId("search").value = "INT";
  byId("search").dispatchEvent(new Event("input"));
  await settle();
  Object.assign(seen, { found: rows(), foundTop: scale("y") });
  await click(byId("none"));
  // Any two bands may be left as neighbours.
  seen.nearest = Math.min(100, ...bands.flatMap(upper => bands.filter(band => band !== upper).map(lower => {
    colourApart([upper, lower]);
    return Math.hypot(...upper.colour.lab.map((v, k) => v - lower.colour.lab[k]));
  })));
  document.body.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
})().catch(e => { document.body.textContent = e.stack; });

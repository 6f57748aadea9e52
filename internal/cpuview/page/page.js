(() => {
  const byId = id => document.getElementById(id);
  const rowHeight = 20, narrowest = 1 / 1000;
  const labels = [...new Set(data.samples.map(s => s.label || ''))].sort();
  labels.forEach((label, i) => byId('thread').add(new Option(label || '(no label)', i)));

  let root, zoomed;
  const node = (name, parent) => ({name, parent, ticks: 0, children: new Map()});
  const chosen = () => data.samples.filter(s => byId('thread').value < 0 || (s.label || '') === labels[byId('thread').value]);

  function build() {
    zoomed = root = node('all');
    for (const sample of chosen()) {
      let at = root;
      at.ticks += sample.ticks;
      for (const place of byId('inverted').checked ? sample.stack : [...sample.stack].reverse()) {
        const name = data.functions[place];
        if (!at.children.has(name)) at.children.set(name, node(name, at));
        at = at.children.get(name);
        at.ticks += sample.ticks;
      }
    }
    draw();
  }

  // The functions of one module share a colour.
  function colour(name) {
    const fixed = {'all': '#d5dae3', '[collector]': '#8fc7f2', '[runtime]': '#b9c6e4', '[foreign call]': '#9fd9a8'}[name];
    let hash = 0;
    for (const c of name.replace(/( near |\.)[^.]*$/, '')) hash = (hash * 31 + c.codePointAt(0)) % 997;
    return typeof fixed === 'string' ? fixed : `hsl(${8 + hash % 48} 90% ${64 + hash % 13}%)`;
  }

  const share = ticks => `${(100 * ticks / (root.ticks || 1)).toFixed(1)}%`;
  const matches = name => byId('search').value !== '' && name.toLowerCase().includes(byId('search').value.toLowerCase());

  function box(at, depth, left, width) {
    const div = document.createElement('div');
    div.textContent = at.name;
    div.className = matches(at.name) ? 'match' : '';
    Object.assign(div.style, {top: `${depth * rowHeight}px`, left: `${100 * left}%`, width: `${100 * width}%`, background: colour(at.name)});
    div.title = `${at.name}: ${share(at.ticks)}, ${(at.ticks * data.period / 1e9).toFixed(2)} s`;
    div.onmouseenter = () => { byId('detail').textContent = div.title; };
    div.onclick = () => { zoomed = at; draw(); };
    return div;
  }

  function draw() {
    const boxes = document.createDocumentFragment(), callers = [];
    for (let at = zoomed.parent; at; at = at.parent) callers.unshift(at);
    boxes.append(...callers.map((at, depth) => box(at, depth, 0, 1)));
    let deepest = 0;
    (function place(at, depth, left) {
      deepest = Math.max(deepest, depth);
      boxes.append(box(at, depth, left, zoomed.ticks ? at.ticks / zoomed.ticks : 1));
      for (const child of [...at.children.values()].sort((a, b) => b.ticks - a.ticks)) {
        if (child.ticks / zoomed.ticks >= narrowest) place(child, depth + 1, left);
        left += child.ticks / zoomed.ticks;
      }
    })(zoomed, callers.length, 0);
    byId('flames').replaceChildren(boxes);
    byId('flames').style.height = `${(deepest + 1) * rowHeight}px`;
    const found = chosen().filter(s => s.stack.some(place => matches(data.functions[place]))).reduce((sum, s) => sum + s.ticks, 0);
    byId('found').textContent = byId('search').value && `${share(found)} of the time has a match on its stack`;
  }

  byId('thread').onchange = byId('inverted').onchange = byId('unzoom').onclick = build;
  byId('search').oninput = draw;
  build();
})();

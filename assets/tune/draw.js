// Drawing that changes elements in place, so that new data cause no blink and lose neither focus nor a click.
// The page joins the scripts of this folder into one module.

const SVG = "http://www.w3.org/2000/svg";

// Make the children of `parent` be the nodes described: [tag, attributes, text or children].
// A node is matched to an old one by its "data-key", or else by its place. Text is never read as markup.
function patch(parent, nodes) {
  const old = new Map([...parent.childNodes].map((child) => [child.identity, child]));
  const wanted = nodes.map((node, place) => {
    if (!node) return null;
    const [tag, attributes = {}, content = []] = node;
    const identity = `${tag} ${attributes["data-key"] ?? place}`;
    const inSvg = tag === "svg" || parent.namespaceURI === SVG;
    const element = old.get(identity) ?? (inSvg ? document.createElementNS(SVG, tag) : document.createElement(tag));
    old.delete(identity);
    element.identity = identity;
    setAttributes(element, attributes);
    if (Array.isArray(content)) patch(element, content);
    else if (element.childElementCount || element.textContent !== content) element.textContent = content;
    return element;
  });
  old.forEach((element) => element.remove());
  wanted.filter(Boolean).forEach((element, place) => {
    if (parent.children[place] !== element) parent.insertBefore(element, parent.children[place] ?? null);
  });
}

function setAttributes(element, attributes) {
  for (const name of element.getAttributeNames()) if (attributes[name] == null) element.removeAttribute(name);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

function formatted(value, metric) {
  if (metric.name === "success") return `${Math.round(100 * value)}%`;
  if (metric.name === "cpu_seconds") return String(Number(value.toPrecision(2)));
  if (Math.abs(value) >= 100) return value.toFixed(0);
  return value.toFixed({ ssim: 2, iterations: 0 }[metric.name] ?? 1);
}

function allPoints(chart) {
  return chart.panels.flatMap((panel) => panel.series.flatMap((series) => series.points));
}

// One scale for every panel: round ticks, and a function from values to 0..1.
function scaleOf(values, metric) {
  const log = metric.name === "cpu_seconds";
  const warp = log ? (value) => Math.log10(Math.max(value, 1e-4)) : (value) => value;
  const warped = metric.name === "success" || !values.length ? [0, 1] : values.map(warp);
  const [least, most] = [Math.min(...warped), Math.max(...warped)];
  const rough = (most - least || 1) / 6;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = log ? (most - least < 2 ? 0.5 : 1) : decade * [1, 2, 5, 10].find((times) => times * decade >= rough);
  const first = Math.floor(least / step + 1e-9);
  const steps = Math.max(1, Math.ceil(most / step - 1e-9) - first);
  const ticks = Array.from({ length: steps + 1 }, (_, index) => {
    const exact = (first + index) * step;
    const value = Number(log ? (10 ** exact).toPrecision(2) : exact.toPrecision(10));
    return { at: index / steps, label: metric.name === "success" ? formatted(value, metric) : String(value) };
  });
  return { ticks: values.length ? ticks : [], at: (value) => (warp(value) / step - first) / steps };
}

// Labels along an axis, leaving out any that would run into the one before.
function spacedLabels(labels, place, room, attributes) {
  let end = -Infinity;
  return labels.map((label, index) => {
    const half = room(label) / 2;
    if (Math.abs(place(index)) - half < end) return null;
    end = Math.abs(place(index)) + half;
    return ["text", attributes(place(index)), label];
  });
}

function xLabels(chart, box, place) {
  const beneath = (x) => ({ x, y: box.bottom + 18, class: "middle" });
  return [
    ["g", {}, spacedLabels(chart.x.labels, place, (label) => 7 * label.length + 6, beneath)],
    ["text", { x: (box.left + box.right) / 2, y: box.bottom + 38, class: "middle title" }, chart.x.title],
  ];
}

function yTitle(text, box) {
  const transform = `translate(13 ${(box.top + box.bottom) / 2}) rotate(-90)`;
  return ["text", { transform, class: "middle title" }, text];
}

// A point or a cell: a link to its middle run. Only the chosen one is a stop for the Tab key.
function pointLink(point, view, children) {
  const { metric } = view.data.chart;
  const run = point.runs[point.middle];
  const count = point.runs.length;
  const label = `${point.id}: ${formatted(point.mean, metric)}, mean of ${count} run${count > 1 ? "s" : ""}`;
  const chosen = point.id === view.chosen;
  const attributes = {
    "data-key": point.id,
    "data-point": point.id,
    "data-run": run.key,
    href: run.link,
    target: "_blank",
    class: chosen ? "point chosen" : "point",
    tabindex: chosen ? 0 : -1,
    "aria-label": `${label}. Open ${run.name} in Live`,
  };
  return ["a", attributes, [["title", {}, `${label}\nClick to open ${run.name} in Live`], ...children]];
}

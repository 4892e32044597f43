// Lays the chart out, answers the pointer and the keys, and asks the page for news while runs are left.

const POLL_MS = 600;
const DWELL_MS = 200; // so that crossing a point on the way to the list of runs does not choose it
const PANEL_WIDTH = 300;

// Kept at module level, so that the chart survives being mounted afresh.
const view = { root: null, data: null, send: null, wanted: null, chosen: null, timer: null, dwell: null, width: 0 };

function render() {
  const { root, data } = view;
  const { chart } = data;
  root.dataset.running = data.running;
  patch(root, [
    ["div", { class: "progress" }, [
      ["span", { role: data.running ? null : "status" }, data.status],
      ["progress", { value: data.done, max: data.total, "aria-label": "Runs finished" }],
    ]],
    data.failures.length && ["ul", { class: "failures" }, data.failures.map((text) => ["li", {}, text])],
    chart && chartAndRuns(chart),
    chart && data.pinned.cards.length && ["section", { class: "pinned" }, pinnedRuns(data.pinned)],
  ]);
  if (chart) root.querySelector("select").value = view.chosen;
}

function chartAndRuns(chart) {
  const ready = allPoints(chart).filter((point) => point.runs.length);
  view.chosen = (ready.find((point) => point.id === view.wanted) ?? ready[0])?.id;
  const count = chart.panels.length;
  const total = Math.max(view.root.clientWidth, 260);
  const beside = total > (count > 2 ? 1300 : 900);
  const room = beside ? total - 300 : total;
  const fit = Math.max(1, Math.min(count, Math.floor(room / PANEL_WIDTH)));
  const across = Math.ceil(count / Math.ceil(count / fit));
  const width = Math.floor(room / across) - 4;
  const height = Math.round(Math.max(280, Math.min(width * 1.15, innerHeight - 270, 600)));
  const [scaleFor, legend, draw] = chart.heat ? [heatScale, heatLegend, heatPanel] : [curveScale, curveLegend, curvePanel];
  const scale = scaleFor(chart);
  const panels = chart.panels.map((panel) => {
    const label = `${chart.metric.title} against ${chart.x.title}. ${panel.title}`;
    return ["figure", { "data-key": panel.title }, [
      panel.title && ["figcaption", {}, panel.title],
      ["svg", { width, height, role: "group", "aria-label": label }, draw(panel, view, scale, width, height)],
    ]];
  });
  const reading = chart.heat ? "Each cell is a mean." : "Each point is a mean, with the range of at least the middle half of its runs.";
  const hint = `${reading} Click one to open its middle run in Live. ${chart.note} Arrow keys move, Enter opens and P pins.`;
  return ["div", { class: beside ? "body beside" : "body" }, [
    ["div", { class: "chart" }, [
      ["div", { class: "legend" }, legend(chart, scale)],
      ["div", { class: "panels" }, panels],
      ["p", { class: "hint" }, hint],
    ]],
    ["aside", { class: "runs" }, runList(view)],
  ]];
}

function choose(id) {
  view.wanted = id;
  render();
}

// Left and right go along a series; up and down go to the next series, and on into the next panel.
function neighbour(key) {
  const { chart } = view.data;
  const lines = chart.panels
    .flatMap((panel) => panel.series.map((series) => series.points.filter((point) => point.runs.length)))
    .filter((points) => points.length);
  const line = lines.findIndex((points) => points.some((point) => point.id === view.chosen));
  const place = lines[line].findIndex((point) => point.id === view.chosen);
  const along = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (along) return lines[line][place + along];
  const next = lines[line + ((key === "ArrowUp") === chart.heat ? 1 : -1)];
  return next?.find((point) => point.column >= lines[line][place].column) ?? next?.at(-1);
}

function pin(key) {
  view.send("pin", `${key} ${Date.now()}`); // the time makes a second press a change too
}

function listen(root) {
  const pointAt = (event) => event.target.closest("[data-point]")?.dataset;
  root.addEventListener("pointerover", (event) => {
    clearTimeout(view.dwell);
    const id = pointAt(event)?.point;
    if (id && !root.querySelector(".point:focus-visible")) view.dwell = setTimeout(() => choose(id), DWELL_MS);
  });
  root.addEventListener("focusin", (event) => pointAt(event) && choose(pointAt(event).point));
  root.addEventListener("change", (event) => choose(event.target.value));
  root.addEventListener("click", (event) => event.target.dataset.pin && pin(event.target.dataset.pin));
  root.addEventListener("keydown", (event) => {
    if (!pointAt(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "p") pin(pointAt(event).run);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const id = neighbour(event.key)?.id;
    [...root.querySelectorAll("[data-point]")].find((link) => link.dataset.point === id)?.focus();
  });
  new ResizeObserver(() => {
    if (root.clientWidth && root.clientWidth !== view.width) requestAnimationFrame(render);
    view.width = root.clientWidth;
  }).observe(root);
}

// An answer with no news does not call the component again, so the timer goes on by itself, more slowly.
function poll(delay) {
  clearTimeout(view.timer);
  if (!view.data.ask) return;
  view.timer = setTimeout(() => {
    if (!view.root.isConnected) return;
    view.send("tick", Date.now());
    poll(delay + POLL_MS);
  }, delay);
}

export default function ({ data, parentElement, setStateValue }) {
  if (!view.root) {
    view.root = Object.assign(document.createElement("div"), { className: "tune" });
    listen(view.root);
  }
  if (view.root.parentNode !== parentElement) parentElement.append(view.root);
  Object.assign(view, { data, send: setStateValue });
  render();
  poll(POLL_MS + data.done / 2); // a long table takes longer to send
}

// The Tune page's component: progress, the figure, and the runs behind it.
import { savePicture, svgContext } from "../charts/picture.js";
import { depthInPage, el, setAttribute, setText } from "../common/dom.js";
import { THEMES, themeAround } from "../common/theme.js";
import { allPoints, Figure, isReady } from "./figure.js";
import { neighbour, PointLinks } from "./points.js";
import { pinnedRuns, runTable } from "./runs.js";

const DWELL_MS = 200; // so that crossing a point on the way to the list of runs does not choose it
const BENEATH = 70; // pixels of the window left for the words under the figure

class TuneView {
  #filledFrom = new Map();

  constructor() {
    const save = (format) =>
      el("button", { onclick: () => this.#save(format), "aria-label": `Save the chart as ${format}` }, format);
    this.status = el("span");
    this.bar = el("progress", { "aria-label": "Runs finished" });
    this.saving = el("span", { class: "saving" }, "Save the chart as", save("SVG"), save("PNG"));
    this.failures = el("ul", { class: "failures" });
    this.picture = el("div", { role: "img" });
    this.points = new PointLinks();
    this.best = el("p", { class: "best" });
    this.hint = el("p", { class: "hint" });
    this.menu = el("select", { onchange: () => this.#choose(this.menu.value) });
    this.table = el("div", { class: "scroll" });
    this.runs = el("aside", { class: "runs" }, el("label", {}, "The runs behind a point", this.menu), this.table);
    this.figureNode = el("div", { class: "figure" }, this.picture, this.points.node);
    this.body = el("div", { class: "body" }, el("div", {}, this.figureNode, this.best, this.hint), this.runs);
    this.pinned = el("section", { class: "pinned" });
    const progress = el("div", { class: "progress" }, this.status, this.bar, this.saving);
    this.node = el("div", { class: "tune" }, progress, this.failures, this.body, this.pinned);
    this.#listen();
  }

  update(data, send) {
    Object.assign(this, { data, send });
    const { chart } = data;
    this.node.dataset.running = data.running;
    setAttribute(this.status, "role", data.running ? "none" : "status");
    setText(this.status, data.status);
    Object.assign(this.bar, { max: data.total, value: data.done });
    this.#fill(this.failures, data.failures, () => data.failures.map((text) => el("li", {}, text)));
    this.#fill(this.pinned, data.pinned, () => pinnedRuns(data.pinned));
    this.body.hidden = this.saving.hidden = !chart;
    if (chart) {
      const ids = allPoints(chart).map((point) => point.id);
      this.#fill(this.menu, ids, () => ids.map((id) => el("option", { value: id }, id)));
      this.runs.hidden = chart.trials;
      setText(this.best, chart.best);
      setText(this.hint, [chart.hint, ...data.doubts].join(" "));
      this.#draw();
    }
  }

  #draw() {
    const { chart } = this.data;
    if (!chart || !this.node.clientWidth) return;
    this.body.classList.toggle("beside", !chart.trials && this.node.clientWidth > (chart.panels[2] ? 1300 : 900));
    this.theme = themeAround(this.node);
    this.width = this.node.clientWidth;
    const room = innerHeight - depthInPage(this.figureNode) - BENEATH;
    const size = Number.parseFloat(getComputedStyle(this.node).fontSize) - 1;
    const figure = (this.figure = new Figure(chart, this.figureNode.clientWidth, room, size, svgContext(0, 0)));
    const context = svgContext(figure.width, figure.height);
    figure.paint(context, this.theme);
    this.picture.innerHTML = context;
    setAttribute(this.picture, "aria-label", chart.description);
    this.points.show(chart.trials ? [] : allPoints(chart).filter(isReady), figure.places, chart.metric);
    this.#choose(this.wanted);
  }

  #choose(id) {
    const { chart, pinned } = this.data;
    const points = allPoints(chart);
    const chosen = points.find((point) => point.id === id) ?? points.find((point) => point.best) ?? points[0];
    this.wanted = id;
    this.menu.value = chosen?.id;
    this.points.choose(chosen && isReady(chosen) ? chosen.id : points.find(isReady)?.id);
    const shown = [chosen?.runs ?? [], chart.metric, pinned.cards.map((card) => card.key), pinned.most];
    this.#fill(this.table, shown, () => runTable(...shown));
  }

  // A part is built again only when what it shows has changed. The focus stays at its place in it.
  #fill(part, shown, build) {
    if (this.#filledFrom.get(part) === (shown = JSON.stringify(shown))) return;
    this.#filledFrom.set(part, shown);
    const stops = () => [...part.querySelectorAll("a, button")];
    const focused = stops().indexOf(part.getRootNode().activeElement);
    part.replaceChildren(...build());
    if (focused >= 0) (stops()[focused] ?? stops().at(-1) ?? this.menu).focus();
  }

  // In the light theme, since it is bound for paper.
  #save(format) {
    const [margin, { width, height }] = [12, this.figure];
    savePicture("oamrf-tune", format.toLowerCase(), width + 2 * margin, height + 2 * margin, (context) => {
      context.fillStyle = THEMES.light.card;
      context.fillRect(0, 0, width + 2 * margin, height + 2 * margin);
      context.translate(margin, margin);
      this.figure.paint(context, THEMES.light);
    });
  }

  #listen() {
    const pointAt = (event) => event.target.closest("[data-point]")?.dataset;
    const pin = (key) => this.send("pin", `${key} ${Date.now()}`); // the time makes a second press a change too
    const on = (name, hear) => this.node.addEventListener(name, hear);
    on("pointerover", (event) => {
      clearTimeout(this.dwell);
      const id = !this.node.querySelector(".point:focus-visible") && pointAt(event)?.point;
      if (id) this.dwell = setTimeout(() => this.#choose(id), DWELL_MS);
    });
    on("focusin", (event) => pointAt(event) && this.#choose(pointAt(event).point));
    on("click", (event) => event.target.dataset.pin && pin(event.target.dataset.pin));
    on("keydown", (event) => {
      if (!pointAt(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key.toLowerCase() === "p") pin(pointAt(event).run);
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      this.points.links.get(neighbour(this.data.chart, pointAt(event).point, event.key)?.id)?.focus();
    });
    // Streamlit tells a component neither of a change of size nor of one of theme.
    const isStale = () => this.width !== this.node.clientWidth || this.theme !== themeAround(this.node);
    setInterval(() => this.node.isConnected && isStale() && this.#draw(), 200);
  }
}

const view = new TuneView(); // one for the page, so that it survives being mounted afresh

export default function ({ data, parentElement, setStateValue }) {
  if (view.node.parentNode !== parentElement) parentElement.append(view.node);
  view.update(data, setStateValue);
}

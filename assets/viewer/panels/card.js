// A panel: its title, its canvases and its caption.
import { el, iconButton, setAttribute, setText } from "../../common/dom.js";

const SMALL_PRINT = 0.86; // of the size of the words around a canvas

// A canvas that follows its size on the page, at the screen's own resolution.
export class Surface {
  width = 0;
  height = 0;

  constructor(viewer, attributes) {
    this.canvas = el("canvas", attributes);
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      this.textSize = SMALL_PRINT * parseFloat(getComputedStyle(this.canvas).fontSize);
      viewer.redraw();
    }).observe(this.canvas);
  }

  get visible() {
    return this.width > 0 && this.height > 0;
  }

  // Calls `painter(context, width, height, textSize)`, but only if one of the inputs, or the size, has changed.
  paint(inputs, painter) {
    const all = [this.width, this.height, devicePixelRatio, ...inputs];
    if (!this.visible || sameItems(all, this.painted)) return;
    this.painted = all;
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    // After every panel has set its words: choosing a font makes the browser lay out whatever has changed.
    queueMicrotask(() => {
      const context = this.canvas.getContext("2d");
      context.reset();
      context.scale(width / this.width, height / this.height);
      painter(context, this.width, this.height, this.textSize);
    });
  }
}

export const sameItems = (some, others) => some.length === others?.length && some.every((v, k) => v === others[k]);

// Subclasses give `draw(view)`. One that can be saved as a picture also gives
// `print(view, context, width, height, textSize)`, which returns its words as `label` takes them, and the `height`
// that it used if that is less.
export class Card {
  constructor(viewer, id, kind) {
    Object.assign(this, { viewer, id });
    this.title = el("h3");
    this.badge = el("span", { class: "badge" });
    this.lead = el("strong", { class: "lead" });
    this.caption = el("span", { class: "caption" });
    const enlarge = iconButton("enlarge", "Enlarge", ({ detail: clicks }) =>
      viewer.enlarge(id, clicks ? null : enlarge),
    );
    const save = (format) => {
      const onclick = () => viewer.exports.savePanel(this, format.toLowerCase());
      return el("button", { "aria-label": `Save as ${format}`, title: `Save as ${format}`, onclick }, format);
    };
    this.tools = el("span", { class: "tools" }, enlarge, save("PNG"), save("SVG"));
    this.header = el("header", {}, this.title, this.badge);
    this.stage = el("div", { class: "stage" });
    this.footer = el("footer", {}, this.lead, this.caption);
    const parts = [this.header, this.stage, this.footer, this.tools];
    this.node = el("section", { class: `card ${kind}`, "data-panel": id }, ...parts);
  }

  // `lead` opens the caption in bold: what a reader must not miss, such as a method's transform.
  label({ title, badge = "", lead = "", caption = "", hint = "" }) {
    setText(this.title, title);
    setText(this.badge, badge);
    setText(this.lead, lead);
    setText(this.caption, caption);
    setAttribute(this.node, "aria-label", title);
    setAttribute(this.title, "title", hint);
  }
}

// A panel that is one canvas. Subclasses give `words(view)`, `inputs(view)` and `paint`, with the arguments of `print`.
export class CanvasCard extends Card {
  constructor(viewer, id, kind = id) {
    super(viewer, id, `drawing ${kind}`);
    this.surface = new Surface(viewer, { role: "img" });
    this.stage.append(this.surface.canvas);
  }

  draw(view) {
    if (!this.surface.visible) return;
    const words = this.words(view);
    this.label(words);
    this.node.classList.toggle("lit", view.lit.includes(this.id));
    setAttribute(this.surface.canvas, "aria-label", words.spoken ?? words.title);
    this.surface.paint([view.theme, ...this.inputs(view)], (...canvas) => this.paint(view, ...canvas));
  }

  print(view, ...canvas) {
    this.paint(view, ...canvas);
    return this.words(view);
  }
}

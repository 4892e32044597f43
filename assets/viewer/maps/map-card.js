// A panel that draws a map through the shared lens, with its legend.
//
// `mapOf(view, window)` says what there is to show at one moment: the card's words and, once there is a picture:
//   colour(site)   the packed colour of a site, which depends only on what is listed in `inputs`
//   readout(site)  the value under the pointer, in words
//   scale or key   its legend, if it needs one
//   overlay        anything drawn over the cells
//   lens           its own, if it is not on the image's grid
// Until then it may give a `message`, or the `track` that it waits for. `method` is the track whose picture it is.
import { lineStyle, write } from "../../charts/marks.js";
import { el, setAttribute, setText } from "../../common/dom.js";
import { Card, Surface, sameItems } from "../panels/card.js";
import { LEGEND_WIDTH, paintLegend } from "./legend.js";

const DRAG_PIXELS = 4;
const SCROLL_PAUSE_MS = 400;

export class MapCard extends Card {
  #raster = el("canvas");
  #rasterInputs = null;

  constructor(viewer, id, mapOf) {
    super(viewer, id, "map");
    this.mapOf = mapOf;
    this.surface = new Surface(viewer, { class: "cells", role: "img" });
    this.legend = new Surface(viewer, { class: "legend", "aria-hidden": "true", hidden: "" });
    this.message = el("p", { class: "message" });
    this.readout = el("output", { class: "readout", "aria-live": "off" });
    const cancel = () => viewer.stream.cancel(this.map.method);
    this.cancel = el("button", { class: "cancel", hidden: "", onclick: cancel }, "Cancel");
    this.stage.append(this.surface.canvas, this.legend.canvas, this.message, this.readout, this.cancel);
    followPointer(viewer, this.surface.canvas, (...drag) => this.drag(...drag));
  }

  draw(view) {
    if (!this.surface.visible) return;
    const { lens, theme } = view;
    const map = (this.map = this.mapOf(view, lens.window(this.surface.width)));
    const hover = map.colour && !map.lens ? lens.hover : null;
    const marked = map.colour && map.isCoefficients ? view.marked : null;
    this.label(map);
    setText(this.readout, hover === null ? "" : map.readout(hover));
    setText(this.message, map.colour ? "" : absence(map, view));
    setAttribute(this.surface.canvas, "aria-label", map.title);
    this.node.classList.toggle("lit", view.lit.includes(this.id));
    this.node.style.setProperty("--series", map.method ? lineStyle(theme, map.method.about.style).colour : "");
    this.cancel.hidden = !(map.method && this.viewer.canCancel(map.method));
    if (map.colour) this.legend.canvas.hidden = !(map.scale || map.key);
    const marks = [lens.zoom, lens.left, lens.top, hover, marked];
    this.surface.paint([theme, ...marks, ...(map.inputs ?? [])], (context, width, height, size) => {
      this.#paintCells(context, width, height, size, map, view);
      if (marked !== null) outlineSite(context, lens.window(width), marked, 3);
      if (hover !== null) outlineSite(context, lens.window(width), hover, 0);
    });
    const legend = [theme, map.scale?.colours, String(map.scale?.labels), String(map.key)];
    this.legend.paint(legend, (context, _, height, size) => paintLegend(context, height, map, theme, size));
  }

  drag(by) {
    this.viewer.lens.panBy(...by);
  }

  print(view, context, width, height, size) {
    const { lens, theme } = view;
    const map = this.mapOf(view, lens.window(width));
    const beside = map.scale || map.key ? LEGEND_WIDTH * size + 4 : 0;
    const side = Math.min(width - beside, (height * lens.width) / lens.height);
    const tall = (side * lens.height) / lens.width;
    this.#paintCells(context, side, tall, size, map, view);
    const style = { size, align: "center", width: side - 8 };
    if (!map.colour) write(context, absence(map, view), side / 2, tall / 2, theme.faint, style);
    context.translate(side + 4, 0);
    paintLegend(context, tall, map, theme, size);
    return { ...map, height: tall };
  }

  #paintCells(context, width, height, size, map, view) {
    context.fillStyle = view.theme.blank;
    context.fillRect(0, 0, width, height);
    if (!map.colour) return;
    const lens = map.lens ?? view.lens;
    const window = lens.window(width);
    if (!sameItems(map.inputs, this.#rasterInputs)) {
      this.#rasterInputs = map.inputs;
      paintRaster(this.#raster, lens.width, lens.height, map.colour);
    }
    context.save();
    context.beginPath();
    context.rect(0, 0, width, height);
    context.clip();
    context.imageSmoothingEnabled = window.cell * devicePixelRatio < 1.5; // dropping whole rows would mislead more
    context.drawImage(this.#raster, window.left, window.top, window.columns, window.rows, 0, 0, width, height);
    if (map.boxes) drawBoxes(context, window, map.boxes.stored, view.theme);
    map.overlay?.(context, window, size);
    context.restore();
  }
}

export function paintRaster(canvas, width, height, colour) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (canvas.image?.width !== width || canvas.image.height !== height) canvas.image = new ImageData(width, height);
  const pixels = new Uint32Array(canvas.image.data.buffer);
  for (let site = 0; site < pixels.length; site++) pixels[site] = colour(site);
  canvas.getContext("2d").putImageData(canvas.image, 0, 0);
  return canvas;
}

function absence({ message, track }, view) {
  if (message || !track) return message ?? "";
  if (track.state === "running" && !track.frames.length) return "Working…";
  if (!track.frames.length) return track.note;
  return view.phase || !view.isLive || !track.done ? "Not worked out yet." : "No such map at this iteration.";
}

function drawBoxes(context, { left, top, cell }, boxes, theme) {
  context.beginPath();
  for (let k = 0; k < boxes.length; k += 4) {
    context.rect((boxes[k + 1] - left) * cell, (boxes[k] - top) * cell, boxes[k + 3] * cell, boxes[k + 2] * cell);
  }
  Object.assign(context, { strokeStyle: theme.faint, lineWidth: 0.75 });
  context.stroke();
}

// Black around white, so that it shows on any colour.
export function outlineSite(context, window, site, margin) {
  const side = Math.max(window.cell, 4) + margin;
  for (const [strokeStyle, lineWidth] of [
    ["#000000", 2.6],
    ["#ffffff", 1.2],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect(window.x(site) - side / 2, window.y(site) - side / 2, side, side);
  }
}

// Point to read values, click to choose a site, drag to pan, and scroll or double-click to zoom.
function followPointer(viewer, canvas, drag) {
  const { lens } = viewer;
  let press = null;
  const shares = (event) => [event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight];
  const on = (name, action) =>
    canvas.addEventListener(name, (event) => viewer.act(() => action(event)), { passive: false });
  on("pointerdown", (event) => {
    press = { x: event.clientX, y: event.clientY, dragged: false };
    canvas.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    if (press && (press.dragged || Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_PIXELS)) {
      const by = [(press.x - event.clientX) / canvas.clientWidth, (press.y - event.clientY) / canvas.clientHeight];
      drag(by, shares(event));
      press = { x: event.clientX, y: event.clientY, dragged: true };
    }
    lens.hover = lens.siteAt(...shares(event));
  });
  on("pointerup", (event) => {
    if (press && !press.dragged) lens.pinned = lens.hover = lens.siteAt(...shares(event));
    press = null;
  });
  on("pointercancel", () => (press = null));
  on("pointerleave", (event) => event.pointerType === "touch" || (lens.hover = null));
  on("dblclick", (event) => (lens.zoom > 1 ? lens.reset() : lens.zoomBy(4, ...shares(event))));
  on("wheel", (event) => {
    const scrolling = performance.now() - viewer.scrolledAt < SCROLL_PAUSE_MS;
    if (scrolling || (event.deltaY >= 0 && lens.zoom === 1)) return;
    event.preventDefault();
    lens.zoomBy(Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 60) * 0.006), ...shares(event));
  });
}

// Why one coefficient is on or off: the terms of its log-odds, its neighbours, and its history.

import { drawChart } from "../../charts/chart.js";
import { textWidth, write } from "../../charts/marks.js";
import { brief, signed } from "../../common/numbers.js";
import { colourOf, cssColour, mapScale } from "../maps/colours.js";
import { drawEdges, isTree } from "../maps/graph.js";
import { outlineSite } from "../maps/map-card.js";
import { verdictOf } from "../maps/model.js";
import { Window2D } from "../state/lens.js";
import { CanvasCard } from "./card.js";
import { termsAt } from "./log-odds.js";

const NEIGHBOURHOOD = 5;
const LINES_FOR_HISTORY = 6; // with less room left than this, only the terms are drawn

export class InspectorCard extends CanvasCard {
  words(view) {
    const { layers, site, lens } = view;
    if (!layers.support) return { title: "Why on or off?", caption: "There is no support to explain yet." };
    const [chance, verdict, terms] = [layers.support.at(site), verdictOf(layers, site), termsAt(view, site)];
    const state = chance > 0.5 ? "on" : "off";
    const place = `Row ${Math.floor(site / lens.width)}, column ${site % lens.width}${verdict && `: ${verdict}`}.`;
    const older = "The maps of the step before set it; “now” is what they have become.";
    const spoken = terms.map(
      ({ label, by, now }) => `${label} ${signed(by)}${now == null ? "" : ` (now ${signed(now)})`}`,
    );
    return {
      title: terms.length ? `Why is it ${state}?` : `This one is ${state}`,
      badge: chance > 0.999 ? "p > 0.999" : `p = ${brief(chance, chance > 0.99 ? 3 : 2)}`,
      caption: `${place} ${terms.some(({ now }) => now != null) ? older : "Click a map to ask about another."}`,
      spoken: `${place} ${spoken.join(", ")}`,
    };
  }

  inputs(view) {
    return [view.version, view.site, view.now, view.phase];
  }

  paint(view, context, width, height, small) {
    if (!view.layers.support) return;
    const [terms, size] = [termsAt(view, view.site), Math.min(1.1 * small, width / 19)];
    const hasHistory = height - 1.8 * size * terms.length > LINES_FOR_HISTORY * size;
    const used = Math.min(
      terms.length * Math.min(Math.max(height / (hasHistory ? 10 : 4), 1.8 * size), 4 * size),
      height,
    );
    if (terms.length) drawTerms(context, width, used, terms, view.theme, size);
    if (!hasHistory) return;
    const side = Math.min(height - used - 2 * size, 0.45 * width);
    const top = (used + 2 * size + height - side) / 2;
    write(context, "Neighbours", 0, top - 0.8 * size, view.theme.faint, { size: small });
    write(context, "Probability so far", side + 12, top - 0.8 * size, view.theme.faint, { size: small });
    context.translate(0, top);
    drawNeighbours(context, side, view);
    context.translate(side + 10, 0);
    drawHistory(context, width - side - 10, side, view, small);
  }
}

function drawTerms(context, width, height, terms, theme, size) {
  const ends = terms.flatMap(({ from, by }) => [from, from + by]);
  const [low, high] = [Math.min(-1, ...ends), Math.max(1, ...ends)];
  const left = Math.min(0.4 * width, Math.max(...terms.map(({ label }) => textWidth(context, label, size))) + size);
  const edge = width - (terms.some(({ now }) => now != null) ? 5.2 * size : 0);
  const [right, row] = [edge - 3.6 * size, height / terms.length];
  const x = (value) => left + ((value - low) / (high - low)) * (right - left);
  terms.forEach(({ label, from, by, now, isTotal }, k) => {
    const [y, style] = [(k + 0.5) * row, { size, weight: isTotal ? 600 : null }];
    context.fillStyle = theme.rule;
    if (isTotal) context.fillRect(0, k * row, width, 1);
    context.fillStyle = by > 0 ? theme.on : theme.off;
    context.fillRect(Math.min(x(from), x(from + by)), y - 0.28 * row, Math.max(1, Math.abs(x(by) - x(0))), 0.56 * row);
    write(context, label, 0, y, theme.text, { ...style, width: left - 4 });
    write(context, signed(by), edge, y, theme.text, { ...style, align: "right" });
    if (now != null) write(context, `now ${signed(now)}`, width, y, theme.faint, { size: 0.9 * size, align: "right" });
  });
  context.fillStyle = theme.faint;
  context.fillRect(x(0) - 0.5, 0, 1, height);
}

function drawNeighbours(context, side, { layers: { support, edges }, site, lens, theme }) {
  const [left, top] = [site % lens.width, Math.floor(site / lens.width)].map((at) => at - (NEIGHBOURHOOD >> 1));
  const window = new Window2D(lens.width, left, top, NEIGHBOURHOOD, NEIGHBOURHOOD, side);
  const [scale, { cell }] = [mapScale(theme, "probability"), window];
  context.save();
  context.beginPath();
  context.rect(0, 0, side, side);
  context.clip();
  for (const other of window.sites(support.length)) {
    context.fillStyle = cssColour(colourOf(scale, 0.6 * support.at(other)));
    context.fillRect(window.x(other) - cell / 2, window.y(other) - cell / 2, cell - 1, cell - 1);
  }
  outlineSite(context, window, site, -2);
  if (edges && !isTree(edges)) drawEdges(context, window, edges, theme.text, [site]);
  context.restore();
}

function drawHistory(context, width, height, { main, site, theme, now, layers }, size) {
  const known = main.frames.filter((frame) => frame.layers.support);
  const points = known.map((frame) => [frame.iteration, frame.layers.support.at(site)]);
  const series = [{ points, colour: theme.on, dot: [now, layers.support.at(site)] }];
  drawChart(context, width, height, theme, { series, cursor: now, rangeY: [0, 1], size });
}

// The whole figure: a legend above panels of curves, or of heat maps. The page shows the very drawing that it saves.
import { drawChart } from "../charts/chart.js";
import { drawColourBar, drawHeatMap } from "../charts/heat.js";
import { drawLine, legend, lineStyle, write } from "../charts/marks.js";
import { brief } from "../common/numbers.js";

const LEAST_PANEL_WIDTH = 20; // in letter heights
const LIMIT = { label: "Theoretical limit of l1 recovery", colour: "#ff5c3c", dash: [7, 5] };

export const allPoints = (chart) => chart.panels.flatMap((panel) => panel.series.flatMap((series) => series.points));
export const isReady = (point) => point.mean != null;

export function formatted(value, metric) {
  if (metric.name === "success") return `${Math.round(100 * value)}%`;
  if (metric.name === "cpu_seconds") return brief(value, 2);
  const decimals = Math.abs(value) >= 100 ? 0 : ({ ssim: 2, iterations: 0 }[metric.name] ?? 1);
  return value.toFixed(decimals).replace("-", "−");
}

export class Figure {
  // Where each point was drawn, by its id: `x`, `y` and, for a cell, its `wide` and `tall`.
  places = new Map();

  // The panels share `room` in height if they can. `context` measures the legend.
  constructor(chart, width, room, size, context) {
    Object.assign(this, { chart, width, size });
    const count = chart.panels.length;
    const down = Math.ceil(count / Math.max(1, Math.floor(width / (LEAST_PANEL_WIDTH * size))));
    this.across = Math.ceil(count / down);
    this.top = this.#legend(context, { name: "light" }).height + size * (chart.heat ? 2 : 0.5);
    const wide = width / this.across;
    this.panel = { wide, tall: Math.round(Math.max(19 * size, Math.min(1.15 * wide, (room - this.top) / down))) };
    this.height = Math.ceil(this.top + down * this.panel.tall);

    const ends = (point) =>
      chart.heat ? [point.mean] : [point.mean, point.low ?? point.mean, point.high ?? point.mean];
    const values = chart.metric.name === "success" ? [0, 1] : allPoints(chart).filter(isReady).flatMap(ends);
    this.log = chart.metric.name === "cpu_seconds";
    this.range = values.length ? [Math.min(...values), Math.max(...values)] : [1, 1];
    if (this.log) this.range = this.range.map((value) => Math.max(value, 1e-4));
  }

  paint(context, theme) {
    const { chart, size, range } = this;
    this.#legend(context, theme).draw(chart.heat ? 1.6 * size : 0);
    if (chart.heat) {
      const [low, high] = range.map((value) => formatted(value, chart.metric));
      drawColourBar(context, [`${chart.metric.title}: ${low}`, high], 0.7 * size, theme, size);
    }
    chart.panels.forEach((panel, k) => {
      const { wide, tall } = this.panel;
      const heading = panel.title ? 1.7 * size : 0;
      const [left, top] = [(k % this.across) * wide, this.top + Math.floor(k / this.across) * tall + heading];
      context.save();
      context.translate(left, top);
      const how = { size, weight: 600, align: "center", width: wide - 3 * size };
      if (heading) write(context, panel.title, (wide + 3 * size) / 2, -0.7 * size, theme.text, how);
      const canvas = [context, wide, tall - heading - size / 2, theme];
      const drawn = chart.heat ? this.#heatMap(...canvas, panel) : this.#curves(...canvas, panel);
      for (const [point, place] of drawn) {
        if (point.best) markBest(context, place, theme, size);
        this.places.set(point.id, { ...place, x: left + place.x, y: top + place.y });
      }
      context.restore();
    });
  }

  #legend(context, theme) {
    const { chart } = this;
    const named = new Map(chart.panels.flatMap((panel) => panel.series.map((series) => [series.name, series])));
    const entries = [...named.values()].map((series) => ({ ...pen(series, theme), label: series.name }));
    return legend(context, chart.heat ? (chart.limit ? [LIMIT] : []) : entries, this.width, theme, this.size);
  }

  #curves(context, width, height, theme, panel) {
    const { chart, size } = this;
    const axis = panel.x ?? chart.x;
    // Series stand a little apart, so that no marker or bar hides another.
    const gaps = axis.at.slice(1).map((at, k) => at - axis.at[k]);
    const room = (0.6 * Math.min(1, ...gaps)) / panel.series.length;
    const step = chart.trials ? 0 : Math.min(room, ((axis.named ? 1.3 : 0.35) * size) / width);
    const series = panel.series.map((one, k) => {
      const ready = one.points.filter(isReady);
      const across = (point) => axis.at[point.column] + step * (k - (panel.series.length - 1) / 2);
      const bar = ({ low, high }) => (low < high ? [low, high] : []);
      const points = ready.map((point) => [across(point), point.mean, ...bar(point)]);
      const joined = points.filter((_, at) => !one.scatter && axis.joined[ready[at].column]);
      return { ...pen(one, theme), ready, points, joined };
    });
    const inset = axis.named ? 0.5 / Math.max(axis.at.length - 1, 1) : (step * panel.series.length) / 2 + size / width;
    const { x, y } = drawChart(context, width, height, theme, {
      series,
      size,
      rangeX: [-inset, 1 + inset],
      rangeY: this.range,
      logY: this.log,
      ticksX: axis.at.map((at, k) => [at, axis.labels[k]]).filter(([, label]) => label),
      titleX: axis.title,
      titleY: chart.metric.title,
      formatY: chart.metric.name === "success" ? (value) => formatted(value, chart.metric) : undefined,
    });
    return series.flatMap(({ ready, points }) =>
      points.map(([across, up], k) => [ready[k], { x: x.pixel(across), y: y.pixel(up) }]),
    );
  }

  #heatMap(context, width, height, theme, panel) {
    const { chart, size } = this;
    const bend = this.log ? (value) => Math.log(Math.max(value, 1e-4)) : (value) => value;
    const [low, high] = this.range.map(bend);
    const cells = panel.series.flatMap(({ row, points }) =>
      points.map((point) => {
        const known = isReady(point) && {
          share: (bend(point.mean) - low) / (high - low || 1),
          text: formatted(point.mean, chart.metric),
        };
        return { point, row, column: point.column, text: point.failed ? "×" : "", ...known };
      }),
    );
    const axes = { labelsX: chart.x.labels, labelsY: chart.y.labels, titleX: chart.x.title, titleY: chart.y.title };
    const { x, y } = drawHeatMap(context, width, height, theme, { cells, size, ...axes });
    const limit = (chart.limit ?? []).map(([column, row]) => [x.pixel(column), y.pixel(row)]);
    drawLine(context, limit, LIMIT, this.size);
    const [wide, tall] = [x.pixel(1) - x.pixel(0), y.pixel(0) - y.pixel(1)];
    return cells
      .filter(({ point }) => isReady(point))
      .map(({ point, column, row }) => [point, { x: x.pixel(column), y: y.pixel(row), wide, tall }]);
  }
}

function pen(series, theme) {
  return { ...lineStyle(theme, series.style), marked: true, hollow: series.kept > 0, thin: series.kept > 0 };
}

// A ring round a point, or a frame round a cell.
function markBest(context, { x, y, wide, tall }, theme, size) {
  context.beginPath();
  if (wide) context.rect(x - wide / 2 + 1, y - tall / 2 + 1, wide - 2, tall - 2);
  else context.arc(x, y, 0.7 * size, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: wide ? LIMIT.colour : theme.text, lineWidth: wide ? 3 : 1.5 });
  context.stroke();
}

// The line chart. It draws on a canvas's 2D context or, to make an SVG, on the stand-in for one in svg.js.
import { brief } from "../common/numbers.js";
import { Axis } from "./axis.js";
import { drawLabelsAcross, drawLine, drawMarker, drawTitles, legend, titleRoom, write } from "./marks.js";

// Draws `chart` and returns its axes, `x` and `y`. Only `series` is needed. Each series has:
//   points          [x, y] for each; with `marked`, each gets a marker, and [x, y, low, high] gets a bar too
//   colour, dash    as from `lineStyle`; also `marker`, `thin` and `hollow`
//   label           its entry in the legend, if it has one
//   joined          the points that the line goes through, if not all
//   dot             a place to mark, such as the present iteration
// `ticksX` are [value, text], in place of round numbers. `cursor` is a value of x to draw a line at.
export function drawChart(context, width, height, theme, chart) {
  const { series, cursor, logX, logY, rangeX, rangeY, ticksX, size = 10.5 } = chart;
  const { formatX = brief, formatY = (value) => brief(value, 5), leastStepX = 1 } = chart;
  const key = legend(context, series, width, theme, size);
  const foot = height - key.height;
  const points = series.flatMap((line) => line.points);
  const along = (index) => points.map((point) => point[index]);

  const y = new Axis(along(1), logY, foot - titleRoom(chart.titleX, size) - size - 7, 4, rangeY);
  y.pad(0.06);
  const ticksY = y.ticks(2.2 * size).map((tick) => [y.pixel(tick), formatY(tick)]);
  const left = titleRoom(chart.titleY, size) + 0.55 * size * Math.max(2, ...ticksY.map(([, text]) => text.length)) + 5;
  const x = new Axis(along(0), logX, left, width - 8, rangeX);
  const across = ticksX ?? x.ticks(4 * size, leastStepX).map((tick) => [tick, formatX(tick)]);

  for (const [pixel, text] of ticksY) {
    context.fillStyle = theme.rule;
    context.fillRect(x.from, Math.round(pixel), x.to - x.from, 1);
    write(context, text, left - 4, pixel, theme.faint, { size, align: "right" });
  }
  const labels = across.map(([tick, text]) => [x.pixel(tick), text]);
  drawLabelsAcross(context, labels, y.from + size / 2 + 4, width, theme, size);
  drawTitles(context, chart, x, y, foot, theme, size);
  key.draw(foot);
  if (cursor != null) {
    context.fillStyle = theme.faint;
    context.fillRect(Math.round(x.pixel(cursor)) - 0.5, y.to, 1, y.from - y.to);
  }
  context.save();
  context.beginPath();
  context.rect(x.from - 4, 0, width, y.from);
  context.clip();
  drawSeries(context, series.toReversed(), ([a, b]) => [x.pixel(a), y.pixel(b)], theme, size);
  context.restore();
  return { x, y };
}

function drawSeries(context, series, place, theme, size) {
  for (const line of series) drawLine(context, (line.joined ?? line.points).map(place), line, size);
  for (const line of series) {
    if (line.dot) drawMarker(context, place(line.dot), Math.max(3, size / 4), { colour: line.colour }, theme);
    for (const [x, y, ...ends] of line.marked ? line.points : []) {
      const bar = ends.map((end) => place([x, end]));
      drawLine(context, bar, { colour: line.colour, thin: true }, size);
      drawMarker(context, place([x, y]), size / 3, line, theme);
    }
  }
}

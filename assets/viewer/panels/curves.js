// The charts. Those of a run have a cursor that follows the timeline and can be dragged.
import { drawChart } from "../../charts/chart.js";
import { lineStyle } from "../../charts/marks.js";
import { brief, counted, decibels, duration, percent } from "../../common/numbers.js";
import { CanvasCard } from "./card.js";

const HIGHEST_DB = 120; // beyond this an estimate is exact but for rounding
const LONGEST_LINEAR_RUN = 60;
const SMALLEST_SHARE = 1e-4;
const LINES_FOR_AXIS_TITLES = 18; // in a lower chart, its title has to serve
const LINES_FOR_LEGEND = 11; // and in a lower one still, the dots beside the methods' names
const PROMISED_COVERAGE = 0.9;

export class ChartCard extends CanvasCard {
  constructor(viewer, id, chartOf) {
    super(viewer, id, "chart");
    this.chartOf = chartOf;
    for (const name of ["pointerdown", "pointermove"]) {
      this.surface.canvas.addEventListener(name, (event) => event.buttons && this.#seek(event.offsetX));
    }
  }

  words(view) {
    return (this.chart = this.chartOf(view));
  }

  inputs(view) {
    return [view.version, view.now, view.axis, view.phase];
  }

  paint({ theme, shows }, context, width, height, size) {
    const chart = { ...this.chart, size };
    if (height < LINES_FOR_AXIS_TITLES * size) chart.titleX = chart.titleY = "";
    if (height < LINES_FOR_LEGEND * size && shows("estimate-1"))
      chart.series = chart.series.map((line) => ({ ...line, label: "" }));
    this.xAxis = drawChart(context, width, height, theme, chart).x;
  }

  print(view, context, width, height, size) {
    const chart = this.chartOf(view);
    drawChart(context, width, height, view.theme, { ...chart, size });
    return chart;
  }

  #seek(pixel) {
    const { timeline } = this.viewer;
    if (!this.chart?.seeks) return;
    const distances = timeline.ticks.map((tick) => Math.abs(this.xAxis.pixel(tick) - pixel));
    this.viewer.act(() => timeline.seek(distances.indexOf(Math.min(...distances))));
  }
}

function curve(view, index, axis, scoreOf) {
  const [track, frame] = [view.recording.tracks[index], view.frames[index]];
  const points = track.frames.map((each) => [each[axis], scoreOf(each)]).filter(([, value]) => value != null);
  const dot = frame && scoreOf(frame) != null ? [frame[axis], scoreOf(frame)] : null;
  return { points, dot, ...lineStyle(view.theme, track.about.style) };
}

function reference(view, scoreOf) {
  return { ...curve(view, 0, "iteration", scoreOf), dot: null, colour: view.theme.faint, dash: [4, 3] };
}

function along(view, axis, series) {
  const seeks = axis === view.axis;
  const chart = { series, seeks, cursor: seeks ? view.now : null };
  if (axis === "seconds") return { ...chart, titleX: "Processor time", logX: true, formatX: duration };
  return { ...chart, titleX: "Iteration", logX: series.some(({ points }) => points.at(-1)?.[0] > LONGEST_LINEAR_RUN) };
}

function everyMethod(view, axis, scoreOf) {
  const { tracks } = view.recording;
  const labelled = (track, k) => ({ ...curve(view, k, axis, scoreOf), label: tracks.length > 1 && track.about.label });
  return tracks.map(labelled).filter(({ points }) => points.length);
}

export function psnrChart(view, axis) {
  const series = everyMethod(view, axis, ({ psnr }) => (psnr == null ? null : Math.min(psnr, HIGHEST_DB)));
  return {
    title: `PSNR against ${axis === "seconds" ? "time" : "iteration"}`,
    titleY: "PSNR (dB)",
    hint: "The quality of the estimate in dB; higher is better.",
    caption: axis === "seconds" ? "In dB; higher is better. Time is the method's own processor time." : "",
    badge: view.isLive && view.frames[0]?.psnr != null ? decibels(view.frames[0].psnr) : "",
    ...along(view, axis, series),
  };
}

export function residualChart(view) {
  const scoreOf = ({ residual }) => residual;
  const axis = view.axis === "seconds" ? "seconds" : "iteration";
  const series = view.isLive ? [curve(view, 0, axis, scoreOf)] : everyMethod(view, axis, scoreOf);
  const now = view.frames[0]?.residual;
  return {
    title: "Residual",
    titleY: "‖y − Ax‖ / ‖y‖",
    caption: "The share of the measurements left unexplained.",
    badge: view.isLive && now != null ? brief(now, 2) : "",
    logY: true,
    ...along(view, axis, series),
  };
}

export function noiseChart(view) {
  const actual = reference(view, (frame) => frame.true_noise || null);
  const now = view.frames[0]?.noise;
  return {
    title: "Noise",
    titleY: "Standard deviation",
    caption: `The noise in y, as learned.${actual.points.length ? " The true level is dashed." : ""}`,
    badge: now == null ? "" : brief(now, 2),
    logY: true,
    ...along(view, "iteration", [curve(view, 0, "iteration", ({ noise }) => noise), actual]),
  };
}

export function coverageChart(view) {
  view.extra("bars");
  const series = [curve(view, 0, "iteration", ({ coverage }) => coverage), reference(view, () => PROMISED_COVERAGE)];
  const now = view.frames[0]?.coverage;
  return {
    title: "Do the error bars hold?",
    titleY: "Pixels covered",
    caption: "The share of true pixels inside the 90% bars. Below the dashes, the method is too sure.",
    badge: now == null ? "" : percent(now),
    rangeY: [0, 1],
    formatY: percent,
    ...along(view, "iteration", series),
  };
}

export function readingsChart(view) {
  const y = view.extra("measured")?.frames[0]?.layers.y;
  const points = Array.from({ length: y?.length ?? 0 }, (_, k) => [k + 1, y.at(k)]);
  const count = view.recording.heading.measurements;
  const part = y?.length < count ? " These are the first of them." : "";
  return {
    title: "Measurements, y",
    titleX: "Pattern",
    titleY: "Reading",
    badge: counted(count, "value"),
    caption: `One number for each pattern: all that a method is told about the image.${part}`,
    series: [{ points, colour: view.theme.on, thin: true }],
  };
}

export function decayChart(view) {
  const { heading, transforms } = view.recording;
  const layers = view.extra("decay")?.frames[0]?.layers ?? {};
  const series = Object.entries(transforms).flatMap(([name, { title, style }]) => {
    const sizes = layers[`decay ${name}`];
    if (!sizes) return [];
    const points = Array.from(layers.ranks.stored, (rank, at) => [rank, sizes.at(at)]);
    return [{ label: title, points, ...lineStyle(view.theme, style) }];
  });
  return {
    title: "Decay in each transform",
    titleX: "Rank",
    titleY: "Size",
    caption: "The image's coefficients, largest first. The sooner they fall, the better. The line marks M.",
    series,
    cursor: Math.min(heading.measurements, heading.pixels),
    logX: true,
    logY: true,
    rangeY: [SMALLEST_SHARE, 1],
  };
}

// Heat maps. Lightness rises with the value, and each cell shows its number where there is room.

const VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"];

function shade(at) {
  const place = Math.min(Math.max(at, 0), 0.9999) * (VIRIDIS.length - 1);
  const below = Math.floor(place);
  return `color-mix(in srgb, ${VIRIDIS[below + 1]} ${Math.round(100 * (place - below))}%, ${VIRIDIS[below]})`;
}

function heatScale(chart) {
  return scaleOf(allPoints(chart).flatMap((point) => point.mean ?? []), chart.metric);
}

function heatLegend(chart, scale) {
  const dashes = ["path", { class: "limit", d: "M0,8H40" }];
  const bar = [
    ["span", {}, `${chart.metric.title}: ${scale.ticks[0]?.label ?? ""}`],
    ["span", { class: "ramp", style: `background: linear-gradient(to right, ${VIRIDIS})` }],
    ["span", {}, scale.ticks.at(-1)?.label ?? ""],
  ];
  const theory = [["svg", { width: 40, height: 16, "aria-hidden": true }, [dashes]], ["span", {}, "Theoretical limit of l1 recovery"]];
  return [["span", {}, bar], chart.limit && ["span", {}, theory]];
}

function heatPanel(panel, view, scale, width, height) {
  const { chart } = view.data;
  const left = 32 + 7 * Math.max(...chart.y.labels.map((label) => label.length));
  const box = { left, right: width - 4, top: 4, bottom: height - 46 };
  const wide = (box.right - box.left) / chart.x.labels.length;
  const tall = (box.bottom - box.top) / chart.y.labels.length;
  const x = (column) => box.left + (column + 0.5) * wide;
  const y = (row) => box.bottom - (row + 0.5) * tall;

  const cell = (point, row) => {
    const frame = { x: x(point.column) - wide / 2 + 1, y: y(row) - tall / 2 + 1, width: wide - 2, height: tall - 2 };
    const centre = { x: x(point.column), y: y(row) + 4, class: "middle cell" };
    if (!point.runs.length) {
      return ["g", { "data-key": point.id }, [["rect", { ...frame, class: "empty" }], point.failed && ["text", centre, "×"]]];
    }
    const [at, text] = [scale.at(point.mean), formatted(point.mean, chart.metric)];
    const fits = wide > 6.5 * text.length + 2 && tall > 13;
    return pointLink(point, view, [
      ["rect", { ...frame, style: `fill: ${shade(at)}` }],
      fits && ["text", { ...centre, style: `fill: ${at > 0.5 ? "black" : "white"}` }, text],
    ]);
  };

  const beside = (height) => ({ x: box.left - 6, y: box.bottom - height + 4, class: "end" });
  const rowLabels = spacedLabels(chart.y.labels, (row) => box.bottom - y(row), () => 14, beside);
  const limit = chart.limit?.length && `M${chart.limit.map(([column, row]) => `${x(column)},${y(row)}`).join("L")}`;
  return [
    ["g", { "aria-hidden": true }, [["g", {}, rowLabels], ...xLabels(chart, box, x), yTitle(chart.y.title, box)]],
    ["g", {}, panel.series.flatMap((series) => series.points.map((point) => cell(point, series.row)))],
    limit && ["path", { class: "limit", d: limit }],
  ];
}

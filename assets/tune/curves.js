// Curves: the mean at each point, in a band that holds the middle half of the runs or more.

const MARKERS = [
  "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0",
  "M-4.5,-4.5h9v9h-9z",
  "M0,-6.5L6.5,0L0,6.5L-6.5,0z",
  "M0,-6L6,5H-6z",
  "M-2,-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
  "M0,6L6,-5H-6z",
  "M0,-7L2,-2H7L3,1L4.5,6L0,3L-4.5,6L-3,1L-7,-2H-2z",
  "M-5,-6L6,0L-5,6z",
  "M5,-6L-6,0L5,6z",
];
const DASHES = ["none", "8 4", "2 3", "10 3 2 3"];

// Colours are mixed with the text's, so that the darkest still show on a dark page.
function seriesStyle(series, chart) {
  const colour = chart.colours[series.style % chart.colours.length];
  return { style: `--series: color-mix(in srgb, ${colour} 82%, currentColor)`, class: series.kept ? "kept" : null };
}

function marker(series) {
  return ["path", { class: "marker", d: MARKERS[series.style % MARKERS.length] }];
}

function line(series, d) {
  return ["path", { class: "line", d, "stroke-dasharray": DASHES[(series.style + series.kept) % DASHES.length] }];
}

function curveLegend(chart) {
  const all = new Map(chart.panels.flatMap((panel) => panel.series.map((series) => [series.name, series])));
  return [...all.values()].map((series) => {
    const sample = ["g", seriesStyle(series, chart), [line(series, "M-20,0H20"), marker(series)]];
    const key = ["svg", { viewBox: "-20 -8 40 16", width: 40, height: 16, "aria-hidden": true }, [sample]];
    return ["span", {}, [key, ["span", {}, series.name]]];
  });
}

function curveScale(chart) {
  const points = allPoints(chart).filter((point) => point.runs.length);
  return scaleOf(points.flatMap((point) => [point.low, point.high, point.mean]), chart.metric);
}

function curvePanel(panel, view, scale, width, height) {
  const { chart } = view.data;
  const box = { left: 60, right: width - 8, top: 10, bottom: height - 46 };
  const inset = chart.x.named ? (box.right - box.left) / chart.x.at.length / 2 : 18;
  const x = (column) => box.left + inset + chart.x.at[column] * (box.right - box.left - 2 * inset);
  const y = (at) => box.bottom - at * (box.bottom - box.top);
  const grid = scale.ticks.flatMap(({ at, label }) => [
    ["path", { class: "grid", d: `M${box.left},${y(at)}H${box.right}` }],
    ["text", { x: box.left - 6, y: y(at) + 4, class: "end" }, label],
  ]);

  const drawn = panel.series.map((series, index) => {
    // Names have no order, so their points stand side by side with a bar each, and no line joins them.
    const aside = chart.x.named ? (index - (panel.series.length - 1) / 2) * Math.min(16, inset / panel.series.length) : 0;
    const points = series.points.filter((point) => point.runs.length);
    const at = (point, value) => `${x(point.column) + aside},${y(scale.at(point[value]))}`;
    const along = (value) => points.map((point) => at(point, value));
    const spread = chart.x.named || series.points.length === 1
      ? [["path", { class: "line", d: points.map((point) => `M${at(point, "low")}L${at(point, "high")}`).join("") }]]
      : points.length ? [
          ["path", { class: "band", d: `M${[...along("high"), ...along("low").reverse()].join("L")}z` }],
          line(series, `M${along("mean").join("L")}`),
        ] : [];
    const links = points.map((point) => {
      const shapes = [["circle", { class: "ring", r: 10 }], marker(series)];
      return pointLink(point, view, [["g", { transform: `translate(${at(point, "mean")})` }, shapes]]);
    });
    const group = { "data-key": series.name, ...seriesStyle(series, chart) };
    return { spread: ["g", group, spread], links: ["g", group, links] };
  });

  return [
    ["g", { "aria-hidden": true }, [["g", {}, grid], ...xLabels(chart, box, x), yTitle(chart.metric.title, box)]],
    ["g", {}, drawn.map(({ spread }) => spread)],
    ["g", {}, drawn.map(({ links }) => links)],
  ];
}

// Which panels are shown, and where. A group has a name and rows; a row has the `ids` of its panels, their `widths`
// in units of one map, and its `share` of the window's height. `room` is how many maps fit side by side.
import { sum } from "../../common/numbers.js";

const NOT_MAPS = ["image", "std", "edges", "boxes", "coefficients", "true_support", "prior_samples"];
const FIRST_MAPS = ["support", "unary", "pairwise"];
const MAPS_IN_A_ROW = 4;
const CHART = 1.6;
const SQUEEZE = 1.1; // maps a little narrower than they should be are better than another row
const MOST_CHOSEN = 5.7; // a few chosen panels are better large, in two rows

// Panels that are wider than a map. They also take up whatever a row has to spare.
const WIDTHS = new Map([
  ...["psnr", "psnr-time", "residual", "noise", "coverage", "y", "decay", "inspector"].map((id) => [id, CHART]),
  ...Object.entries({ ising: 2, prior: 3, table: 3.2, phase: 3.9 }),
]);

const when = (condition, ...ids) => (condition ? ids : []);
const widthOf = (ids) => sum(ids.map((id) => WIDTHS.get(id) ?? 1));

// The panels that each name stands for: none, if this run has nothing for them to show.
function available({ recording, main, axis }) {
  const { truth, extras, tracks } = recording;
  const byIteration = axis !== "film"; // a film keeps only its pictures
  const names = new Set(main.frames.flatMap((frame) => Object.keys(frame.layers)));
  if (extras.has("bars") && !main.done) names.add("std"); // a run's own frames have it only at the end
  const awaited = !main.frames.length && !main.done; // the panels that most methods have hold their places
  const has = (name) => names.has(name) || (awaited && [...FIRST_MAPS, "std", "edges"].includes(name));
  const layer = (name, id = name) => when(byIteration && has(name), id);
  const extra = (name, ...ids) => when(byIteration && extras.has(name), ...ids);
  const scored = (field, id) => when(awaited || main.frames.some((frame) => frame[field] != null), id);
  const everyone = (kind) => tracks.flatMap(({ state }, k) => when(state !== "failed", `${kind}-${k}`));
  const measured = extras.get("measured")?.frames[0]?.layers;
  const others = [...names].filter((name) => !NOT_MAPS.includes(name) && !FIRST_MAPS.includes(name));
  return {
    truth: when(truth, "truth"),
    measured: extra("measured", measured && !measured.measured ? "patterns" : "measured"),
    naive: extra("measured", ...when(!measured || measured.naive, "naive")),
    error: when(truth, "error"),
    split: extra("split", "measured-error", "unmeasured-error"),
    std: when(has("std"), "std"),
    coverage: when(truth && has("std") && (extras.has("bars") || main.frames[0]?.coverage != null), "coverage"),
    maps: [...FIRST_MAPS, ...others].flatMap((name) => layer(name)),
    graph: layer("edges", "graph"),
    coefficients: layer("coefficients"),
    probability: layer("true_support", "probability"),
    inspector: layer("support", "inspector"),
    prior: layer("prior_samples", "prior"),
    psnr: when(truth, "psnr"),
    "psnr-time": when(truth, "psnr-time"),
    noise: scored("noise", "noise"),
    baselines: everyone("estimate").filter((id) => id !== "estimate-0"),
    estimates: everyone("estimate"),
    errors: truth ? everyone("error") : [],
    stds: byIteration ? everyone("std") : [],
    measurements: [...extra("measured", "patterns", "y"), ...extra("decay", "decay")],
  };
}

// A row that is `total` wide. With no wide panel to fill it, it ends in a gap, so that its maps keep their size.
function row(ids, share, total = widthOf(ids)) {
  const [spare, wide] = [Math.max(total - widthOf(ids), 0), ids.filter((id) => WIDTHS.has(id)).length];
  const widths = ids.map((id) => (WIDTHS.has(id) ? WIDTHS.get(id) + spare / wide : 1));
  return { ids, share, widths: [...widths, ...when(!wide && spare >= 1, spare)] };
}

// The fewest rows, of nearly equal length, that fit.
function split(ids, room) {
  for (let count = 1; count <= ids.length; count++) {
    const cut = (k) => Math.ceil((k * ids.length) / count);
    const parts = Array.from({ length: count }, (_, k) => ids.slice(cut(k), cut(k + 1)));
    if (parts.every((part) => part.length === 1 || widthOf(part) <= room)) return parts;
  }
  return [];
}

function wrapped(ids, room, share, least = 0) {
  const parts = split(ids, room);
  const total = Math.min(Math.max(Math.min(least, Math.floor(room)), ...parts.map(widthOf)), room);
  return parts.map((part) => row(part, share ?? 1 / parts.length, total));
}

// Rows of one length, one above another, such as pictures above their errors. Too long a stack is cut into several.
function stacked(lines, room, share) {
  const parts = split([...lines[0].keys()], room);
  const under = (part) => lines.map((line) => part.map((k) => line[k]));
  const rows = parts.flatMap(under);
  return rows.map((ids) => ({ ids, share: share ?? 1 / rows.length, widths: parts[0].map(() => 1) }));
}

// Each method's panels in a column, after one for the truth. Beneath the truth go `spare` panels, or else colour bars.
function byMethod(all, kinds, hasTruth, spare = []) {
  const lead = (kind) => (kind === "estimates" ? "truth" : (spare.shift() ?? `${kind}-key`));
  return kinds.filter((kind) => all[kind].length).map((kind) => [...(hasTruth ? [lead(kind)] : []), ...all[kind]]);
}

function folds(room, shown, entries) {
  return Object.entries(entries).map(([title, ids]) => {
    const rest = ids.filter((id) => !shown.includes(id));
    return { name: "fold", title, folded: true, rows: wrapped(rest, room, 0.38, MAPS_IN_A_ROW) };
  });
}

// Three rows fill the first screen: the story, the method's own maps, and the baselines. A chart ends each of the
// last two, if there is room.
function liveGroups(view, all, room, projecting) {
  // A method may change its model as it runs. The maps that it has given up are folded away.
  const latest = view.main.frames.at(-1)?.layers;
  const current = (ids) => ids.filter((id) => !latest || latest[id === "graph" ? "edges" : id]);
  const [maps, graph] = [all.maps, all.graph].map(current);
  const std = view.main.done ? current(all.std) : all.std;
  const own = [...maps.slice(0, MAPS_IN_A_ROW - graph.length), ...graph];
  const errors = [...all.error, ...all.split, ...all.std];
  const model = (own.length ? [...own, ...std, ...all.error, ...current(all.coefficients)] : errors).slice(
    0,
    MAPS_IN_A_ROW,
  );
  const charts = [...all.inspector, ...all.psnr, "residual", ...all.noise];
  const beside = all.inspector.length || !all.psnr.length ? charts.slice(0, 2) : ["residual", "psnr"];
  const story = view.phase ? ["phase", "estimate"] : [...all.truth, ...all.measured, ...all.naive, "estimate"];
  if (view.phase && (projecting || widthOf(story) > room)) model.unshift(story.pop());

  const withChart = (ids) => Math.max(ids.length, MAPS_IN_A_ROW) + CHART;
  const fits = Math.max(withChart(model), withChart(all.baselines)) <= room;
  const limit = projecting ? Infinity : SQUEEZE * room; // a projector has no second screen to scroll to
  const line = (ids, chart, share) =>
    fits ? [row([...ids, ...when(chart, chart)], share, withChart(ids))] : wrapped(ids, limit, share, MAPS_IN_A_ROW);
  const shares = projecting ? (view.phase ? [0.64, 0.36] : [0.4, 0.3, 0.3]) : [0.42, 0.31, 0.27];
  const groups = [
    { name: "story", rows: wrapped(story, limit, shares[0]) },
    { name: "model", title: own.length ? "Model" : "Error", rows: line(model, beside[0], shares[1]) },
    {
      name: "baselines",
      title: all.baselines.length ? "Baselines" : "Curve",
      rows: line(all.baselines, beside[1], shares[2]),
    },
  ].slice(0, shares.length);
  if (projecting) return groups;
  const rest = folds(room, [...story, ...model, ...beside], {
    "Error and uncertainty": [...errors, ...all.coverage],
    "What the prior believes": [...all.prior, "ising"],
    "More maps": [...all.coefficients, ...all.probability, ...all.maps, ...all.graph],
    "More curves": [...charts, ...all["psnr-time"]],
    "The measurements": [...all.measured, ...all.naive, ...all.measurements.filter((id) => id !== all.measured[0])],
    "Table of results": ["table"],
  });
  return [...groups, { name: "charts", rows: fits ? [] : wrapped(beside, room, 0.33) }, ...rest];
}

function compareGroups(all, room, projecting) {
  const hasTruth = all.truth.length > 0;
  const curve = all["psnr-time"][0] ?? "residual";
  if (projecting) return [{ name: "chosen", rows: wrapped([...all.truth, ...all.estimates, curve], MOST_CHOSEN) }];
  return [
    { name: "methods", rows: stacked(byMethod(all, ["estimates", "errors"], hasTruth), SQUEEZE * room, 0.28) },
    { name: "judging", rows: [...wrapped(["wipe", curve], room, 0.4), row(["table"], 0)] },
    ...folds(room, [curve], {
      "Error bars": all.stds,
      "More curves": [...all.psnr, "residual"],
      "The measurements": [...new Set([...all.measured, ...all.naive, ...all.measurements])],
    }),
  ];
}

function chosenRows(names, view, all, room) {
  const expand = (some) => [...new Set(some.flatMap((name) => (Object.hasOwn(all, name) ? all[name] : [name])))];
  const kinds = ["estimates", "errors", "stds"].filter((kind) => names.includes(kind));
  const lead = when(view.phase, "phase");
  if (kinds.length < 2 || kinds[0] !== "estimates" || view.phase) {
    const rest = split(expand(names), view.phase ? room : Math.min(room, MOST_CHOSEN));
    const [total, share] = [Math.min(room, Math.max(...rest.map(widthOf))), 1 / (rest.length + lead.length)];
    return [...lead.map((id) => row([id], share)), ...rest.map((ids) => row(ids, share, total))];
  }
  const spare = expand(names.filter((name) => name !== "truth" && !kinds.includes(name)));
  const rows = stacked(byMethod(all, kinds, names.includes("truth") && all.truth.length, spare), room);
  return [...rows, ...wrapped(spare, room, rows[0]?.share)];
}

// One of the model's maps is enlarged together with the inspector, since that is where a click on it is answered.
function enlargedPanels(id, all) {
  const isOfModel = [...all.maps, ...all.graph, ...all.probability, ...all.coefficients].includes(id);
  return isOfModel ? [id, "inspector"] : [id];
}

export function groupsOf(view, { panels, enlarged, projecting, room }) {
  const all = available(view);
  const usual = () => {
    if (panels) return [{ name: "chosen", rows: chosenRows(panels, view, all, room) }];
    return view.isLive ? liveGroups(view, all, room, projecting) : compareGroups(all, room, projecting);
  };
  let groups = usual();
  // A panel stays enlarged only while the page has it.
  if (groups.some(({ rows }) => rows.some(({ ids }) => ids.includes(enlarged)))) {
    groups = [{ name: "enlarged", rows: chosenRows(enlargedPanels(enlarged, all), view, all, room) }];
  }
  const filled = groups.map((group) => ({ ...group, rows: group.rows.filter(({ ids }) => ids.length) }));
  return filled.filter(({ rows }) => rows.length);
}

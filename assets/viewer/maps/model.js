// The stepped method's own maps, in the form that map-card.js describes.
import { brief, counted, signed } from "../../common/numbers.js";
import { reachOf } from "../data/recording.js";
import { colourOf, greyScale, logScale, mapScale, packedColour } from "./colours.js";
import {
  drawEdges,
  drawTreeEdges,
  edgeCount,
  isFullGrid,
  isGrid,
  isTree,
  mostNeighbours,
  neighbourCount,
  showsLines,
} from "./graph.js";
import { drawMark } from "./legend.js";
import { scaled } from "./pictures.js";

const LEAST_CELL_FOR_MARKS = 3.8;
const DYING_AWAY = 5; // a map's largest reach in a run, over its last

function inBasis(view, map) {
  return { track: view.main, boxes: view.layers.boxes, isCoefficients: true, ...map };
}

export function coefficientsMap(view) {
  const caption = "The size of each of the estimate's coefficients.";
  const scale = logScale(10 * reachOf(view.main, "coefficients"));
  return inBasis(view, { title: "Coefficients", caption, ...scaled(view.layers.coefficients, scale, signed) });
}

export function mapInfo(track, name) {
  const title = name[0]?.toUpperCase() + name.slice(1).replaceAll("_", " ");
  return Object.hasOwn(track.about.maps, name) ? track.about.maps[name] : { title, meaning: "", scale: "signed" };
}

// One scale serves a whole run, unless the map dies away, as a residual does. Then its scale follows it down.
// Inside an iteration it fits that one, or a map that is still growing would seem blank.
export function reachAt({ main, layers, phase }, name) {
  if (phase && layers[name]?.reach) return layers[name].reach;
  const [whole, last] = [reachOf(main, name), main.frames.at(-1)?.layers[name]?.reach];
  return layers[name] && last < whole / DYING_AWAY ? Math.max(layers[name].reach, last) : whole;
}

export function solverMap(view, name) {
  const { title, meaning, scale: kind } = mapInfo(view.main, name);
  const reach = reachAt(view, name);
  const scale = kind === "picture" ? greyScale([0, reach || 1]) : mapScale(view.theme, kind, reach);
  return inBasis(view, {
    title,
    caption: meaning,
    ...scaled(view.layers[name], scale, kind === "signed" ? signed : brief),
  });
}

const VERDICTS = ["rightly off", "miss", "false alarm", "hit"];

const verdictIndex = ({ support, true_support: wanted }, site) =>
  2 * (support.at(site) > 0.5) + (wanted.stored[site] > 0);

export const verdictOf = (layers, site) => (layers.true_support ? VERDICTS[verdictIndex(layers, site)] : "");

export function supportMap(view) {
  const { support, true_support: wanted } = view.layers;
  if (!support || !wanted) return solverMap(view, "support");
  const { theme } = view;
  const colours = [theme.blank, theme.miss, theme.alarm, theme.on].map(packedColour);
  const kind = (site) => verdictIndex(view.layers, site);
  const f1 = view.frames[0].f1;
  return inBasis(view, {
    title: "Support",
    badge: f1 == null ? "" : `F1 ${f1.toFixed(2)}`,
    caption: "What is judged to be on, against what truly is.",
    key: [
      ["hit", theme.on],
      ["miss", theme.miss, "dot"],
      ["false\nalarm", theme.alarm, "cross"],
    ],
    inputs: [support, wanted, theme],
    colour: (site) => colours[kind(site)],
    readout: (site) => `${brief(support.at(site), 2)} ${VERDICTS[kind(site)]}`,
    overlay(context, window) {
      if (window.cell < LEAST_CELL_FOR_MARKS) return;
      for (const site of window.sites(support.length)) {
        const mark = [null, "dot", "cross", null][kind(site)];
        if (mark) drawMark(context, mark, window.x(site), window.y(site), window.cell);
      }
    },
  });
}

export function graphMap(view, window) {
  const { edges, support } = view.layers;
  const { theme } = view;
  const map = inBasis(view, { title: "Graph", caption: "Whom each site listens to. Zoom in for the arrows." });
  if (!edges) return view.frames[0] && !view.phase ? { ...map, message: "No edges at this iteration." } : map;
  Object.assign(map, {
    badge: counted(edgeCount(edges), "edge"),
    readout: (i) => `hears ${neighbourCount(edges, i)}`,
  });
  const [tint, on] = [mapScale(theme, "probability"), ["on", null, "tint"]];
  const colour = (site) => colourOf(tint, 0.3 * (support?.at(site) ?? 0));
  const tinted = { ...map, colour, inputs: [edges, support, theme], key: [on] };
  if (isTree(edges)) {
    return {
      ...tinted,
      title: "Quadtree",
      caption: "Active children and their parents. Point at one to see its family.",
      key: [["link", theme.on, "line"], ["family", theme.off, "line"], on],
      overlay: (context, window) => drawTreeEdges(context, window, edges, support, theme, view.lens.hover ?? view.site),
    };
  }
  if (isGrid(edges) && showsLines(window)) {
    const overlay = (context, window) => drawEdges(context, window, edges, theme.on);
    return { ...tinted, key: [["edge", theme.on, "line"], on], overlay };
  }
  // As a count, a graph that lacks only the edges beyond the border would be one flat colour.
  if (isGrid(edges) && isFullGrid(edges, view.recording.heading))
    return { ...tinted, caption: "Every site hears all its neighbours. Zoom in for the edges." };
  const most = mostNeighbours(edges);
  const scale = { ...tint, labels: [`${most}`, "edges", "0"] };
  const counts = { ...map, scale, inputs: [edges, theme] };
  counts.colour = (site) => colourOf(scale, neighbourCount(edges, site) / most);
  if (isGrid(edges)) return { ...counts, caption: "Edges at each coefficient. Zoom in to see them drawn." };
  // Distant edges, all drawn at once, would be a blot.
  const overlay = (context, window) => drawEdges(context, window, edges, theme.off, [view.lens.hover ?? view.site]);
  return { ...counts, overlay, caption: "Edges at each coefficient. Point at one to see whom it hears." };
}

// The terms that decide whether one coefficient is on.
import { signed } from "../../common/numbers.js";
import { mapInfo } from "../maps/model.js";

const MOST_TERMS = 4;
const DATA_TERMS = ["data", "evidence"];

// Each part has a `label` and a `layer`. `since` is the map that has been learned since that layer was used.
function partsOf({ layers, main }) {
  const data = DATA_TERMS.find((name) => layers[name]);
  if (data && (layers.unary || layers.unary_used || layers.pairwise)) {
    const prior = (label, name) => {
      const used = layers[`${name}_used`];
      return { label, layer: used ?? layers[name], since: used && layers[name] };
    };
    const first = { label: "Data", layer: layers[data] };
    return [first, prior("Unary", "unary"), prior("Pairwise", "pairwise")].filter(({ layer }) => layer);
  }
  const names = Object.keys(layers).filter((name) => layers[name] && main.about.maps[name]?.scale === "signed");
  return names.slice(0, MOST_TERMS).map((name) => ({ label: mapInfo(main, name).title, layer: layers[name] }));
}

function areLogOdds(parts, support) {
  for (let site = 0; site < support.length; site += 1 + (support.length >> 8)) {
    const total = parts.reduce((sum, { layer }) => sum + layer.at(site), 0);
    if (Math.abs(1 / (1 + Math.exp(-total)) - support.at(site)) > 0.02) return false;
  }
  return parts.length > 0;
}

// A waterfall: each term goes `from` where the last ended `by` its value, and `now` is its map's newer value, if any.
// Terms that neither are log-odds nor are compared with zero for a hard choice, such as the Lasso's pull, get no total.
export function termsAt(view, site) {
  const parts = view.layers.support ? partsOf(view) : [];
  const isSoft = parts.length && (view.layers.data || areLogOdds(parts, view.layers.support));
  const adds = isSoft || parts[0]?.label === "Data";
  let total = 0;
  const terms = parts.map(({ label, layer, since }) => {
    const [from, by] = [adds ? total : 0, layer.at(site)];
    total += by;
    return { label, from, by, now: since && signed(since.at(site)) !== signed(by) ? since.at(site) : null };
  });
  return adds ? [...terms, { label: isSoft ? "Log-odds" : "Total", from: 0, by: total, isTotal: true }] : terms;
}

// The site to explain until one is clicked: an active one where the model's terms count most beside the data.
export function exampleSite(track, count) {
  const layers = (track.done ? track.frames.at(-1) : track.frames[0])?.layers ?? {};
  const { support, data, pairwise, true_support: wanted } = layers;
  if (!support) return count >> 1;
  if (support.example === undefined) {
    let best = -Infinity;
    for (let site = 0; site < count; site++) {
      const isHit = support.at(site) > 0.5 && wanted?.stored[site] !== 0;
      const pull = Math.min(pairwise?.at(site) ?? 0, 5);
      const score = 1e3 * isHit + (data ? pull - Math.abs(data.at(site) - 2) : -Math.abs(site / count - 0.1));
      if (score > best) [best, support.example] = [score, site];
    }
  }
  return support.example;
}

import assert from "node:assert/strict";
import { test } from "node:test";
import { isTree, mostNeighbours } from "../../assets/viewer/maps/graph.js";
import { reachAt } from "../../assets/viewer/maps/model.js";
import { sampleIsing } from "../../assets/viewer/panels/ising.js";
import { termsAt } from "../../assets/viewer/panels/log-odds.js";
import { layerOf } from "./recordings.js";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function terms(values, maps = {}) {
  const layers = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, layerOf(value)]));
  return termsAt({ layers, main: { about: { maps } } }, 0).map(({ label, by, now }) => [label, by, now]);
}

test("the terms are those that were used, beside what their maps have become", () => {
  assert.deepEqual(terms({ support: 0.88, data: 1, unary_used: -2, unary: -2, pairwise_used: 3, pairwise: 4 }), [
    ["Data", 1, null],
    ["Unary", -2, null],
    ["Pairwise", 3, 4],
    ["Log-odds", 2, undefined],
  ]);
});

test("a hard choice has a total, and a map that is no term has none", () => {
  assert.deepEqual(terms({ support: 1, evidence: 1, unary: -2, pairwise: 3 }).at(-1), ["Total", 2, undefined]);
  assert.deepEqual(terms({ support: 1, pull: 1 }, { pull: { title: "Pull", scale: "signed" } }), [["Pull", 1, null]]);
});

test("a map keeps one scale through a run, unless it dies away or one looks inside", () => {
  const scales = (...reaches) => {
    const frames = reaches.map((reach) => ({ layers: { map: { reach } } }));
    return frames.map(({ layers }) => reachAt({ main: { frames }, layers }, "map"));
  };
  assert.deepEqual(scales(0.1, 4, 2), [4, 4, 4]);
  assert.deepEqual(scales(4, 0, 0.5, 0.01), [4, 0.01, 0.5, 0.01]);
  const frames = [0.1, 4].map((reach) => ({ layers: { map: { reach } } }));
  assert.equal(reachAt({ main: { frames }, layers: frames[0].layers, phase: {} }, "map"), 0.1);
});

test("distant edges make a tree only if no site has two parents", () => {
  const pairs = (...stored) => ({ stored, length: stored.length, offsets: [] });
  assert.ok(isTree(pairs(1, 0, 2, 0, 0, 1, 0, 2, 9, 2)));
  const graph = pairs(1, 0, 9, 0, 9, 1, 9, 20);
  assert.deepEqual([isTree(graph), mostNeighbours(graph)], [false, 3]);
});

test("Ising samples match independent sites, and Onsager's correlation of neighbours", () => {
  assert.ok(Math.abs(mean(sampleIsing(96, -1, 0, 1)) - 1 / (1 + Math.E)) < 0.02);
  const spins = Array.from(sampleIsing(96, 0, 0.3, 1), (on) => 2 * on - 1);
  const correlation = mean(spins.map((spin, site) => spin * spins[(site + 96) % spins.length]));
  assert.ok(Math.abs(correlation - 0.352) < 0.04, String(correlation));
});

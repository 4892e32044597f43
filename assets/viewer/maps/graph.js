// A solver's graph: a byte of directions for each site, or else pairs of sites, if some lie far apart.

const LEAST_CELL_FOR_LINES = 3.5;
const LEAST_CELL_FOR_ARROWS = 16;
const MOST_LONG_LINKS = 4000;

export const isGrid = (edges) => edges.offsets.length > 0;

// No site has more than one parent, which is a neighbour that comes before it.
export function isTree(edges) {
  const hasOneParent = ([site, others]) => others.filter((other) => other < site).length <= 1;
  edges.isTree ??= !isGrid(edges) && [...pairsOf(edges).outgoing].every(hasOneParent);
  return edges.isTree;
}

// The site's neighbours in the directed graph: those whose states enter its pairwise term.
function neighboursOf(edges, site) {
  if (isGrid(edges)) return edges.offsets.filter((_, bit) => (edges.stored[site] >> bit) & 1).map((o) => site + o);
  return pairsOf(edges).outgoing.get(site) ?? [];
}

function pairsOf(edges) {
  if (!edges.pairs) {
    const [outgoing, incoming] = [new Map(), new Map()];
    const add = (map, key, value) => (map.get(key) ?? map.set(key, []).get(key)).push(value);
    for (let k = 0; k < edges.length; k += 2) {
      add(outgoing, edges.stored[k], edges.stored[k + 1]);
      add(incoming, edges.stored[k + 1], edges.stored[k]);
    }
    edges.pairs = { outgoing, incoming };
  }
  return edges.pairs;
}

export function edgeCount(edges) {
  if (!isGrid(edges)) return edges.length / 2;
  edges.count ??= edges.stored.reduce((sum, bits) => sum + bitCount(bits), 0);
  return edges.count;
}

// Whether every site has all of its eight neighbours that lie inside the image.
export const isFullGrid = (edges, { height, width }) =>
  edgeCount(edges) === (3 * height - 2) * (3 * width - 2) - height * width;

function bitCount(bits) {
  let count = 0;
  for (; bits; bits &= bits - 1) count++;
  return count;
}

export function mostNeighbours(edges) {
  const longest = (most, others) => Math.max(most, others.length);
  return edges.offsets.length || [...pairsOf(edges).outgoing.values()].reduce(longest, 1);
}

export const neighbourCount = (edges, site) =>
  isGrid(edges) ? bitCount(edges.stored[site]) : neighboursOf(edges, site).length;

export const showsLines = (window) => window.cell >= LEAST_CELL_FOR_LINES;

// Once there is room, an arrow points from each site to its neighbours.
export function drawEdges(context, window, edges, colour, sites = window.sites(edges.length)) {
  const arrows = window.cell >= LEAST_CELL_FOR_ARROWS;
  context.beginPath();
  for (const site of sites) {
    const [x, y] = [window.x(site), window.y(site)];
    for (const other of neighboursOf(edges, site)) {
      let [dx, dy] = [window.x(other) - x, window.y(other) - y];
      // A chain runs off the end of one row and on at the start of the next.
      if (Math.abs(other - site) === 1 && dy) [dx, dy] = [(other - site) * window.cell, 0];
      const reach = arrows ? 1 - (0.2 * window.cell) / Math.max(Math.abs(dx), Math.abs(dy)) : 1;
      context.moveTo(x, y);
      context.lineTo(x + reach * dx, y + reach * dy);
      if (arrows) addArrowhead(context, x + reach * dx, y + reach * dy, Math.atan2(dy, dx), window.cell / 7);
    }
  }
  strokeEdges(context, colour, Math.min(Math.max(window.cell / 22, 0.6), 1.6));
}

// A whole quadtree would be a blot, so this draws faint links to the active children, and one site's family in full.
export function drawTreeEdges(context, window, edges, support, theme, site) {
  const link = (from, to) => {
    context.moveTo(window.x(from), window.y(from));
    context.lineTo(window.x(to), window.y(to));
  };
  const { outgoing, incoming } = pairsOf(edges);
  const parentOf = (child) => outgoing.get(child)?.find((other) => other < child);
  const childrenOf = (parent) => (incoming.get(parent) ?? []).filter((other) => other > parent);
  edges.coarseFirst ??= [...outgoing.keys()].sort(
    (a, b) => distanceFromCorner(window, a) - distanceFromCorner(window, b),
  );
  const isShown = (child) => parentOf(child) !== undefined && window.holds(child) && !(support?.at(child) <= 0.5);
  const children = edges.coarseFirst.filter(isShown).slice(0, MOST_LONG_LINKS);
  context.globalAlpha = Math.min(0.6, Math.max(0.04, (0.35 * window.cell * window.columns) / children.length));
  for (const child of children) {
    context.beginPath();
    link(child, parentOf(child));
    strokeEdges(context, theme.on, 0.8);
  }
  context.globalAlpha = 1;

  context.beginPath();
  for (let child = site; parentOf(child) !== undefined; child = parentOf(child)) link(child, parentOf(child));
  for (const child of childrenOf(site)) {
    link(child, site);
    for (const grandchild of childrenOf(child)) link(grandchild, child);
  }
  strokeEdges(context, theme.off, 1.4);
}

function distanceFromCorner({ gridWidth }, site) {
  return Math.max(site % gridWidth, Math.floor(site / gridWidth));
}

function addArrowhead(context, x, y, angle, size) {
  for (const turn of [-0.45, 0.45]) {
    context.moveTo(x, y);
    context.lineTo(x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn));
  }
}

function strokeEdges(context, colour, width) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke();
}

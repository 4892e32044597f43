// What every chart is made of: text, lines, markers, labels and legends.

const FONT = '"Source Sans", "Source Sans 3", system-ui, sans-serif';

// Corners at a radius of about 1, starting from the top. With an `inner` radius it is a star.
function polygon(corners, radius, turn = 0, inner = 0) {
  const count = inner ? 2 * corners : corners;
  return Array.from({ length: count }, (_, k) => {
    const [angle, reach] = [2 * Math.PI * (k / count + turn), inner && k % 2 ? inner : radius];
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  });
}

const MARKERS = {
  circle: polygon(20, 1),
  square: polygon(4, 1.25, 1 / 8),
  diamond: polygon(4, 1.3),
  up: polygon(3, 1.4),
  right: polygon(3, 1.4, 1 / 4),
  down: polygon(3, 1.4, 1 / 2),
  left: polygon(3, 1.4, 3 / 4),
  plus: polygon(4, 1.6, 0, 0.6),
  star: polygon(5, 1.5, 0, 0.65),
};

// A style comes from the one palette, in oamrf_core/experiments/palette.py.
export const lineStyle = (theme, style) => ({ colour: style[theme.name], dash: style.dash, marker: style.marker });

function setFont(context, size, weight) {
  const font = `${weight ?? ""} ${size}px ${FONT}`.trim();
  if (context.font !== font) context.font = font; // setting it is slow
}

export function write(context, text, x, y, colour, { size = 11, align = "left", weight, width } = {}) {
  setFont(context, size, weight);
  Object.assign(context, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  context.fillText(text, x, y, width);
}

export function textWidth(context, text, size) {
  setFont(context, size);
  return context.measureText(text).width;
}

// Lines grow with the `size` of the text, to be seen from the back row.
export function drawLine(context, pixels, { colour, dash = [], thin }, size) {
  const weight = Math.max(1, size / 12);
  context.beginPath();
  for (const [x, y] of pixels) context.lineTo(x, y);
  Object.assign(context, {
    strokeStyle: colour,
    lineJoin: "round",
    lineWidth: weight * (thin ? 1 : dash.length ? 1.5 : 2),
  });
  context.setLineDash(dash.map((length) => weight * length));
  context.stroke();
  context.setLineDash([]);
}

export function drawMarker(context, [x, y], radius, { colour, marker = "circle", hollow }, theme) {
  context.beginPath();
  for (const [across, down] of MARKERS[marker]) context.lineTo(x + radius * across, y + radius * down);
  context.closePath();
  Object.assign(context, { fillStyle: hollow ? theme.card : colour, strokeStyle: colour, lineWidth: 1.2 });
  context.fill();
  if (hollow) context.stroke();
}

// Labels, given as [pixel, text], along the foot of a chart. One that would run into the one before is left out.
export function drawLabelsAcross(context, labels, y, width, theme, size) {
  let end = -Infinity;
  for (const [pixel, text] of labels) {
    const half = textWidth(context, text, size) / 2 + 3;
    const x = Math.min(pixel, width - half + 3);
    if (x - half < end) continue;
    end = x + half;
    write(context, text, x, y, theme.faint, { size, align: "center" });
  }
}

export const titleRoom = (title, size) => (title ? 1.7 * size : 0);

// The titles of the axes `x` and `y`: the first at `foot`, the second at the left edge.
export function drawTitles(context, { titleX, titleY }, x, y, foot, theme, size) {
  const how = { size, weight: 600, align: "center" };
  if (titleX) write(context, titleX, (x.from + x.to) / 2, foot - 0.7 * size, theme.text, how);
  if (!titleY) return;
  context.save();
  context.translate(0.7 * size, (y.from + y.to) / 2);
  context.rotate(-Math.PI / 2);
  write(context, titleY, 0, 0, theme.text, how);
  context.restore();
}

// The series that have a `label`, in rows that fit `width`. Gives the height, and a function to draw at a given top.
export function legend(context, series, width, theme, size) {
  const [sample, rowHeight, entries] = [Math.round(1.7 * size), 1.3 * size, []];
  let [x, row] = [0, 0];
  for (const line of series.filter(({ label }) => label)) {
    const length = sample + 3 + textWidth(context, line.label, size);
    if (x && x + length > width) [x, row] = [0, row + 1];
    entries.push([line, x, (row + 0.5) * rowHeight]);
    x += length + size;
  }
  const draw = (top) => {
    for (const [line, left, middle] of entries) {
      const y = top + middle;
      const ends = [left, left + sample].map((end) => [end, y]);
      drawLine(context, ends, line, size);
      if (line.marked) drawMarker(context, [left + sample / 2, y], size / 3, line, theme);
      write(context, line.label, left + sample + 3, y, theme.text, { size, width: width - left - sample - 3 });
    }
  };
  return { height: entries.length && (row + 1) * rowHeight, draw };
}

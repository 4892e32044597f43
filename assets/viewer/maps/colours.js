// Colour scales for maps.
import { brief, roundUp, signed } from "../../common/numbers.js";

const LEVELS = 255;
const LARGEST_LINEAR_LIMIT = 20;
const DECADES = 4;

// Colours are packed as an ImageData holds them.
function packColour(red, green, blue) {
  return ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

export const cssColour = (packed) => `rgb(${packed & 255} ${(packed >> 8) & 255} ${(packed >> 16) & 255})`;

function ramp(...stops) {
  const parts = stops.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return Uint32Array.from({ length: LEVELS }, (_, level) => {
    const place = (level / (LEVELS - 1)) * (parts.length - 1);
    const k = Math.min(Math.floor(place), parts.length - 2);
    return packColour(...parts[k].map((part, c) => Math.round(part + (place - k) * (parts[k + 1][c] - part))));
  });
}

export const packedColour = (hex) => ramp(hex, hex)[0];

const GREYS = ramp("#000000", "#ffffff");
const BRIGHT = ["#8c2b7e", "#dc4c62", "#fb9f5c", "#fcf6bd"];
const [HEAT, BRIGHT_HEAT] = [ramp("#0b0a1f", "#3b1a6b", ...BRIGHT), ramp(...BRIGHT)];

const DIVERGING = {
  light: ramp("#9a4200", "#ee9a3f", "#f1f3f7", "#62a0e6", "#143f8f"),
  dark: ramp("#ffb45e", "#9c5a1c", "#10141c", "#285aa8", "#7dbaff"),
};
const PROBABILITY = { light: ramp("#f1f3f7", "#7fb0ea", "#1a4fa8"), dark: ramp("#10141c", "#2a62b8", "#9ccbff") };

// A scale places a value between 0 and 1 along its colours. Its labels run from the top down.
export function greyScale([black, white]) {
  return { colours: GREYS, place: (value) => (value - black) / (white - black), labels: [brief(white), brief(black)] };
}

// By square root, so that one scale serves from the first iteration to the last.
export function heatScale(top) {
  return { colours: HEAT, place: (value) => Math.sqrt(value / top), labels: [brief(top), brief(top / 4, 2), "0"] };
}

export function signedScale(theme, limit, squeezed = false) {
  const bend = squeezed ? Math.asinh : (value) => value;
  const span = 2 * bend(limit);
  const labels = [signed(limit), squeezed ? "log" : "0", signed(-limit)];
  return { colours: DIVERGING[theme.name], place: (value) => 0.5 + bend(value) / span, labels };
}

export function logScale(reach) {
  const top = Math.ceil(Math.log10(reach || 1));
  const place = (value) => 1 + (Math.log10(Math.abs(value)) - top) / DECADES;
  return { colours: HEAT, place, labels: [brief(10 ** top), "log", brief(10 ** (top - DECADES))] };
}

// For values that are logarithms already. It has no dark end, so that black can stand for no value at all.
export function exponentScale([low, high]) {
  return { colours: BRIGHT_HEAT, place: (value) => (value - low) / (high - low), labels: ["large", "small"] };
}

// The scale for one of a solver's maps, whose values reach this far in any frame of the run.
export function mapScale(theme, kind, reach) {
  if (kind === "probability") return { colours: PROBABILITY[theme.name], place: (value) => value, labels: ["1", "0"] };
  if (kind === "positive") return logScale(reach);
  return signedScale(theme, roundUp(reach), roundUp(reach) > LARGEST_LINEAR_LIMIT);
}

export function colourOf(scale, value) {
  const place = scale.place(value);
  return scale.colours[place > 0 ? (place < 1 ? (place * (LEVELS - 1) + 0.5) | 0 : LEVELS - 1) : 0];
}

export function trueColour(red, green, blue) {
  const byte = (value) => (value > 0 ? (value < 1 ? (255 * value + 0.5) | 0 : 255) : 0);
  return packColour(byte(red), byte(green), byte(blue));
}

// Pictures, and their errors and error bars, in the form that map-card.js describes.
import { brief, counted, decibels, duration, percent, roundUp, signed } from "../../common/numbers.js";
import { reachOf } from "../data/recording.js";
import { Lens } from "../state/lens.js";
import { colourOf, exponentScale, greyScale, heatScale, packedColour, signedScale, trueColour } from "./colours.js";

export const ERROR_CAPTION = "Estimate minus truth: blue is too bright, orange too dark.";
export const UNCERTAINTY_CAPTION = "Each pixel's standard deviation, by the method's own account.";

// What stands where nothing was measured: black as in a textbook, unless a reading may be black too.
const GAPS = { log: ["Black", packedColour("#000000")], grey: ["Blue", packedColour("#6f9be8")] };

// The colours, readout and legend of `layer` on a colour scale.
export function scaled(layer, scale, format = brief) {
  if (!layer) return {};
  return {
    scale,
    inputs: [layer, scale.colours, String(scale.labels)],
    colour: (site) => colourOf(scale, layer.at(site)),
    readout: (site) => format(layer.at(site)),
  };
}

// Grey or colour. All pictures share one scale, so none has a colour bar.
function picture({ recording }, layer, sites = recording.sites) {
  if (!layer) return {};
  const grey = greyScale(recording.levels);
  if (layer.length === sites) return { ...scaled(layer, grey), scale: null };
  const channel = (site, k) => layer.at(3 * site + k);
  return {
    inputs: [layer, String(grey.labels)],
    colour: (i) => trueColour(grey.place(channel(i, 0)), grey.place(channel(i, 1)), grey.place(channel(i, 2))),
    readout: (site) => [0, 1, 2].map((k) => brief(channel(site, k), 2)).join(" "),
  };
}

const scoreOf = (frame) => (frame?.psnr == null ? "" : decibels(frame.psnr));

export function truthMap(view) {
  const { height, width, pixels } = view.recording.heading;
  return {
    title: "Truth",
    badge: counted(pixels, "pixel"),
    caption: view.isLive ? `The scene, ${height} × ${width}. No method sees it; it is only for scoring.` : "",
    ...picture(view, view.truth),
  };
}

function rangeOf(layer, gaps) {
  if (!layer.range) {
    let [low, high] = [Infinity, -Infinity];
    for (let site = 0; site < layer.length; site++) {
      if (!gaps.stored[site]) [low, high] = [Math.min(low, layer.at(site)), Math.max(high, layer.at(site))];
    }
    layer.range = [low, high > low ? high : low + 1];
  }
  return layer.range;
}

// y, laid out as suits the sensing (oamrf_core/sensing/pictures.py).
export function measuredMap(view) {
  const track = view.extra("measured");
  const map = { title: "Measured", badge: counted(view.recording.heading.measurements, "number"), track };
  const { measured, unmeasured } = track?.frames[0]?.layers ?? {};
  if (!measured || !unmeasured) return map;
  const { title, meaning, scale, height, width } = track.frames[0].captions.measured;
  const scaleOf = scale === "log" ? exponentScale : greyScale;
  const format = (value) => brief(scale === "log" ? 10 ** value : value);
  const drawn =
    scale === "image"
      ? picture(view, measured, height * width)
      : scaled(measured, scaleOf(rangeOf(measured, unmeasured)), format);
  if (height !== view.lens.height || width !== view.lens.width) (map.lens = new Lens()).fit(height, width);
  const [gapName, gap] = GAPS[scale] ?? GAPS.grey;
  return Object.assign(map, {
    lead: title,
    caption: unmeasured.stored.includes(1) ? `${meaning} ${gapName}: not measured.` : meaning,
    inputs: drawn.inputs,
    colour: (site) => (unmeasured.stored[site] ? gap : drawn.colour(site)),
    readout: (site) => (unmeasured.stored[site] ? "not measured" : drawn.readout(site)),
  });
}

export function naiveMap(view) {
  const track = view.extra("measured");
  const frame = track?.frames[0];
  const words = frame?.captions.naive;
  const map = {
    title: "Naive",
    badge: scoreOf(frame),
    lead: words?.title,
    caption: words?.meaning,
    track,
  };
  return { ...map, ...picture(view, frame?.layers.naive) };
}

// A method that needs more iterations than the rest would look worse than it is, so this says that it has more to do.
function progressOf(track, { iteration }, isBrief) {
  const last = track.frames.at(-1);
  if (!track.done) return isBrief ? `step ${iteration}…` : `step ${iteration}, still running`;
  if (iteration < last.iteration) {
    return `${iteration} of ${last.iteration}${isBrief || last.psnr == null ? "" : `; ends at ${decibels(last.psnr)}`}`;
  }
  return isBrief && track.state !== "cancelled"
    ? counted(iteration, "step")
    : `${track.state}, ${counted(iteration, "step")}`;
}

// `isStepped` is for the panel that stands for the page's own method, and not for one among several.
export function estimateMap(view, index, isStepped = false) {
  const [track, frame] = [view.recording.tracks[index], view.frames[index]];
  const { title, settings, summary } = track.about;
  const map = { title: isStepped ? "Recovered" : title, hint: summary, track, method: track };
  if (!frame) return { ...map, lead: isStepped ? title : settings };
  const how = [view.recording.transformTitle(frame.transform), settings].filter(Boolean).join(", ");
  const [ssim, time] = [frame.ssim == null ? "" : `SSIM\u00a0${frame.ssim.toFixed(3)}`, duration(frame.seconds)];
  let words = { lead: how, caption: `${ssim}\n${progressOf(track, frame)} · ${time}` };
  if (isStepped) words = { lead: `${title} · ${how}`, caption: `\n${ssim}${ssim && " · "}${time}` };
  else if (view.isLive) words.caption = progressOf(track, frame, true);
  const [black, white] = view.recording.levels;
  if (isStepped && (black !== 0 || white !== 1)) words.caption += ` · black ${brief(black)}, white ${brief(white)}`;
  return { ...map, ...words, badge: scoreOf(frame), ...picture(view, frame.layers.image) };
}

const rangeWidth = ({ recording: { levels } }) => levels[1] - levels[0];

export const errorScale = (view) => signedScale(view.theme, view.errorLimit * rangeWidth(view));

export function uncertaintyScale(view) {
  const reach = () => Math.max(...view.recording.tracks.map((track) => reachOf(track, "std")));
  return heatScale(view.recording.truth ? view.errorLimit * rangeWidth(view) : roundUp(reach()));
}

// `errorAt` gives the error in each value of a picture. In colour, a site shows the channel that is furthest out.
function errorPicture(view, errorAt, inputs) {
  const channels = view.truth.length / view.recording.sites;
  const at = (site) => {
    let largest = 0;
    for (let k = channels * site; k < channels * (site + 1); k++) {
      const error = errorAt(k);
      if (Math.abs(error) > Math.abs(largest)) largest = error;
    }
    return largest;
  };
  const scale = errorScale(view);
  return { ...scaled({ at }, scale, signed), inputs: [...inputs, view.truth, scale.colours, scale.labels[0]] };
}

export function errorMap(view, index, isStepped = false) {
  const [track, image] = [view.recording.tracks[index], view.frames[index]?.layers.image];
  const map = { title: isStepped ? "Error" : `${track.about.title}: error`, track };
  const drawn = image && view.truth && errorPicture(view, (k) => image.at(k) - view.truth.at(k), [image]);
  if (!isStepped && view.shows("errors-key")) return { ...map, ...drawn, scale: null };
  return { ...map, ...drawn, caption: ERROR_CAPTION };
}

// The error is the sum of a part that A sees and a part in its null space, about which only a prior can say anything.
export function errorPartMap(view, isMeasured) {
  const [track, image] = [view.extra("split"), view.layers.image];
  const map = {
    title: isMeasured ? "Measured part" : "Unmeasured part",
    caption: isMeasured
      ? "Error that the readings can see, and so correct."
      : "Error that no reading sees: it is up to the prior.",
    track,
  };
  const shown = view.main.frames.find((frame) => frame.layers.image === image);
  const seen = track?.frames.find(({ iteration }) => iteration === shown?.iteration)?.layers.measured_error;
  if (!seen) return map;
  const [whole, part] = [
    (k) => image.at(k) - view.truth.at(k),
    (k) => (isMeasured ? seen.at(k) : whole(k) - seen.at(k)),
  ];
  let [ofPart, ofWhole] = [0, 0];
  for (let k = 0; k < image.length; k++) {
    ofPart += part(k) ** 2;
    ofWhole += whole(k) ** 2;
  }
  return {
    ...map,
    badge: ofWhole ? percent(Math.min(ofPart / ofWhole, 1)) : "",
    ...errorPicture(view, part, [image, seen]),
  };
}

export function uncertaintyMap(view, index, isStepped = false) {
  const [track, frame] = [view.recording.tracks[index], view.frames[index]];
  const map = {
    title: isStepped ? "Uncertainty" : `${track.about.title}${view.shows("stds-key") ? "" : ": error bars"}`,
    track,
    ...scaled(frame?.layers.std, uncertaintyScale(view)),
  };
  const bars = index || frame?.layers.std ? null : view.extra("bars");
  if (bars && !track.done) {
    map.message = "Error bars come when the run ends.";
  } else if (track.state === "cancelled" && !frame?.layers.std) {
    map.message = "It was stopped before its error bars.";
  } else if (bars && !bars.done) {
    map.message = "Working…";
  } else if (track.done && track.frames.length && !frame?.layers.std) {
    map.message = track.frames.at(-1).layers.std ? "Error bars come at its last step." : "It gives no error bars.";
  }
  if (frame?.coverage != null) map.lead = `90% bars cover ${percent(frame.coverage)}`;
  if (!isStepped) return view.shows("stds-key") ? { ...map, scale: null } : map;
  return { ...map, caption: map.lead ? "\nEach pixel's standard deviation." : UNCERTAINTY_CAPTION };
}

// Where in the runs we are, and playing through them.
import { clamp } from "../../common/numbers.js";

const TIME_TICKS = 100;
const PLAYING_SECONDS = 6;
const SLOWEST_CHOSEN = 8;
const SLOWER_BY_PHASE = 8; // a part of an iteration has an equation to read
const FIRST_WITH_A_PAST = 2; // inside iteration 1, most maps are still empty
const FOLLOWS_IMAGE = ["std", "coefficients"];
const FOLLOWS_PRIOR = ["unary", "pairwise", "edges"];
const CONSTANT_LAYERS = ["true_support", "boxes"];

// The iterations that every track has, unless it ended before them; so no method is shown behind the others.
function sharedIterations(tracks) {
  const stored = tracks.map(({ frames }) => new Set(frames.map(({ iteration }) => iteration)));
  const ends = tracks.map(({ frames }) => frames.at(-1)?.iteration ?? 0);
  const all = [...new Set(stored.flatMap((some) => [...some]))].sort((a, b) => a - b);
  return all.filter((iteration) => stored.every((some, k) => some.has(iteration) || ends[k] < iteration));
}

// Evenly spaced on a logarithmic scale, from the first frame of any track to the last.
function timeTicks(tracks) {
  const times = tracks.flatMap(({ frames }) => frames.map(({ seconds }) => seconds));
  if (!times.length) return [];
  const [first, last] = [Math.max(Math.min(...times), 1e-5), Math.max(...times, 2e-5)];
  return Array.from({ length: TIME_TICKS }, (_, k) => first * (last / first) ** (k / (TIME_TICKS - 1)));
}

export class Timeline {
  axis = "iteration"; // or "seconds", or "film" for the pictures of a recording of many
  speed = 0; // steps a second, or 0 for `rate` to choose
  byPhase = false;
  phase = 0;
  playing = false;
  ticks = [];
  #at = 0;
  #due = 0;
  #awaitsFilm = false;
  #isCalm = false;

  // Live plays from the start. Compare and films follow the newest frames, as does anyone who asks for less motion.
  open(recording, isCalm = false) {
    const solverOf = (some) => some?.tracks[0].about.solver;
    if (solverOf(recording) !== solverOf(this.recording) && this.recording) this.byPhase = false;
    this.recording = recording;
    this.isLive = recording.heading.layout === "live";
    this.#awaitsFilm = recording.extras.has("film");
    this.#isCalm = isCalm;
    if (this.isLive || this.axis === "film") this.axis = "iteration";
    this.#at = !this.isLive || isCalm || this.#awaitsFilm ? Infinity : 0;
    this.playing = true;
    this.phase = this.#due = 0;
    if (this.byPhase) this.startInside();
    this.refresh();
  }

  // Pause at the first part of an early iteration, if the method has parts.
  startInside() {
    this.byPhase = this.phases.length > 0;
    if (this.byPhase) [this.#at, this.playing] = [FIRST_WITH_A_PAST, false];
  }

  refresh() {
    const { tracks, extras } = this.recording;
    if (this.#awaitsFilm && extras.get("film").frames.length) {
      this.setAxis("film");
      [this.#at, this.playing] = [0, !this.#isCalm];
    }
    if (this.axis === "film") this.leaders = [extras.get("film")];
    else this.leaders = this.isLive && tracks[0].state !== "failed" ? [tracks[0]] : tracks;
    this.ticks = (this.axis === "seconds" ? timeTicks : sharedIterations)(this.leaders);
  }

  // Slow enough to follow, unless a long run would then take more than a few seconds.
  get rate() {
    return (
      this.speed || (this.activePhase ? SLOWEST_CHOSEN : clamp(this.ticks.length / PLAYING_SECONDS, SLOWEST_CHOSEN, 30))
    );
  }

  get phases() {
    return this.isLive && this.axis !== "film" ? this.recording.tracks[0].about.phases : [];
  }

  get activePhase() {
    return this.byPhase ? this.phases[this.phase] : undefined;
  }

  get index() {
    const found = this.ticks.findLastIndex((tick) => tick <= this.#at);
    return Math.max(found, 0);
  }

  get now() {
    return this.ticks[this.index];
  }

  get atEnd() {
    return this.index >= this.ticks.length - 1 && (!this.activePhase || this.phase === this.phases.length - 1);
  }

  get complete() {
    return this.leaders.every((track) => track.done);
  }

  setAxis(axis) {
    this.axis = axis;
    this.#awaitsFilm = false;
    this.#at = Infinity;
    this.refresh();
  }

  play() {
    if (this.atEnd && this.complete) this.toStart();
    this.playing = true;
    this.#due = 0;
  }

  pause() {
    this.playing = false;
    this.#at = this.now ?? 0;
  }

  seek(index) {
    this.playing = false;
    this.#at = this.ticks[clamp(index, 0, this.ticks.length - 1)] ?? 0;
  }

  toStart() {
    this.seek(0);
    this.phase = 0;
  }

  toEnd() {
    this.#at = Infinity;
    this.phase = Math.max(0, this.phases.length - 1);
    this.playing = !this.complete;
  }

  step(by) {
    const parts = this.activePhase ? this.phases.length : 1;
    const place = clamp(this.index * parts + (this.phase % parts) + by, 0, Math.max(this.ticks.length * parts - 1, 0));
    this.seek(Math.floor(place / parts));
    this.phase = place % parts;
  }

  showPhase(phase) {
    // At the end of a run nothing changes any more, and at its start the maps are empty.
    if (!this.byPhase && this.atEnd && this.complete) this.seek(Math.max(1, Math.floor(this.index / 5)));
    this.pause();
    this.byPhase = phase !== null;
    this.phase = phase ?? 0;
  }

  // Called at every display refresh while playing. Returns whether there is something new to draw.
  advance(time) {
    if (this.atEnd) {
      this.#due = 0;
      this.playing = !this.complete;
      return !this.playing;
    }
    const interval = (1000 / this.rate) * (this.activePhase ? SLOWER_BY_PHASE : 1);
    this.#due ||= time + interval;
    if (time < this.#due - 2) return false;
    this.#due = Math.max(this.#due, time - interval) + interval;
    this.step(1);
    this.playing = true;
    return true;
  }

  // Each track's frame at this moment. At the very end, those that ran for longer show where they finished.
  frames(index = this.index) {
    if (this.axis === "film") return this.#filmFrames(index);
    const last = index >= this.ticks.length - 1 && (this.complete || !this.isLive);
    return this.recording.tracks.map(({ frames }) =>
      last ? frames.at(-1) : frames.findLast((frame) => frame[this.axis] <= this.ticks[index]),
    );
  }

  // One picture of a film, as a frame for each method. Maps and scores are not kept for each picture.
  #filmFrames(index) {
    const layers = this.leaders[0].frames[index]?.layers ?? {};
    return this.recording.tracks.map(({ frames }, k) => {
      if (!layers[`image ${k}`]) return undefined;
      const { iteration, seconds, transform } = frames.at(-1);
      const std = k ? undefined : layers.std;
      return { iteration, seconds, transform, layers: { image: layers[`image ${k}`], std } };
    });
  }

  // The frame part-way through its iteration: what later phases change is still as the frame before left it.
  partway(frame) {
    if (!frame || !this.activePhase || this.phase === this.phases.length - 1) return frame;
    const { frames } = this.recording.tracks[0];
    const before = frames[frames.indexOf(frame) - 1] ?? { layers: {} };
    const changed = new Set([...CONSTANT_LAYERS, ...this.phases.slice(0, this.phase + 1).flatMap((p) => p.changes)]);
    if (changed.has("image")) FOLLOWS_IMAGE.forEach((name) => changed.add(name));
    if (FOLLOWS_PRIOR.some((name) => changed.has(name))) changed.add("prior_samples");
    const from = (name) => (changed.has(name) ? frame : before);
    const layers = Object.fromEntries(Object.keys(frame.layers).map((name) => [name, from(name).layers[name]]));
    const { psnr, ssim, residual, coverage } = from("image");
    return { ...frame, psnr, ssim, residual, coverage, f1: from("support").f1, noise: from("noise").noise, layers };
  }
}

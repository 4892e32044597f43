// The sentence that says what the page shows, how the run stands, and what has gone wrong with any method.
import { el, setAttribute, setText } from "../../common/dom.js";
import { counted, thousands } from "../../common/numbers.js";

// Every other part is in bold.
function sentenceOf({ heading, tracks }, isLive) {
  const { pixels, measurements, readings, pictures, photons } = heading;
  const running = tracks.filter(({ state }) => state !== "failed");
  const who =
    isLive || running.length === 1 ? (isLive ? tracks : running)[0].about.title : counted(running.length, "method");
  const verb = isLive || running.length === 1 ? "recovers" : "recover";
  const what = `${pictures > 1 ? `${counted(pictures, "frame")} of ` : ""}${counted(pixels, "pixel")}`;
  const from = `${pictures > 1 ? ", each" : ""} from ${measurements < pixels ? "only " : ""}`;
  const rate = Number((measurements / pixels).toPrecision(2));
  const how = [`${thousands(measurements)} ${readings}`, ` (M/N\u00a0=\u00a0${rate})${photons ? " and " : "."}`];
  const light = photons ? [`${photons} photons`, "."] : [];
  return ["", who, ` ${verb} `, what, from, ...how, ...light];
}

// [kind, words]. The kind chooses the icon.
function statusOf({ tracks }, isLive, atEnd) {
  const left = tracks.filter((track) => !track.done).length;
  if (!isLive)
    return left ? ["running", `${counted(left, "method")} still running`] : ["converged", "All have finished"];
  const [{ done, state, trouble, frames }] = tracks;
  if (!done) return ["running", state[0].toUpperCase() + state.slice(1)];
  if (state === "failed") return ["trouble", "Cannot run"];
  const kind = trouble ? "trouble" : state;
  const count = counted(frames.at(-1)?.iteration ?? 0, "iteration");
  if (state === "converged") return [kind, atEnd ? `Converged after ${count}` : `Will converge after ${count}`];
  return [kind, `${atEnd ? "Stopped" : "Will stop"} after ${count}: ${state}`];
}

// Advice is given for any method that is in trouble, and for the stepped one whenever it did not simply converge.
function notesOf({ tracks }, isLive) {
  const isWorthSaying = ({ trouble, state }, k) =>
    trouble || state === "compiling" || (isLive && !k && !["running", "waiting", "converged"].includes(state));
  return tracks.filter(isWorthSaying).map(({ about, note, trouble }) => [about.label, note, Boolean(trouble)]);
}

export class Headline {
  #said = "";

  constructor(viewer) {
    this.viewer = viewer;
    this.restore = el("button", { class: "restore", hidden: "", onclick: () => viewer.enlarge(null) }, "‹ All panels");
    this.sentence = el("p", { class: "sentence" }, "\u00a0");
    this.status = el("p", { class: "status", role: "status", "data-state": "running" }, "Starting");
    this.notes = el("ul", { class: "notes" });
    this.node = el("div", { class: "headline" }, this.restore, this.sentence, this.status);
  }

  // The button that was pressed is about to go, so the keyboard moves here.
  offerWayBack(isOffered) {
    this.restore.hidden = !isOffered;
    if (isOffered) this.restore.focus();
  }

  draw({ recording, isLive, axis }) {
    const { stream, timeline, enlarged } = this.viewer;
    const [kind, words] = statusOf(recording, isLive, axis === "film" || timeline.index >= timeline.ticks.length - 1);
    setAttribute(this.status, "data-state", stream?.trouble ? "trouble" : kind);
    setText(this.status, stream?.trouble || words);
    setAttribute(this.sentence, "title", recording.heading.title);
    this.restore.hidden = !enlarged;
    const [sentence, notes] = [sentenceOf(recording, isLive), notesOf(recording, isLive)];
    if (String([sentence, notes]) === this.#said) return;
    this.#said = String([sentence, notes]);
    this.sentence.replaceChildren(...sentence.map((part, k) => (k % 2 ? el("strong", {}, part) : part)));
    const item = ([who, note, trouble]) => el("li", { "data-trouble": trouble }, el("strong", {}, `${who}: `), note);
    this.notes.replaceChildren(...notes.map(item));
  }
}

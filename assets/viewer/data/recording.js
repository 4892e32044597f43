// The runs that have arrived so far, read from the server's packets (oamrf_core/viewer/packets.py).

const ARRAY_TYPES = { float32: Float32Array, float16: Uint16Array, uint8: Uint8Array, int32: Int32Array };

// The value of each half-precision number: a bit of sign, five of exponent and ten of fraction.
const HALVES = new Float32Array(2 ** 16);
for (let bits = 0; bits < 2 ** 15; bits++) {
  HALVES[bits] = bits < 2048 ? bits * 2 ** -24 : 2 * HALVES[bits - 1024];
  HALVES[bits + 2 ** 15] = -HALVES[bits];
}

function readLayer([type, start, length, scale, reach, offsets], buffer, base) {
  const stored = new ARRAY_TYPES[type](buffer, base + start, length);
  const at = type === "float16" ? (i) => HALVES[stored[i]] * scale : (i) => stored[i] * scale;
  return { stored, length, reach, offsets, at };
}

export class Recording {
  heading = null;
  truth = null;
  transforms = {};
  tracks = []; // one for each method
  extras = new Map(); // tracks that only some panels need, by name (oamrf_core/viewer/on_demand.py)

  // Takes in a packet. The first one brings the heading.
  add(buffer) {
    const base = 4 + new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, base - 4)));
    if (header.heading) {
      const empty = (slot) => ({ slot, id: "", state: "", note: "", done: false, frames: [] });
      this.heading = header.heading;
      this.truth = header.truth && readLayer(header.truth, buffer, base);
      this.transforms = header.transforms;
      this.tracks = header.methods.map((about, index) => ({ ...empty(String(index)), about }));
      this.extras = new Map(header.extras.map((name) => [name, empty(name)]));
    }
    for (const [slot, { start, frames, ...rest }] of Object.entries(header.tracks)) {
      const track = Object.assign(this.extras.get(slot) ?? this.tracks[slot], rest);
      track.frames.length = start;
      for (const frame of frames) {
        for (const [name, entry] of Object.entries(frame.layers)) {
          frame.layers[name] = entry ? readLayer(entry, buffer, base) : track.frames.at(-1).layers[name];
        }
        if (frame.phases && track.about)
          Object.assign(track.about, { phases: frame.phases, glossaries: frame.glossaries });
        track.frames.push(frame);
      }
    }
    this.#addErrorBars();
  }

  // The stepped method's come apart from its frames, and only when they are looked at.
  #addErrorBars() {
    for (const { iteration, layers, coverage } of this.extras.get("bars")?.frames ?? []) {
      const frame = layers.std && this.tracks[0].frames.find((each) => each.iteration === iteration);
      if (frame) [frame.layers.std, frame.coverage] = [layers.std, coverage];
    }
  }

  get done() {
    return this.tracks.every((track) => track.done);
  }

  get sites() {
    return this.heading.height * this.heading.width;
  }

  // The values drawn as black and white. With no true image they follow the first method's latest picture.
  get levels() {
    if (this.heading.levels.length) return this.heading.levels;
    return this.tracks.find(({ frames }) => frames.length)?.frames.at(-1).levels ?? [0, 1];
  }

  transformTitle(name) {
    return Object.hasOwn(this.transforms, name) ? this.transforms[name].title : name;
  }
}

export function reachOf(track, name) {
  return Math.max(0, ...track.frames.map((frame) => frame.layers[name]?.reach ?? 0));
}

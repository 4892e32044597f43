// Keeps the panels on the page in step with the layout. A panel lasts from run to run, so nothing flickers.
import { makeCard } from "./cards.js";
import { el } from "./dom.js";

export class Board {
  cards = [];
  #made = new Map();
  #groups = new Map();
  #arranged = "";

  constructor(viewer) {
    this.viewer = viewer;
    [this.left, this.right] = ["left", "right"].map((side) => el("div", { class: side }));
    this.columns = el("div", { class: "columns" }, this.left, this.right);
    this.node = el("div", { class: "board" });
  }

  arrange(groups) {
    const arrangement = JSON.stringify(groups);
    if (arrangement === this.#arranged) return;
    this.#arranged = arrangement;
    this.groups = groups;
    this.cards = groups.flatMap(({ ids }) => ids.map((id) => this.card(id)));
    const placed = (side) => groups.filter(({ beside }) => beside === side).map((group) => this.#fill(group));
    setChildren(this.left, placed("left"));
    setChildren(this.right, placed("right"));
    setChildren(this.node, [...(this.left.children.length ? [this.columns] : []), ...placed(undefined)]);
  }

  card(id) {
    if (!this.#made.has(id)) this.#made.set(id, makeCard(this.viewer, id));
    return this.#made.get(id);
  }

  #fill({ name, title, ids, folded }) {
    const key = `${name} ${title}`;
    if (!this.#groups.has(key)) {
      const heading = title ? [el(folded ? "summary" : "h2", {}, title)] : [];
      this.#groups.set(key, el(folded ? "details" : "div", { class: `group ${name}` }, ...heading, el("div", { class: "grid" })));
    }
    const group = this.#groups.get(key);
    group.style.setProperty("--count", ids.length);
    group.style.setProperty("--half", ids.length > 3 ? Math.ceil(ids.length / 2) : ids.length);
    setChildren(group.lastChild, ids.map((id) => this.card(id).node));
    return group;
  }
}

// Moving a node drops the keyboard's focus, so children that are already right are left alone.
function setChildren(parent, children) {
  if (parent.children.length !== children.length || children.some((child, k) => parent.children[k] !== child)) {
    parent.replaceChildren(...children);
  }
}

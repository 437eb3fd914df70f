// The world of docs/examples/library.wit, for SpiderMonkey. It is only instantiated.
import { log } from "munch:demo/journal";

class Canvas {
  constructor(title, items = []) {
    Object.assign(this, { title, items });
    log(`new ${title}`);
  }
  static join(a, b) { return new Canvas(`${a.title}+${b.title}`, a.items.concat(b.items)); }
  add(shape) { return this.items.push(shape); }
  all() { return this.items; }
  name() { return this.title; }
}

function length({ tag, val: points }, unit) {
  if (tag !== "path") throw `a ${tag} has no length`;
  const steps = points.slice(1).map(({ x, y }, at) => Math.hypot(x - points[at].x, y - points[at].y));
  return steps.reduce((sum, step) => sum + step, 0) / (unit === "foot" ? 0.3048 : 1);
}

export const shapes = {
  Canvas,
  length,
  shout: (labels) => labels.map((one) => ({ ...one, text: one.text.toUpperCase(), id: one.id + 1n })),
  flip: (data) => data.toReversed(),
};

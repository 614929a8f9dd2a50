/** @import { Tab } from "../types.js" */
import { draw, seeded } from "./random.js";

// The choice for the first tab. More would shuffle better, and keep a slow phone waiting.
const FIRST_POOL = 48;
// Every third arrival only widens the choice.
const HELD_BACK = 3;

/** Shuffles a bundle while it arrives. The order depends on the seed alone, not on how the network cut the bundle up. */
export class Dealer {
  /** @type {Tab[]} */
  #pool = [];
  /** A second try at a bundle brings the same tabs again. */
  #hosts = new Set();
  #random;

  /** @param {string} seed */
  constructor(seed) {
    this.#random = seeded(seed);
  }

  /** Takes in tabs, and gives those that can be shown now. @param {Tab[]} arrivals */
  deal(arrivals) {
    const dealt = [];
    for (const tab of arrivals) {
      if (this.#hosts.has(tab.host)) continue;
      const count = this.#hosts.add(tab.host).size;
      this.#pool.push(tab);
      if (count > FIRST_POOL && count % HELD_BACK) dealt.push(draw(this.#pool, this.#random));
    }
    return dealt;
  }

  rest() {
    const dealt = [];
    while (this.#pool.length) dealt.push(draw(this.#pool, this.#random));
    return dealt;
  }
}

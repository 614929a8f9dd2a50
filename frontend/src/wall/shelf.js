/**
 * Every tab that the visit has met, in order. Those far from view are put away in blobs, which the browser keeps off
 * the heap and on disk if need be; so scrolling back asks the network for nothing, even after a new release.
 *
 * @typedef {{start: number, length: number, tabs: Tab[] | null, blob: Blob | null, reading?: boolean}} Run
 */
/** @import { Tab } from "../types.js" */

const RUN_TABS = 1000;
// Tabs this near the view stay on the heap: many screens, for a few megabytes.
const NEAR_TABS = 4000;

export class Shelf {
  /** @type {Run[]} */
  #runs = [];
  /** The runs that are on the heap. @type {Set<Run>} */
  #out = new Set();
  #onRead;
  length = 0;

  /** @param {() => void} onRead Called when tabs have come back from a blob. */
  constructor(onRead) {
    this.#onRead = onRead;
  }

  /** @param {Tab[]} tabs */
  add(tabs) {
    for (const tab of tabs) {
      let run = this.#runs.at(-1);
      if (!run?.tabs || run.length >= RUN_TABS) {
        run = { start: this.length, length: 0, tabs: [], blob: null };
        this.#runs.push(run);
        this.#out.add(run);
      }
      run.tabs?.push(tab);
      run.length++;
      run.blob = null;
      this.length++;
    }
  }

  /** @param {number} index */
  at(index) {
    const run = this.#runs[this.#find(index)];
    return run?.tabs?.[index - run.start];
  }

  /** @param {number} index */
  remove(index) {
    const [run, ...later] = this.#runs.slice(this.#find(index));
    if (!run?.tabs?.splice(index - run.start, 1).length) return;
    run.blob = null;
    run.length--;
    this.length--;
    for (const each of later) each.start--;
  }

  /** Brings out the tabs near a range, and puts away the others. @param {number} first @param {number} last */
  keepNear(first, last) {
    const near = this.#runs.slice(this.#find(first - NEAR_TABS), this.#find(last + NEAR_TABS) + 1);
    for (const run of this.#out) {
      // The first run stays out, so that Home is instant.
      if (near.includes(run) || run === this.#runs[0]) continue;
      run.blob ??= new Blob([JSON.stringify(run.tabs)]);
      run.tabs = null;
      this.#out.delete(run);
    }
    for (const run of near) if (!run.tabs && !run.reading) this.#read(run);
  }

  /** @param {Run} run */
  async #read(run) {
    run.reading = true;
    run.tabs = await new Response(run.blob).json().finally(() => (run.reading = false));
    this.#out.add(run);
    this.#onRead();
  }

  /** The number of the last run that starts at or before `index`. @param {number} index */
  #find(index) {
    let low = 0;
    for (let high = this.#runs.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (this.#runs[middle].start <= index) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

/**
 * The matches of one query, over all indexes. Each shows at once, and again when its icon has been read.
 *
 * @typedef {object} Match
 * @property {string} host
 * @property {number} score
 * @property {Entry[]} entries One per index that has the host. Only one of them is left on the wall.
 * @property {Tab | null} [tab] Null once it is known to be gone.
 * @property {boolean} [asked]
 */
/** @import { Page, Tab } from "../types.js" */
/** @import { Entry } from "./index.js" */
import { TABS_AT_ONCE, readTab } from "./published.js";

export const MOST_RESULTS = 100;
const PLAIN_HTTP = 1;
const FRAMEABLE = 2;

export class Results {
  /** @type {Map<string, Match>} */
  #matches = new Map();
  /** @type {Match[]} */
  #best = [];
  /** @type {Set<Promise<void>>} */
  #reading = new Set();
  #page;
  #changed;
  #signal;

  /** @param {Page} page @param {() => void} changed @param {AbortSignal} signal */
  constructor(page, changed, signal) {
    this.#page = page;
    this.#changed = changed;
    this.#signal = signal;
  }

  /** @param {[Entry, number][]} scored */
  add(scored) {
    for (const [entry, score] of scored) {
      const match = this.#matches.get(entry.host) ?? { host: entry.host, score, entries: [] };
      this.#matches.set(entry.host, match);
      match.score = Math.max(match.score, score);
      match.entries.push(entry);
      if (match.tab === null) Object.assign(match, { tab: undefined, asked: false });
    }
    this.#best = [...this.#matches.values()]
      .sort((a, b) => b.score - a.score || a.host.length - b.host.length || (a.host < b.host ? -1 : 1))
      .slice(0, MOST_RESULTS);
  }

  get tabs() {
    for (const match of this.#best) {
      if (match.tab !== undefined) continue;
      const { host, title, flags } = match.entries[match.entries.length - 1];
      const scheme = flags & PLAIN_HTTP ? "http" : "https";
      match.tab = this.#page.checkedTab({ host, title, scheme, frameable: Boolean(flags & FRAMEABLE) });
    }
    return this.#best.flatMap((match) => match.tab ?? []);
  }

  /** Reads the tabs themselves, the best first, until none is left. */
  async readIcons() {
    while (!this.#signal.aborted) {
      const match = this.#reading.size < TABS_AT_ONCE && this.#best.find((each) => !each.asked);
      if (match) {
        const reading = this.#read(match).finally(() => this.#reading.delete(reading));
        this.#reading.add(reading);
      } else if (this.#reading.size) await Promise.race(this.#reading);
      else return;
    }
  }

  /** @param {Match} match */
  async #read(match) {
    match.asked = true;
    try {
      let tab = null;
      // The list may grow meanwhile, and the loop sees that.
      for (const entry of match.entries) tab ??= await readTab(this.#page, entry);
      match.tab = tab;
      this.#changed();
    } catch {
      // It keeps its globe.
    }
  }
}

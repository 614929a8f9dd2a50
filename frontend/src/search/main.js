/** @import { Early, Page, Search, Tab } from "../types.js" */
/** @import { Entry } from "./index.js" */
/** @import { Query } from "./query.js" */
import { readPages } from "./index.js";
import { readFile, withCurrentRelease } from "./published.js";
import { parseQuery, score } from "./query.js";
import { MOST_RESULTS, Results } from "./results.js";

// Icons arrive one by one, and are drawn some at a time.
const REDRAW_MS = 60;

/** @param {Page} page @param {Early} [early] @returns {Search} */
export function start(page, early) {
  // A search reports the failure.
  if (early) readFile(early.path, early.response).catch(() => {});
  return { find: (text, show, signal) => withCurrentRelease(page, () => find(page, parseQuery(text), show, signal)) };
}

/** @param {Page} page @param {Query} query @param {(tabs: Tab[], note?: string) => void} show @param {AbortSignal} signal */
async function find(page, query, show, signal) {
  const folders = page.config().search;
  if (!folders.length) return show([], "Search is being rebuilt. Try again later.");
  if (!query.words.length && !query.host) return show([], "Type a word, or a site's address.");
  let searching = true;
  let timer = 0;
  const results = new Results(page, () => (timer ||= setTimeout(draw, REDRAW_MS)), signal);

  function draw() {
    clearTimeout(timer);
    timer = 0;
    const { tabs } = results;
    if (tabs.length >= MOST_RESULTS) show(tabs, `Best ${MOST_RESULTS} tabs`);
    else if (tabs.length || !searching) show(tabs);
  }

  try {
    // One after another: the small indexes must not hold up the first results.
    for (const folder of folders) {
      const seen = new Set();
      for await (const entries of readPages(folder, query, () => seen.size >= MOST_RESULTS)) {
        if (signal.aborted) return;
        results.add(newMatches(query, entries, seen));
        draw();
        results.readIcons();
      }
    }
    searching = false;
    draw();
    await results.readIcons();
    draw();
  } finally {
    clearTimeout(timer);
    // Icons that are still on their way then draw nothing over the next try, or over its message.
    timer = -1;
  }
}

/** @param {Query} query @param {Entry[]} entries @param {Set<string>} seen */
function newMatches(query, entries, seen) {
  /** @type {[Entry, number][]} */
  const matches = [];
  for (const entry of entries) {
    const points = seen.has(entry.host) ? null : score(query, entry);
    if (points === null) continue;
    seen.add(entry.host);
    matches.push([entry, points]);
  }
  return matches;
}

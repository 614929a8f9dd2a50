/** Loads search and the graph on first use. */
/** @import { Page } from "../types.js" */
import { byId } from "./dom.js";

const WAIT_MS = 20000;

/** @type {Record<string, string>} */
const paths = JSON.parse(byId("features").textContent);

/**
 * A function that gives the started feature, and tries again after a failure.
 * @template T
 * @param {string} name
 * @param {Page} page
 * @returns {() => Promise<T>}
 */
export function lazyFeature(name, page) {
  /** @type {Promise<T> | null} */
  let started = null;
  return () => {
    started ??= load(name, page).catch((error) => {
      started = null;
      throw error;
    });
    return started;
  };
}

/** @param {string} name @param {Page} page */
async function load(name, page) {
  const response = await fetch(paths[name], { signal: AbortSignal.timeout(WAIT_MS) });
  if (!response.ok) throw new Error(`${paths[name]} answered ${response.status}`);
  // As inline text, the script runs only if its hash is in the policy, and every browser checks that alike.
  /** @type {HTMLScriptElement & {feature?: {style: string, start(page: Page): any}}} */
  const script = document.createElement("script");
  script.textContent = await response.text();
  document.head.append(script);
  if (!script.feature) throw new Error(`${paths[name]} is not the script that this page was built with`);
  const style = document.createElement("style");
  style.textContent = script.feature.style;
  document.head.append(style);
  return script.feature.start(page);
}

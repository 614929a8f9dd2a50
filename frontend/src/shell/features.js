/** Loads search and the graph on first use. */
/** @import { Early, Page } from "../types.js" */
import { byId } from "./dom.js";

const WAIT_MS = 20000;

/** @type {Record<string, string>} */
const paths = JSON.parse(byId("features").textContent);

/**
 * A function that gives the started feature, and tries again after a failure.
 * @template T
 * @param {string} name
 * @param {Page} page
 * @param {() => string | undefined} [firstFile] The path that the feature will read first, to fetch beside its script.
 * @returns {() => Promise<T>}
 */
export function lazyFeature(name, page, firstFile) {
  /** @type {Promise<T> | null} */
  let started = null;
  return () => {
    started ??= load(name, page, firstFile?.()).catch((error) => {
      started = null;
      throw error;
    });
    return started;
  };
}

/** @param {string} name @param {Page} page @param {string} [path] */
async function load(name, page, path) {
  const signal = AbortSignal.timeout(WAIT_MS);
  const asked = fetch(paths[name], { signal });
  const early = path ? { path, response: fetch(path, { mode: "same-origin", signal }) } : undefined;
  early?.response.catch(() => {});
  const response = await asked;
  if (!response.ok) throw new Error(`${paths[name]} answered ${response.status}`);
  // As inline text, the script runs only if its hash is in the policy, and every browser checks that alike.
  /** @type {HTMLScriptElement & {feature?: {style: string, start(page: Page, early?: Early): any}}} */
  const script = document.createElement("script");
  script.textContent = await response.text();
  document.head.append(script);
  if (!script.feature) throw new Error(`${paths[name]} is not the script that this page was built with`);
  const style = document.createElement("style");
  style.textContent = script.feature.style;
  document.head.append(style);
  return script.feature.start(page, early);
}

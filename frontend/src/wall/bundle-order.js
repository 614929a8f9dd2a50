/** @import { Config } from "../types.js" */
import { draw, seeded } from "./random.js";

/**
 * The path of every bundle, shuffled, but with a full one first: one request should fill the first screen.
 * @param {Config["folders"]} folders
 * @param {string} seed
 */
export function bundleOrder(folders, seed) {
  const random = seeded(seed);
  // A folder's bundles are of one size, but a small folder has small ones.
  const most = Math.max(...folders.map(({ tabs, bundles }) => tabs / (bundles || 1)));
  /** @type {string[]} */
  const full = [];
  /** @type {string[]} */
  const short = [];
  for (const { path, bundles, tabs } of folders) {
    for (let number = 0; tabs && number < bundles; number++) {
      (tabs / bundles > most * 0.75 ? full : short).push(`${path}/tabs/${number}.json`);
    }
  }
  const order = full.length ? [draw(full, random)] : [];
  const rest = full.concat(short);
  while (rest.length) order.push(draw(rest, random));
  return order;
}

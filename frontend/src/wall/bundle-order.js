/** @import { Config } from "../types.js" */
import { seeded } from "./random.js";

// Covers a 1920×1080 window, with room for takedowns.
const SCREENFUL = 400;

/**
 * The path of every bundle, shuffled, but with a full one first: one request should fill the first screen.
 * Made as they are asked for, since a whole crawl has tens of thousands and a visit needs a few.
 * @param {Config["folders"]} folders
 * @param {string} seed
 * @returns {Generator<string, undefined>}
 */
export function* bundleOrder(folders, seed) {
  const random = seeded(seed);
  const filled = folders.filter(({ tabs, bundles }) => tabs && bundles);
  // A folder's bundles are of one size, but a small folder has small ones.
  const enough = Math.min(SCREENFUL, 0.75 * Math.max(...filled.map(({ tabs, bundles }) => tabs / bundles)));
  const full = filled.filter(({ tabs, bundles }) => tabs / bundles >= enough);
  const fullFirst = [...new Set([...full, ...filled])];
  const next = shuffler(bundleCount(filled), random);

  for (let left = bundleCount(filled), among = bundleCount(full); left; among = --left) {
    let number = next(among);
    let folder = 0;
    while (number >= fullFirst[folder].bundles) number -= fullFirst[folder++].bundles;
    yield `${fullFirst[folder].path}/tabs/${number}.json`;
  }
}

/** @param {Config["folders"]} folders */
function bundleCount(folders) {
  return folders.reduce((sum, { bundles }) => sum + bundles, 0);
}

/**
 * Draws each number below `count` once, from the first `among` that are left: Fisher-Yates, storing only the swaps.
 * @param {number} count
 * @param {(bound: number) => number} random
 * @returns {(among: number) => number}
 */
function shuffler(count, random) {
  const swapped = new Map();
  return (among) => {
    const at = random(among);
    const number = swapped.get(at) ?? at;
    swapped.set(at, swapped.get(--count) ?? count);
    return number;
  };
}

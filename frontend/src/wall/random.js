/**
 * A repeatable source of whole numbers below a bound: FNV-1a of the seed, then Mulberry32.
 * @param {string} seed
 * @returns {(bound: number) => number}
 */
export function seeded(seed) {
  let state = 0x811c9dc5;
  for (let at = 0; at < seed.length; at++) state = Math.imul(state ^ seed.charCodeAt(at), 0x01000193);
  return (bound) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * bound);
  };
}

/**
 * Takes one item out of `pool`, at random.
 * @template T
 * @param {T[]} pool
 * @param {(bound: number) => number} random
 */
export function draw(pool, random) {
  const at = random(pool.length);
  const item = pool[at];
  pool[at] = pool[pool.length - 1];
  pool.pop();
  return item;
}

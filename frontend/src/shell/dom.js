/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The style sheets repeat these two queries.
export const phone = matchMedia("(max-width: 600px), (max-height: 500px) and (pointer: coarse)");
export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

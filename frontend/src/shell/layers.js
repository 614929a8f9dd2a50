/**
 * What lies over the wall (search, graph, a site), as a stack that Escape and Back both undo.
 *
 * Each layer has a history entry. Hiding a layer leaves its entry for the next one to use: going back by script is
 * asynchronous, and would step through a framed site's history first.
 *
 * @typedef {object} Layer
 * @property {() => void} hide
 * @property {HTMLElement[]} [covers] What cannot be reached while the layer shows.
 */

/** @type {Layer[]} */
const layers = [];
const address = new URL(location.href);
let depth = history.state?.depth ?? 0;

/** @param {string} name */
export function parameter(name) {
  return address.searchParams.get(name);
}

/** @param {string} name @param {string} value Empty to remove it. */
export function setParameter(name, value) {
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  writeAddress();
}

/** @param {Layer} layer */
export function addLayer(layer) {
  layers.push(layer);
  if (layers.length > depth) history.pushState({ depth: ++depth }, "");
  cover();
}

/** Hides a layer and all above it. @param {Layer | undefined} layer */
export function dropLayer(layer) {
  while (layer && layers.includes(layer)) {
    const top = /** @type {Layer} */ (layers.pop());
    for (const element of top.covers ?? []) element.inert = false;
    cover();
    top.hide();
  }
}

export function dropAllLayers() {
  dropLayer(layers[0]);
}

function cover() {
  for (const element of layers.flatMap((layer) => layer.covers ?? [])) element.inert = true;
}

function writeAddress() {
  if (address.href !== location.href) history.replaceState(history.state, "", address);
}

export function watchLayers() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    const before = depth;
    depth = history.state?.depth ?? 0;
    // If the entry that was left had no layer, Back has done nothing yet, so it goes one further.
    if (depth < before && depth >= layers.length) history.back();
    dropLayer(layers[depth]);
    writeAddress();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing || !layers.length || document.querySelector(":popover-open")) return;
    event.preventDefault();
    dropLayer(layers.at(-1));
  });
}

import { byId } from "./dom.js";

const SHOWN_MS = 6000;
let timer = 0;

/** Says something in passing, at the foot of the window. @param {string} text */
export function notice(text) {
  byId("notice").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => byId("notice").replaceChildren(), SHOWN_MS);
}

/** Loads a site into a frame, and says when the frame is not worth showing. */
/** @import { Tab } from "../types.js" */
import { siteUrl } from "../wall/tab.js";

// Its own origin, so that its storage works; no top navigation, dialogs or downloads, and popups inherit all that.
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-popups";
const SLOW_MS = 4000;
// Most sites have painted this long after they answer, though `load` may wait many seconds for their last advert.
const PAINT_MS = 700;

/**
 * The frame shows while `arriving`, `straggling` and `loaded`; the card shows in every other state.
 * @typedef {"loading" | "slow" | "arriving" | "straggling" | "loaded" | "refused" | "insecure" | "unreachable"} FrameState
 */

/**
 * @param {Tab} tab
 * @param {HTMLElement} parent
 * @param {(state: FrameState) => void} report
 * @param {AbortSignal} signal Removes the frame.
 */
export function frameSite(tab, parent, report, signal) {
  if (tab.scheme === "http") return report("insecure");
  // A frame from our own origin could lift its sandbox.
  if (!tab.frameable || tab.host === location.hostname) return report("refused");

  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", SANDBOX);
  frame.referrerPolicy = "no-referrer";
  frame.title = tab.title || tab.host;
  frame.src = siteUrl(tab);
  const seen = { answered: false, painted: false, loaded: false, slow: false };

  /** @param {keyof typeof seen} event */
  function note(event) {
    seen[event] = true;
    if (!frame.isConnected) return;
    if (seen.answered && seen.loaded) report("loaded");
    else if (seen.painted) report(seen.slow ? "straggling" : "arriving");
    else if (seen.slow) report("slow");
  }

  /** @param {FrameState} state */
  function giveUp(state) {
    if (!frame.isConnected) return;
    frame.remove();
    report(state);
  }

  // A frame fires `load` for the browser's error page too, so only a request of our own can tell that a site is gone.
  fetch(frame.src, { method: "HEAD", mode: "no-cors", credentials: "omit", signal }).then(
    () => {
      note("answered");
      setTimeout(note, PAINT_MS, "painted");
    },
    () => giveUp("unreachable"),
  );
  frame.addEventListener("load", () => note("loaded"));
  setTimeout(note, SLOW_MS, "slow");
  // The policy stops a frame that moves to plain http.
  document.addEventListener(
    "securitypolicyviolation",
    (event) => event.effectiveDirective === "frame-src" && giveUp("insecure"),
    { signal },
  );
  signal.addEventListener("abort", () => frame.remove());
  report("loading");
  parent.append(frame);
}

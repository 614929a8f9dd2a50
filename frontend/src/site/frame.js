/** Loads a site into a frame, and says when the frame is not worth showing. */
/** @import { Tab } from "../types.js" */
import { siteUrl } from "../wall/tab.js";

// Its own origin, so that its storage works; no top navigation, dialogs or downloads, and popups inherit all that.
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-popups";
const SLOW_MS = 4000;

/** @typedef {"loading" | "slow" | "loaded" | "refused" | "insecure" | "unreachable"} FrameState */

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
  const timer = setTimeout(report, SLOW_MS, "slow");

  function remove() {
    clearTimeout(timer);
    frame.remove();
  }

  /** @param {FrameState} state */
  function settle(state) {
    if (!frame.isConnected) return;
    clearTimeout(timer);
    if (state !== "loaded") remove();
    report(state);
  }

  // A frame fires `load` for the browser's error page too, so only a request of our own can tell that a site is gone.
  const answered = fetch(frame.src, { method: "HEAD", mode: "no-cors", credentials: "omit", signal });
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
  Promise.all([answered, loaded]).then(
    () => settle("loaded"),
    () => settle("unreachable"),
  );
  // The policy stops a frame that moves to plain http.
  document.addEventListener(
    "securitypolicyviolation",
    (event) => event.effectiveDirective === "frame-src" && settle("insecure"),
    { signal },
  );
  signal.addEventListener("abort", remove);
  report("loading");
  parent.append(frame);
}

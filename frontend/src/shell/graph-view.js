/** The full-window view that the graph draws into. */
/** @import { Graph } from "../types.js" */
import { hostName } from "../wall/host-name.js";
import { byId } from "./dom.js";
import { addLayer, dropLayer, parameter, setParameter } from "./layers.js";
import { notice } from "./notice.js";
import { config } from "./release.js";

const LONGEST_HOST = 300;

/** Gives the function that shows a host's links. @param {() => Promise<Graph>} graph */
export function startGraphView(graph) {
  const view = byId("graph");
  let drawing = new AbortController();
  /** @type {Element | null} */
  let opener = null;
  const layer = {
    covers: [byId("main"), byId("dock")],
    hide() {
      drawing.abort();
      view.hidden = true;
      byId("stage").replaceChildren();
      setParameter("host", "");
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    },
  };

  /** @param {string} host */
  async function show(host) {
    dropLayer(layer);
    opener = document.activeElement;
    addLayer(layer);
    setParameter("host", host);
    view.hidden = false;
    byId("graph-title").textContent = `Links of ${hostName(host)}`;
    byId("graph-back").focus();
    const { signal } = (drawing = new AbortController());
    try {
      const started = await graph();
      if (!signal.aborted) await started.show(host, byId("stage"), signal);
    } catch {
      if (signal.aborted) return;
      dropLayer(layer);
      notice("The links did not load. Try again, or reload the page.");
    }
  }

  byId("graph-back").addEventListener("click", () => dropLayer(layer));
  const linked = parameter("host")?.trim();
  if (linked && config().graph) show(linked.slice(0, LONGEST_HOST));
  return show;
}

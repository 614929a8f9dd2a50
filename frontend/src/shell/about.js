/** The panel that says what this is. */
import { byId, counted } from "./dom.js";
import { config } from "./release.js";

/** @param {string} seed */
export function startAbout(seed) {
  byId("permalink").setAttribute("href", `?${new URLSearchParams({ seed })}`);
  // Filled when opened: the first use of a number format costs a slow phone tens of milliseconds.
  byId("about").addEventListener("beforetoggle", describe);
}

function describe() {
  const { tabs, crawl, sample, built, contact } = config();
  const name = crawl.startsWith("CC-MAIN-") ? "Common Crawl" : "the crawl";
  byId("count").textContent = counted(tabs, "tab");
  byId("source").textContent = sample ? `a sample (${sample}) of ${name}` : name;
  byId("crawl").textContent = crawl;
  byId("built").textContent = `Built ${built}`;
  const link = /^(https?:\/\/|mailto:)/i.test(contact ?? "") ? contact : null;
  byId("contact").hidden = !link;
  if (link) byId("contact").querySelector("a")?.setAttribute("href", link);
}

/** @import { Graph, Page } from "../types.js" */
import { typedHost } from "../search/address.js";
import { withCurrentRelease } from "../search/published.js";
import { Explorer } from "./explorer.js";
import { element } from "./panel.js";
import { readLinks } from "./records.js";

/** @param {Page} page @returns {Graph} */
export function start(page) {
  /** @param {string} host */
  const linksOf = (host) =>
    withCurrentRelease(page, () => {
      const { graph } = page.config();
      if (!graph) throw new Error("The graph is being rebuilt");
      return readLinks(graph, host);
    });

  return {
    async show(typed, stage, signal) {
      const say = (/** @type {string} */ text) => stage.replaceChildren(element("p", { className: "message", role: "status" }, text));
      const host = typedHost(typed);
      if (!host) return say("That is not a site's address.");
      say("Loading…");
      const links = await linksOf(host);
      if (signal.aborted) return;
      if (links) new Explorer(page, stage, links, linksOf, signal);
      else say(`No links are known for ${page.hostName(host)}.`);
    },
  };
}

/** @import { Page } from "./types.js" */
import { startAbout } from "./shell/about.js";
import { lazyFeature } from "./shell/features.js";
import { startGraphView } from "./shell/graph-view.js";
import { parameter, watchLayers } from "./shell/layers.js";
import { startLook } from "./shell/look.js";
import { config, refresh } from "./shell/release.js";
import { startSearchBar } from "./shell/search-bar.js";
import { SiteWindow } from "./site/window.js";
import { Feed } from "./wall/feed.js";
import { Grid } from "./wall/grid.js";
import { hostName } from "./wall/host-name.js";
import { watchHover } from "./wall/hover-card.js";
import { watchInput } from "./wall/input.js";
import { checkedTab } from "./wall/tab.js";

startLook();
watchLayers();

const seed = parameter("seed") || Math.random().toString(36).slice(2, 10);
/** @type {Grid} */
const grid = new Grid(new Feed(seed, () => grid.drawSoon()));
const site = new SiteWindow(grid, (host) => showLinks(host));
watchInput(grid, site);
watchHover(grid);
startAbout(seed);

/** @type {Page} */
const page = { config, refresh, checkedTab, hostName, openSite: (tab) => site.show(tab, null) };
const searchRoot = () => config().search.map((folder) => `${folder}/index.json`)[0];
startSearchBar(grid, lazyFeature("search", page, searchRoot), () => site.hide());
const showLinks = startGraphView(lazyFeature("graph", page));

/** The registry's page: sends what was typed to the JSON routes, and shows their answer as text. */
import { byId } from "../shell/dom.js";
import { drawBackdrop } from "./backdrop.js";

const SITES = "/registry/sites";
const WAIT_MS = 60000;

/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (byId(id));
const site = input("site");
const answer = byId("answer");

/** A path's segment cannot hold a whole URL. The server decides whether the rest is a host. */
function typedHost() {
  return site.value.trim().replace(/^(https?:)?\/\//i, "").split(/[/?#\\]/)[0];
}

const sitePath = () => `${SITES}/${encodeURIComponent(typedHost())}`;

/** @param {"good" | "bad" | "busy"} kind @param {string} text */
function show(kind, text) {
  answer.className = kind;
  answer.textContent = text;
}

/** @param {{host: string, outcome: string, fetched: string, title: string | null}} found */
function standing({ host, outcome, fetched, title }) {
  if (title) byId("preview").textContent = title;
  if (outcome === "waiting") return `${host} is waiting for the next round of fetches.`;
  const when = new Date(fetched).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  if (outcome === "ok") return `${host} was last fetched on ${when}.`;
  return `${host} gave no home page on ${when}: ${outcome.replaceAll("_", " ")}.`;
}

/** @param {string} path @param {RequestInit} request @param {(body: any) => string} say */
async function send(path, request, say) {
  if (answer.className === "busy") return;
  show("busy", "Asking…");
  try {
    const response = await fetch(path, { ...request, signal: AbortSignal.timeout(WAIT_MS) });
    const body = await response.json();
    show(response.ok ? "good" : "bad", response.ok ? say(body) : body.error);
  } catch {
    show("bad", "The registry did not answer. Try again in a moment.");
  }
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const action = event.submitter?.getAttribute("value");
  if (action === "check") {
    send(sitePath(), {}, standing);
  } else if (action === "refresh") {
    send(`${sitePath()}/refresh`, { method: "POST" }, ({ host, message }) => `Asked for ${host}. ${message}`);
  } else {
    const request = { method: "POST", body: JSON.stringify({ site: site.value }) };
    send(SITES, request, ({ host, message }) => `Added ${host}. ${message}`);
  }
});

byId("remove").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!site.reportValidity()) return;
  const request = { method: "DELETE", headers: { Authorization: `Bearer ${input("token").value}` } };
  send(`${sitePath()}?subdomains=${input("subdomains").checked}`, request, ({ message }) => message);
});

site.addEventListener("input", () => {
  byId("preview").textContent = typedHost() || "Your site";
});

const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => (document.documentElement.dataset.theme = dark.matches ? "dark" : "light");
dark.addEventListener("change", followTheme);
followTheme();
drawBackdrop(byId("backdrop"));

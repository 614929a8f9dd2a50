/** The browser style and the theme: the visitor's own, until they choose others. */

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function ownBrowser() {
  const agent = navigator.userAgent;
  if (/Firefox|FxiOS/.test(agent)) return "firefox";
  return /Safari/.test(agent) && !/Chrom|CriOS|Edg|Android/.test(agent) ? "safari" : "chrome";
}

/** @param {string} name */
function choices(name) {
  return /** @type {HTMLInputElement[]} */ ([...document.getElementsByName(name)]);
}

/** Reads a choice, or saves one. Storage throws where cookies are blocked. @param {string} name @param {string} [value] */
function remembered(name, value) {
  try {
    if (value) localStorage.setItem(`everytab-${name}`, value);
    return localStorage.getItem(`everytab-${name}`);
  } catch {
    return null;
  }
}

function apply() {
  const root = document.documentElement;
  const [browser, theme] = ["browser", "theme"].map((name) => choices(name).find((input) => input.checked)?.value);
  root.dataset.browser = browser;
  root.dataset.theme = theme !== "auto" ? theme : prefersDark.matches ? "dark" : "light";
  const strip = getComputedStyle(root).getPropertyValue("--strip");
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", strip);
}

export function startLook() {
  for (const [name, fallback] of Object.entries({ browser: ownBrowser(), theme: "auto" })) {
    const inputs = choices(name);
    const chosen = inputs.some((input) => input.value === remembered(name)) ? remembered(name) : fallback;
    for (const input of inputs) {
      input.checked = input.value === chosen;
      input.addEventListener("change", () => {
        remembered(name, input.value);
        apply();
      });
    }
  }
  prefersDark.addEventListener("change", apply);
  apply();
}

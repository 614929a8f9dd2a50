/** Rows of blank tabs behind the form: the wall, out of focus. */

const TAB_WIDTH = 190;
const ROW_HEIGHT = 38;
const GOLDEN_ANGLE = 137.5;

/** @param {HTMLElement} backdrop */
export function drawBackdrop(backdrop) {
  const columns = Math.ceil(Math.max(screen.width, innerWidth) / TAB_WIDTH) + 1;
  const rows = Math.ceil(Math.max(screen.height, innerHeight) / ROW_HEIGHT);
  for (let row = 0; row < rows; row++) {
    const strip = backdrop.appendChild(document.createElement("div"));
    strip.style.marginLeft = `${-((row * 71) % TAB_WIDTH)}px`;
    for (let number = row * columns; number < (row + 1) * columns; number++) {
      const tab = strip.appendChild(document.createElement("i"));
      tab.style.setProperty("--hue", `${number * GOLDEN_ANGLE}`);
      tab.style.setProperty("--title", `${45 + ((number * 53) % 80)}px`);
    }
  }
}

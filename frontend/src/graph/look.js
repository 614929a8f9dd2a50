const SPRITE = 128;
const COLOURS = /** @type {const} */ (["strip", "surface", "tab", "plate", "text", "muted", "to", "from", "both", "link"]);

/** The theme's colours, and the sprites made from them. @param {HTMLElement} element */
export function lookOf(element) {
  const style = getComputedStyle(element);
  const colours = /** @type {Record<(typeof COLOURS)[number], string>} */ (
    Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]))
  );
  const plate = (/** @type {string} */ fillStyle) =>
    sprite(SPRITE, (pen) => {
      Object.assign(pen, { fillStyle, shadowColor: "#0b1b3a40", shadowBlur: 8, shadowOffsetY: 2 });
      pen.arc(SPRITE / 2, SPRITE / 2, SPRITE / 2.5, 0, 2 * Math.PI);
      pen.fill();
    });
  const globe = sprite(48, (pen) => {
    pen.scale(3, 3);
    Object.assign(pen, { strokeStyle: "#878d96", lineWidth: 1.1 });
    pen.stroke(new Path2D("M8 1.4a6.6 6.6 0 0 0 0 13.2A6.6 6.6 0 0 0 8 1.4a2.8 6.6 0 0 0 0 13.2A2.8 6.6 0 0 0 8 1.4M2 5.7h12M2 10.3h12"));
  });
  const { theme } = document.documentElement.dataset;
  return { ...colours, theme, font: style.fontFamily, globe, plainPlate: plate(colours.tab), contrastPlate: plate(colours.plate) };
}

/** @param {number} size @param {(pen: OffscreenCanvasRenderingContext2D) => void} draw */
function sprite(size, draw) {
  const canvas = new OffscreenCanvas(size, size);
  draw(/** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d")));
  return canvas.transferToImageBitmap();
}

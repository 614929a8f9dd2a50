/** Which part of the graph is in view. */
/** @import { Point } from "./layout.js" */

const LEAST_ZOOM = 0.06;
const MOST_ZOOM = 2.5;
const MOST_FITTED_ZOOM = 1.15;
const MARGIN = { x: 130, y: 110 };

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  width = 0;
  height = 0;
  /** @type {Point & {zoom: number} | null} */
  #goal = null;

  /** @param {Point} point */
  toScreen({ x, y }) {
    return { x: (x - this.x) * this.zoom + this.width / 2, y: (y - this.y) * this.zoom + this.height / 2 };
  }

  /** By screen pixels. @param {number} right @param {number} down */
  drag(right, down) {
    this.#goal = null;
    this.x -= right / this.zoom;
    this.y -= down / this.zoom;
  }

  /** Keeps a point of the screen where it is. @param {number} factor @param {Point} [at] */
  zoomBy(factor, at = { x: this.width / 2, y: this.height / 2 }) {
    const [right, down] = [at.x - this.width / 2, at.y - this.height / 2];
    this.drag(-right, -down);
    this.zoom = Math.min(Math.max(this.zoom * factor, LEAST_ZOOM), MOST_ZOOM);
    this.drag(right, down);
  }

  /** Sets off to show all these points. @param {Point[]} points */
  fit(points) {
    const [[x, width], [y, height]] = [points.map(({ x }) => x), points.map(({ y }) => y)].map((values) => {
      const [least, most] = [Math.min(...values), Math.max(...values)];
      return [(least + most) / 2, most - least];
    });
    const zoom = Math.min(this.width / (width + MARGIN.x), this.height / (height + MARGIN.y), MOST_FITTED_ZOOM);
    this.#goal = { x, y, zoom: Math.max(zoom, LEAST_ZOOM) };
  }

  /** Goes a share of the way. False once it is there. @param {number} share */
  glide(share) {
    const goal = this.#goal;
    if (!goal) return false;
    const near = Math.hypot(goal.x - this.x, goal.y - this.y) * this.zoom < 0.5 && Math.abs(goal.zoom / this.zoom - 1) < 0.002;
    const step = near ? 1 : share;
    this.x += (goal.x - this.x) * step;
    this.y += (goal.y - this.y) * step;
    this.zoom *= (goal.zoom / this.zoom) ** step;
    if (step === 1) this.#goal = null;
    return step < 1;
  }
}

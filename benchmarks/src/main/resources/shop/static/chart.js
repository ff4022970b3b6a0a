// Draws points of {time, value} into an <svg>, as a line, bars or dots.

export const WINDOW_MILLIS = 30_000;
const LEFT = 44;
const BOTTOM = 20;

function add(svg, name, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  svg.append(element);
}

/** Each shape takes positions in pixels, and the height of the baseline. */
export const shapes = {
  line(svg, positions, base) {
    if (positions.length === 0) return;
    const points = positions.map(({ x, y }) => `${x},${y}`).join(" ");
    const area = `${positions[0].x},${base} ${points} ${positions.at(-1).x},${base}`;
    add(svg, "polygon", { class: "area", points: area });
    add(svg, "polyline", { class: "line", points });
  },
  bars(svg, positions, base) {
    for (const { x, y } of positions) {
      add(svg, "rect", { class: "mark", x: x - 2, y, width: 4, height: base - y, rx: 1.5 });
    }
  },
  dots(svg, positions) {
    for (const { x, y } of positions) add(svg, "circle", { class: "mark", cx: x, cy: y, r: 3.5 });
  },
};

/** The axis starts at `top`, and doubles until every point fits. Markers are stampedes' times. */
export function plot(svg, { shape, points, now, top, unit = "", markers = [] }) {
  const { width, height } = svg.getBoundingClientRect();
  const base = height - BOTTOM;
  while (points.some(({ value }) => value > top)) top *= 2;
  const x = (time) => width - ((now - time) / WINDOW_MILLIS) * (width - LEFT);
  const y = (value) => base - (value / top) * (base - 6);

  svg.replaceChildren();
  for (const value of [0, top / 2, top]) {
    add(svg, "line", { class: "grid", x1: LEFT, x2: width, y1: y(value), y2: y(value) });
    add(svg, "text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, value + unit);
  }
  add(svg, "text", { x: LEFT, y: height - 2 }, `${WINDOW_MILLIS / 1000} s ago`);
  add(svg, "text", { x: width, y: height - 2, "text-anchor": "end" }, "now");
  for (const { time } of markers) {
    add(svg, "line", { class: "marker", x1: x(time), x2: x(time), y1: 0, y2: base });
  }
  shape(svg, points.map(({ time, value }) => ({ x: x(time), y: y(value) })), base);
}

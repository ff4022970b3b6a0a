// The three charts. The large figure above each one sums up exactly what is plotted.

import { plot, shapes, WINDOW_MILLIS } from "./chart.js";
import { $, count } from "./dom.js";

let snapshots = [];

/** Turns the running totals into one point for each pair of neighbours. */
function changes(valueOf) {
  return snapshots.slice(1).map((snapshot, i) => ({
    time: snapshot.time,
    value: valueOf((field) => snapshot[field] - snapshots[i][field]),
  }));
}

function median(points) {
  const values = points.map(({ value }) => value).sort((a, b) => a - b);
  return (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
}

function showCard(card, figure, caption, chart) {
  $("strong", card).textContent = figure;
  $(".figure span", card).textContent = caption;
  plot($("svg", card), { now: snapshots.at(-1).time, ...chart });
}

export function showFigures(latest) {
  const recent = ({ time }) => latest.time - time < WINDOW_MILLIS;
  snapshots = [...snapshots, latest].filter(recent);

  const growth = (field) => latest[field] - snapshots[0][field];
  const period = `in the last ${Math.ceil(growth("time") / 1000)} s`;
  const markers = changes((delta) => delta("stampedes")).filter(({ value }) => value > 0);

  const hitRatio = (delta) => (100 * delta("hits")) / (delta("hits") + delta("misses"));
  const lookups = growth("hits") + growth("misses");
  showCard($("#ratio"), lookups > 0 ? `${hitRatio(growth).toFixed(1)}%` : "–", `of ${count(lookups)} lookups ${period}`, {
    shape: shapes.line,
    points: changes(hitRatio).filter(({ value }) => value >= 0),
    top: 100,
    unit: "%",
    markers,
  });

  showCard($("#loads"), count(growth("queries")), `for ${count(growth("misses"))} misses ${period}`, {
    shape: shapes.bars,
    points: changes((delta) => delta("queries")).filter(({ value }) => value > 0),
    top: 4,
    markers,
  });

  const lags = latest.orders
    .filter((order) => order.status === "CANCELLED")
    .map((order) => ({ time: Date.parse(order.payBy), value: order.lateMillis }))
    .filter(recent);
  showCard(
    $("#lag"),
    lags.length > 0 ? `${count(Math.round(median(lags)))} ms` : "–",
    `median, deadline to handler, in the last ${WINDOW_MILLIS / 1000} s`,
    { shape: shapes.dots, points: lags, top: 50, unit: " ms" },
  );
}

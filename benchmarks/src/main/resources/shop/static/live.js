import { plot, shapes, WINDOW_MILLIS } from "./chart.js";

const ROWS = 6;
const $ = (selector, within = document) => within.querySelector(selector);
const count = (number) => number.toLocaleString("en");

let snapshots = [];
let stampedes = [];

/** Turns the running totals into one point for each pair of neighbours. */
function changes(valueOf) {
  return snapshots.slice(1).map((snapshot, i) => ({
    time: snapshot.time,
    value: valueOf((field) => snapshot[field] - snapshots[i][field]),
  }));
}

function showCard(card, figure, caption, chart) {
  $("strong", card).textContent = figure;
  $(".figure span", card).textContent = caption;
  plot($("svg", card), { now: snapshots.at(-1).time, ...chart });
}

function showCharts({ time, hits, misses, queries, totals, orders }) {
  const percent = (hit, miss) => (100 * hit) / (hit + miss);
  const ratios = changes((delta) => percent(delta("hits"), delta("misses")));
  showCard(
    $("#ratio"),
    hits + misses > 0 ? `${percent(hits, misses).toFixed(1)}%` : "–",
    `of ${count(hits + misses)} product lookups`,
    { shape: shapes.line, points: ratios.filter(({ value }) => value >= 0), top: 100, unit: "%", markers: stampedes },
  );

  const loads = changes((delta) => delta("queries"));
  showCard($("#loads"), count(queries), `for ${count(misses)} misses`, {
    shape: shapes.bars,
    points: loads.filter(({ value }) => value > 0),
    top: 4,
    markers: stampedes,
  });

  const lags = orders
    .filter((order) => order.status === "CANCELLED")
    .map((order) => ({ time: Date.parse(order.payBy), value: order.lateMillis }));
  showCard(
    $("#lag"),
    totals.cancelled > 0 ? `${count(totals.medianLateMillis)} ms` : "–",
    `median from deadline to handler, over ${count(totals.cancelled)} orders`,
    { shape: shapes.dots, points: lags.filter((lag) => time - lag.time < WINDOW_MILLIS), top: 50, unit: " ms" },
  );
}

function detail(order, now) {
  if (order.status === "CANCELLED") return `${order.lateMillis} ms after its deadline`;
  if (order.status === "PAID") return "";
  return `${Math.max(0, Math.ceil((Date.parse(order.payBy) - now) / 1000))} s left`;
}

function newRow(order) {
  const row = $("#row").content.firstElementChild.cloneNode(true);
  row.id = `order-${order.id}`;
  $(".id", row).textContent = `#${order.id}`;
  $(".product", row).textContent = order.product;
  $(".price", row).textContent = (order.cents / 100).toFixed(2);
  onClick($(".pay", row), () => post(`orders/${order.id}/payment`));
  return row;
}

/** Rows are kept from one snapshot to the next, so that a button never vanishes mid-click. */
function showOrders({ time, totals, orders }) {
  const body = $("#orders tbody");
  const rows = orders.slice(0, ROWS).map((order) => {
    const row = $(`#order-${order.id}`) ?? newRow(order);
    row.className = order.status;
    $(".status", row).textContent = order.status.toLowerCase();
    $(".detail", row).textContent = detail(order, time);
    return row;
  });
  rows.forEach((row, i) => body.children[i] === row || body.insertBefore(row, body.children[i] ?? null));
  while (body.children.length > rows.length) body.lastElementChild.remove();
  $("#totals").textContent =
    `${count(totals.unpaid)} unpaid, ${count(totals.paid)} paid, ${count(totals.cancelled)} cancelled on expiry`;
}

async function post(path) {
  const response = await fetch(path, { method: "POST" });
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail ?? body.error);
  return body;
}

function onClick(button, action) {
  button.addEventListener("click", async () => {
    button.disabled = $("#problem").hidden = true;
    try {
      await action();
    } catch (error) {
      $("#problem").textContent = `That did not work: ${error.message}`;
      $("#problem").hidden = false;
    } finally {
      button.disabled = false;
    }
  });
}

onClick($("#order"), () => post(`orders?product=${2 + Math.floor(Math.random() * 11)}`));

onClick($("#stampede"), async () => {
  stampedes.push({ time: Date.now() });
  const result = await post("stampede");
  for (const field of ["requests", "correct", "queries"]) $(`#${field}`).textContent = count(result[field]);
});

function showConnection(text, live) {
  $("#connection").textContent = text;
  $("#connection").classList.toggle("live", live);
}

const events = new EventSource("live");
events.onerror = () => showConnection("Reconnecting", false);
events.onmessage = ({ data }) => {
  const snapshot = JSON.parse(data);
  const recent = ({ time }) => snapshot.time - time < WINDOW_MILLIS;
  snapshots = [...snapshots, snapshot].filter(recent);
  stampedes = stampedes.filter(recent);
  showConnection(`Live from ${snapshot.instances} instances`, true);
  showCharts(snapshot);
  showOrders(snapshot);
};

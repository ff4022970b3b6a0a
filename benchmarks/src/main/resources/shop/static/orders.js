// Two lists. The visitor's has the Pay buttons, so it moves only when they place an order.

import { onClick, post } from "./actions.js";
import { $, count } from "./dom.js";

const OTHERS_SHOWN = 4;
const own = $("#own ul");

function detail(order, now) {
  if (order.status === "CANCELLED") return `${order.lateMillis} ms after its deadline`;
  if (order.status === "PAID") return "";
  return `${Math.max(0, Math.ceil((Date.parse(order.payBy) - now) / 1000))} s left`;
}

function showStatus(row, order, now) {
  row.className = order.status;
  $(".status", row).textContent = order.status.toLowerCase();
  $(".detail", row).textContent = detail(order, now);
}

function newRow(order, now) {
  const row = $("#row").content.firstElementChild.cloneNode(true);
  row.id = `order-${order.id}`;
  row.dataset.order = order.id;
  $(".id", row).textContent = `#${order.id}`;
  $(".product", row).textContent = order.product;
  $(".price", row).textContent = (order.cents / 100).toFixed(2);
  showStatus(row, order, now);
  return row;
}

/** Returns the order's row in the visitor's list, newest first. A row is never replaced or removed. */
function ownRow(order) {
  const existing = $(`#order-${order.id}`, own);
  if (existing) return existing;
  const row = newRow(order, Date.now());
  onClick($(".pay", row), () => post(`orders/${order.id}/payment`));
  own.insertBefore(row, [...own.children].find((other) => other.dataset.order < order.id) ?? null);
  return row;
}

export function addOwnOrder(order) {
  ownRow(order);
  own.scrollTop = 0;
}

export function showOrders({ time, totals, orders, ownOrders }) {
  for (const order of ownOrders) showStatus(ownRow(order), order, time);

  const others = orders.filter((order) => !$(`#order-${order.id}`, own)).slice(0, OTHERS_SHOWN);
  const rows = others.map((order) => newRow(order, time));
  for (const row of rows) $(".pay", row).remove();
  $("#others ul").replaceChildren(...rows);
  $("#totals").textContent =
    `In all: ${count(totals.unpaid)} unpaid, ${count(totals.paid)} paid, ${count(totals.cancelled)} cancelled`;
}

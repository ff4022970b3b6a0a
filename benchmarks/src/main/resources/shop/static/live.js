// Connects the page to the shop: one stream of snapshots in, and the buttons' requests out.

import { onClick, post } from "./actions.js";
import { $, count } from "./dom.js";
import { showFigures } from "./figures.js";
import { addOwnOrder, showOrders } from "./orders.js";

// The browser remembers who the visitor is, so that their orders are still theirs after a reload.
const customer = (localStorage.customer ??= crypto.randomUUID());

onClick($("#order"), async () => {
  const product = 2 + Math.floor(Math.random() * 11);
  addOwnOrder(await post(`orders?${new URLSearchParams({ product, customer })}`));
});

onClick($("#stampede"), async () => {
  const result = await post("stampede");
  for (const field of ["requests", "correct", "queries"]) $(`#${field}`).textContent = count(result[field]);
});

function showConnection(text, live) {
  $("#connection").textContent = text;
  $("#connection").classList.toggle("live", live);
}

const events = new EventSource(`live?${new URLSearchParams({ customer })}`);
events.onerror = () => showConnection("Reconnecting", false);
events.onmessage = ({ data }) => {
  const snapshot = JSON.parse(data);
  showConnection(`Live from ${snapshot.instances} instances`, true);
  showFigures(snapshot);
  showOrders(snapshot);
};

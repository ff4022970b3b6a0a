// What a button does: one request, and a message if it fails.

import { $ } from "./dom.js";

export async function post(path) {
  const response = await fetch(path, { method: "POST" });
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail ?? body.error);
  return body;
}

export function onClick(button, action) {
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

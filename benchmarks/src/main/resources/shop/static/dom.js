export const $ = (selector, within = document) => within.querySelector(selector);

export const count = (number) => number.toLocaleString("en");

// Builders of elements. A string always becomes a text node, so nothing from a run is ever parsed as HTML.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return put(node, children);
}

// put replaces a node's children, and skips those that are false or missing.
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// choice is a labelled menu of [value, text] pairs.
export function choice(label, options, chosen, change) {
  const menu = h("select", { name: label, change: () => change(menu.value) },
    options.map(([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text)));
  return h("label", null, label, menu);
}

export const table = (header, rows) =>
  h("div", { class: "scroll" }, h("table", null, h("tr", null, header.map((name) => h("th", { scope: "col" }, name))), rows));

export const hint = (text) => h("p", { class: "hint" }, text);

export function number(x) {
  const size = Math.abs(x);
  if (size >= 1e6 || (size > 0 && size < 1e-3)) return Number(x.toPrecision(2)).toExponential();
  return size >= 1000 ? Math.round(x).toLocaleString("en") : String(Number(x.toPrecision(3)));
}

export const percent = (x) => number(100 * x) + "%";

export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

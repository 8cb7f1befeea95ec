// Small pieces of a page. Text enters a page only as text nodes, never as markup.

export const byId = id => document.getElementById(id);

// Children are nodes or strings.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Adds an element to an SVG drawing, and returns it.
export function addShape(parent, tag, attributes, ...children) {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.append(...children);
  return parent.appendChild(shape);
}

export const note = text => element("p", "note", text);

export function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

export function swatch(background) {
  const node = element("i", "swatch");
  node.style.background = background;
  return node;
}

// Entries are [label, background].
export function legend(entries) {
  return element("div", "legend", ...entries.map(([label, colour]) => element("span", "", swatch(colour), label)));
}

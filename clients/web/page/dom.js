// Screens describe themselves with h(), and render() brings the page in line with that. Elements
// that stay are kept, with their focus and transitions. Strings only ever become text nodes.

/** @typedef {string | number | boolean | undefined | ((event: any) => unknown)} Value */
/** @typedef {Record<string, Value>} Attributes */
/** @typedef {VNode | string | number | false | null | undefined | Children} Child */
/** @typedef {{[index: number]: Child, length: number, flat: Function}} Children */

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]);

/** A virtual DOM node. It never changes, so one may be drawn many times. */
export class VNode {
  /**
   * @param {string} selector
   * @param {Attributes} attributes
   * @param {Child[]} children
   */
  constructor(selector, { key, ...attributes }, children) {
    const [tag, ...classes] = selector.split(".");
    const names = [...classes, attributes.class].filter(Boolean).join(" ");
    this.tag = tag;
    this.reuseKey = `${selector} ${key ?? ""}`;
    /** @type {Attributes} */
    this.attributes = { ...attributes, class: names || undefined };
    this.children = children;
  }
}

/**
 * @param {string} selector A tag and its classes: "button.primary".
 * @param {Attributes | Child} [first] Attributes, if any. `key` tells siblings apart, and names
 *   that begin with "on" take handlers.
 * @param {...Child} rest
 */
export function h(selector, first, ...rest) {
  return first?.constructor === Object
    ? new VNode(selector, /** @type {Attributes} */ (first), rest)
    : new VNode(selector, {}, [/** @type {Child} */ (first), ...rest]);
}

/**
 * A button that is never mistaken for another, so a second click cannot land on its successor.
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Attributes} [attributes]
 */
export function button(label, onclick, attributes) {
  return h("button", { type: "button", key: label, onclick, ...attributes }, label);
}

/** @type {WeakMap<Node, VNode>} */
const drawn = new WeakMap();

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function render(parent, ...children) {
  const wanted = /** @type {unknown[]} */ (children)
    .flat(Infinity)
    .filter((child) => child || child === 0);
  const spare = new Set(parent.childNodes);
  const nodes = wanted.map((child) => {
    const vnode = child instanceof VNode ? child : undefined;
    for (const node of spare) {
      if (drawn.get(node)?.reuseKey === vnode?.reuseKey) {
        spare.delete(node);
        return node;
      }
    }
    if (!vnode) return new Text();
    return vnode.tag === "svg" || parent.namespaceURI === SVG
      ? document.createElementNS(SVG, vnode.tag)
      : document.createElement(vnode.tag);
  });
  for (const node of spare) node.remove();
  let next = parent.firstChild;
  nodes.forEach((node, index) => {
    const child = wanted[index];
    if (child instanceof VNode) update(/** @type {Element} */ (node), child);
    else if (node.nodeValue !== String(child)) node.nodeValue = String(child);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  });
}

/**
 * @param {Element} element
 * @param {VNode} vnode
 */
function update(element, vnode) {
  const before = drawn.get(element);
  if (before === vnode) return;
  drawn.set(element, vnode);
  render(element, vnode.children);
  for (const name of Object.keys({ ...before?.attributes, ...vnode.attributes })) {
    const value = vnode.attributes[name];
    if (name.startsWith("on") || PROPERTIES.has(name)) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
    } else if (value === before?.attributes[name]) {
      continue;
    } else if (value === undefined || (value === false && !name.startsWith("aria-"))) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, String(value));
    }
  }
}

/** @param {string} id Of an element in index.html. */
export function elementById(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

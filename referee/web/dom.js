// Making elements. Text only ever goes in as text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function dressed(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  fill(element, children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function html(tag, attributes = {}, ...children) {
  return dressed(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @typedef {{key: string, version: string, make: () => HTMLElement}} Item */

/**
 * Makes `items` the children of `list`. An item that has the version it had before keeps its element, and so its focus,
 * its selection and whatever is unfolded in it.
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @returns {boolean} whether an item that was there before has moved, changed or gone
 */
export function reconcile(list, items) {
  const before = /** @type {HTMLElement[]} */ ([...list.children]);
  const known = new Map(before.map((element) => [element.dataset.key, element]));
  const after = items.map(({ key, version, make }) => {
    const old = known.get(key);
    if (old?.dataset.version === version) return old;
    const made = make();
    Object.assign(made.dataset, { key, version });
    return made;
  });
  const kept = new Set(after);
  for (const element of before) if (!kept.has(element)) element.remove();
  after.forEach((element, place) => {
    if (list.children[place] !== element) list.insertBefore(element, list.children[place] ?? null);
  });
  return before.some((element, place) => after[place] !== element);
}

// Finding and making elements.

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement | null}
 */
export const find = (selector, within = document) => within.querySelector(selector);

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const all = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * An element that must be there.
 * @param {string} selector
 * @param {ParentNode} within
 */
export function one(selector, within = document) {
  const found = find(selector, within);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {EventTarget | null | undefined} node
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(node, selector) {
  const element = node instanceof Text ? node.parentElement : node;
  return element instanceof Element ? element.closest(selector) : null;
}

/**
 * Strings among the children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {Element} element */
export const isShown = (element) => !element.closest("[hidden]");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// What a new comment would be about: selected text, a range of lines, or the line with the focus.

import { all, around, find, one } from "./dom.js";

/** A line of a diff, or a block of a plan. */
export const LINE = "[data-file] [data-line]:not(.note *)";

/** @param {HTMLElement} line */
export const isRemoved = (line) => line.classList.contains("removed");

/** @param {HTMLElement} line */
export const lastLineOf = (line) => Number(line.dataset.end ?? line.dataset.line);

/** @param {HTMLElement} line */
function textOfLine(line) {
  const copy = /** @type {HTMLElement} */ (line.cloneNode(true));
  for (const row of all(".draft-row", copy)) row.remove();
  for (const cell of all("td + td", copy)) cell.prepend(" | ");
  return line.matches(".code") ? copy.textContent : copy.textContent.trim();
}

/**
 * An item of a list holds the blocks inside it, which must not be quoted again.
 * @param {HTMLElement[]} lines
 */
export function textOf(lines) {
  const chosen = new Set(lines);
  const isOutermost = (/** @type {HTMLElement} */ line) => !chosen.has(around(line.parentNode, LINE) ?? document.body);
  return lines.filter(isOutermost).map(textOfLine).join("\n");
}

/**
 * Old and new lines are numbered apart, so a range is of old ones only if both of its ends are.
 * @param {HTMLElement | null} first
 * @param {HTMLElement | null} last
 */
function between(first, last) {
  const file = around(first, "[data-file]");
  const lines = file ? all(LINE, file) : [];
  if (!first || !last || !lines.includes(first) || !lines.includes(last)) return [];
  const [from, to] = [lines.indexOf(first), lines.indexOf(last)].sort((a, b) => a - b);
  return lines.slice(from, to + 1).filter((line) => isRemoved(line) === (isRemoved(first) && isRemoved(last)));
}

/**
 * @param {HTMLElement | null} first
 * @param {HTMLElement | null} last
 */
export function chooseLines(first, last) {
  for (const line of all(".chosen")) line.classList.remove("chosen");
  if (first !== last) for (const line of between(first, last)) line.classList.add("chosen");
}

function selectedLines() {
  const selection = getSelection();
  if (!selection?.toString().trim() || !selection.rangeCount) return [];
  const range = selection.getRangeAt(0);
  const file = around(range.startContainer, "[data-file]");
  if (!file || around(range.startContainer, ".note")) return [];
  // A triple click ends at the very start of the next block, which is not meant.
  const isJustTouched = (/** @type {HTMLElement} */ line) => !range.endOffset && line.contains(range.endContainer);
  const lines = all(LINE, file).filter((line) => range.intersectsNode(line) && !isJustTouched(line));
  return between(around(range.startContainer, LINE) ?? lines[0] ?? null, lines.at(-1) ?? null);
}

/** The file, and the part of a comment that says where in it the comment is. */
export function chosenPassage() {
  const [selected, chosen, focused] = [selectedLines(), all(".chosen"), around(document.activeElement, LINE)];
  const lines = [selected, chosen, focused ? [focused] : []].find((some) => some.length) ?? [];
  const file = around(lines[0], "[data-file]");
  if (!file) return null;
  const [line, end] = [Number(lines[0].dataset.line), lastLineOf(lines[lines.length - 1])];
  const isProse = file.matches(".sheet");
  const quote = isProse && selected.length ? String(getSelection()).trim() : textOf(lines);
  return { file, place: { line, end_line: end > line ? end : 0, is_on_removed: isRemoved(lines[0]), quote } };
}

/** Puts a button by selected text or a clicked passage, for those who use a pointer. */
export function offerComment() {
  const [offer, main] = [one("#offer"), one("#main")];
  const target = selectedLines().length ? getSelection()?.getRangeAt(0) : find(".sheet [data-line]:focus");
  offer.hidden = !target;
  if (!target) return;
  const [box, frame] = [target.getBoundingClientRect(), main.getBoundingClientRect()];
  offer.style.top = `${box.top - frame.top + main.scrollTop - offer.offsetHeight - 4}px`;
  offer.style.left = `${Math.max(8, Math.min(box.right - frame.left, main.clientWidth - 8) - offer.offsetWidth)}px`;
}

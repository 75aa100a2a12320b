// Where the reader is: a line, a passage or a file's heading. Moving it moves the focus.

import { all, around, find, isShown } from "./dom.js";
import { fold, isFolded, isViewed, load, shownFiles, switchViewed } from "./files.js";
import { chooseLines, LINE } from "./passage.js";

const STOP = `${LINE}, .fold, .gap button:first-child`;

/**
 * The line at which a range of lines began.
 * @type {HTMLElement | null}
 */
let anchor = null;

const current = () => around(document.activeElement, STOP);

/** The file that has the focus, or else the first one in view. */
export function currentFile() {
  const isInView = (/** @type {HTMLElement} */ file) => file.getBoundingClientRect().bottom > 60;
  return around(document.activeElement, ".file") ?? shownFiles().find(isInView);
}

/**
 * @param {HTMLElement | null | undefined} stop
 * @param {boolean} extendsRange
 */
export function moveTo(stop, extendsRange = false) {
  if (!stop) return;
  const from = anchor?.isConnected ? anchor : current();
  const isSameFile = around(from, "[data-file]") === around(stop, "[data-file]");
  anchor = extendsRange && isSameFile && from?.matches(LINE) ? from : stop;
  if (stop.matches(LINE)) stop.tabIndex = -1;
  stop.focus({ preventScroll: true });
  stop.scrollIntoView({ block: "nearest" });
  chooseLines(anchor, stop);
}

export function dropRange() {
  anchor = null;
  chooseLines(null, null);
}

/**
 * The next of `candidates` from the focus, or from the top of the view if nothing here has it.
 * @param {HTMLElement[]} candidates
 * @param {number} step
 */
function beyondFocus(candidates, step) {
  const from = around(document.activeElement, ".reading *");
  if (!from) return candidates.find((candidate) => candidate.getBoundingClientRect().top >= 0);
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isBeyond = (/** @type {HTMLElement} */ candidate) => from.compareDocumentPosition(candidate) & side;
  return step > 0 ? candidates.find(isBeyond) : candidates.findLast(isBeyond);
}

/**
 * Moves to the next match. The diffs on the way are fetched first, so that none is skipped.
 * @param {string} selector
 * @param {number} step
 * @param {boolean} extendsRange
 */
async function moveToNext(selector, step, extendsRange = false) {
  for (;;) {
    const next = beyondFocus(all(`${selector}, .file-body:empty`).filter(isShown), step);
    const unfetched = next?.matches(".file-body") && around(next, ".file");
    if (!unfetched) return moveTo(next, extendsRange);
    await load(unfetched);
  }
}

/**
 * @param {number} step
 * @param {boolean} extendsRange
 */
export const moveByLine = (step, extendsRange = false) => moveToNext(extendsRange ? LINE : STOP, step, extendsRange);

/** @param {number} step */
export function moveByChange(step) {
  const changed = ".code:is(.added, .removed)";
  const firstOfRun = `tr:not(tr:has(${changed}) + tr, .note-row + tr) > ${changed}:not(.removed ~ .added)`;
  return moveToNext(`${firstOfRun}, .sheet :is(h2, h3)`, step);
}

/** @param {HTMLElement | null | undefined} file */
export function goToFile(file) {
  if (!file) return;
  moveTo(find(".fold", file));
  file.scrollIntoView({ block: "start" });
}

/** @param {number} step */
export function moveByFile(step) {
  const headings = shownFiles().flatMap((file) => all(".fold", file));
  goToFile(around(beyondFocus(headings, step), ".file"));
}

export function foldCurrent() {
  const file = currentFile();
  if (!file) return;
  fold(file, !isFolded(file));
  moveTo(find(".fold", file));
}

/** Marks the file, and goes on to the next one that is not marked. */
export function viewCurrent() {
  const file = currentFile();
  if (!file) return;
  switchViewed(file);
  const later = shownFiles().slice(shownFiles().indexOf(file));
  goToFile(later.find((other) => !isViewed(other)) ?? file);
}

/** @param {EventTarget | null} target */
function lineOfNumber(target) {
  let cell = around(target, ".diff td:is(.number, .sign)")?.nextElementSibling;
  while (cell && !cell.matches(LINE)) cell = cell.nextElementSibling;
  return around(cell, LINE);
}

/**
 * A click in a line puts the cursor there. A click or a drag on line numbers chooses those lines.
 * @param {() => void} onChosen
 */
export function followPointer(onChosen) {
  let isDragging = false;
  addEventListener("mousedown", (event) => {
    const [numbered, line] = [lineOfNumber(event.target), around(event.target, LINE)];
    isDragging = Boolean(numbered) && event.button === 0;
    if (isDragging) {
      event.preventDefault();
      getSelection()?.removeAllRanges();
      moveTo(numbered, event.shiftKey);
    } else if (around(event.target, "#offer")) {
      event.preventDefault();
    } else {
      dropRange();
      if (line) line.tabIndex = -1;
    }
  });
  addEventListener("mouseover", ({ target }) => {
    if (isDragging) moveTo(lineOfNumber(target) ?? around(target, LINE), true);
  });
  addEventListener("mouseup", () => {
    if (isDragging) onChosen();
    isDragging = false;
  });
}

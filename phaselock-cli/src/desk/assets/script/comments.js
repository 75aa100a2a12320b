// Comments that are not sent yet. Every key that is typed goes into the draft.

import { call } from "./api.js";
import { all, around, counted, find, isShown, make, one } from "./dom.js";
import { report, toast } from "./notices.js";
import { chooseLines, chosenPassage, isRemoved, lastLineOf, LINE, offerComment, textOf } from "./passage.js";
import { saveDraft, state, writtenComments } from "./state.js";

/** @type {WeakMap<LineComment, HTMLTextAreaElement>} */
const editors = new WeakMap();

/** @param {LineComment} comment */
function placeOf({ path, line, end_line, is_on_removed }) {
  return `${path}${line ? `:${line}` : ""}${end_line ? `-${end_line}` : ""}${is_on_removed ? " (removed)" : ""}`;
}

/** @param {string} text */
const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");

/**
 * The lines that a comment is on. There are none if they no longer say what it quotes.
 * @param {LineComment} comment
 * @param {HTMLElement[]} lines
 */
function linesOf({ line: first, end_line, is_on_removed, quote }, lines) {
  const last = Math.max(first, end_line);
  const found = lines.filter(
    (line) => isRemoved(line) === is_on_removed && Number(line.dataset.line) <= last && lastLineOf(line) >= first,
  );
  return letters(textOf(found)).includes(letters(quote)) ? found : [];
}

/**
 * @param {Opened} opened
 * @param {LineComment} comment
 */
function remove(opened, comment) {
  opened.draft.comments = opened.draft.comments.filter((other) => other !== comment);
  saveDraft(opened);
  all("[data-file]:has(.draft)").forEach(placeComments);
  listComments();
}

/**
 * @param {Opened} opened
 * @param {LineComment} comment
 * @param {HTMLElement} home What gets the focus when the writing is done.
 */
function card(opened, comment, home) {
  const template = /** @type {HTMLTemplateElement} */ (one("#comment"));
  const element = one(".draft", document.importNode(template.content, true));
  const editor = /** @type {HTMLTextAreaElement} */ (one("textarea", element));
  editors.set(comment, editor);
  one("code", element).textContent = placeOf(comment);
  one(".quote", element).textContent = comment.quote;
  one(".quote", element).hidden = !comment.quote || home.matches(".code");
  editor.ariaLabel = `Your comment on ${placeOf(comment)}`;
  editor.value = comment.text;
  editor.addEventListener("input", () => {
    comment.text = editor.value;
    saveDraft(opened);
    listComments();
  });
  const finish = (/** @type {boolean} */ keeps) => {
    if (!home.matches("button")) home.tabIndex = -1;
    home.focus();
    if (!keeps || !comment.text.trim()) remove(opened, comment);
  };
  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))) finish(true);
  });
  one("[name=done]", element).addEventListener("click", () => finish(true));
  one("[name=delete]", element).addEventListener("click", () => finish(false));
  one("[name=rule]", element).addEventListener("click", () => {
    call("propose", { seen: opened.seen, comment }).then(({ message }) => toast(message), report);
  });
  return element;
}

/**
 * Wraps a card in whatever may follow the line: a row of its table, or an item of its list.
 * @param {HTMLElement} line
 * @param {HTMLElement} content
 */
function insertAfter(line, content) {
  const [row, className] = [around(line, "tr"), "draft-row note-row"];
  if (!row) return line.after(make(line.matches("li") ? "li" : "div", { className }, content));
  const colSpan = all("td", row).reduce((sum, cell) => sum + Number(cell.getAttribute("colspan") ?? 1), 0);
  row.after(make("tr", { className }, make("td", { colSpan }, content)));
}

/**
 * Shows the draft's comments on one file, each under its lines or else at the top.
 * @param {HTMLElement} file
 */
export function placeComments(file) {
  const { opened } = state;
  if (!opened) return;
  const typing = around(document.activeElement, ".draft textarea");
  const here = opened.draft.comments.filter(({ path }) => path === opened.paths[Number(file.dataset.file)]);
  const beingWritten = file.contains(typing) ? here.find((comment) => editors.get(comment) === typing) : undefined;
  for (const row of all(".draft-row", file)) row.remove();
  for (const line of all(".commented", file)) line.classList.remove("commented");
  const lines = here.length ? all(LINE, file) : [];
  for (const comment of here.toReversed()) {
    const own = linesOf(comment, lines);
    const element = card(opened, comment, own.at(-1) ?? find(".fold", file) ?? file);
    for (const line of own) line.classList.add("commented");
    if (own.length) insertAfter(own[own.length - 1], element);
    else one(".loose", file).prepend(make("div", { className: "draft-row" }, element));
  }
  if (beingWritten) editors.get(beingWritten)?.focus();
}

/** Lists in the decision bar all that would be sent, since some may be out of view. */
export function listComments() {
  const [{ opened }, list] = [state, find("#drafted")];
  if (!opened || !list) return;
  const comments = writtenComments(opened.draft);
  list.hidden = comments.length === 0;
  one("summary", list).textContent = counted(comments.length, "comment");
  const entry = (/** @type {LineComment} */ comment) => {
    const button = make("button", { className: "quiet", onclick: () => remove(opened, comment) }, "Delete");
    return make("li", {}, make("code", {}, placeOf(comment)), button, make("p", { className: "said" }, comment.text));
  };
  one("ul", list).replaceChildren(...comments.map(entry));
}

/**
 * Starts a comment, or goes back to the one that is there already.
 * @param {HTMLElement | null | undefined} file
 * @param {Omit<LineComment, "path" | "text">} place
 */
export function commentOn(file, place = { line: 0, end_line: 0, is_on_removed: false, quote: "" }) {
  const { opened } = state;
  if (!opened || !file || !isShown(file) || !find("#reason")) return;
  const fresh = { path: opened.paths[Number(file.dataset.file)], ...place, text: "" };
  const written = writtenComments(opened.draft);
  const existing = written.find((other) => placeOf(other) === placeOf(fresh) && other.quote === fresh.quote);
  opened.draft.comments = existing ? written : [...written, fresh];
  getSelection()?.removeAllRanges();
  chooseLines(null, null);
  for (const other of all("[data-file]:has(.draft)")) if (other !== file) placeComments(other);
  placeComments(file);
  const editor = editors.get(existing ?? fresh);
  editor?.focus();
  around(editor, ".draft")?.scrollIntoView({ block: "nearest" });
  offerComment();
}

export function commentOnChosen() {
  const passage = chosenPassage();
  if (passage) commentOn(passage.file, passage.place);
  else commentOn(around(document.activeElement, ".file"));
}

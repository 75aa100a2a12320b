// A screen's files: fetching each diff as it nears the view, folding, and "viewed" marks.

import { call } from "./api.js";
import { placeComments } from "./comments.js";
import { all, around, find, isShown, one } from "./dom.js";
import { report } from "./notices.js";
import { isSplit, switchSplit } from "./preferences.js";
import { saveDraft, state } from "./state.js";

const ROW_PIXELS = 20;

/** @type {WeakMap<HTMLElement, Promise<void>>} */
let loads = new WeakMap();
/** @type {WeakMap<HTMLElement, [number, number][]>} */
const revealed = new WeakMap();

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      const file = around(target, ".file");
      if (isIntersecting && file) load(file).catch(report);
    }
  },
  { root: one("#main"), rootMargin: "800px 0px" },
);

/** Marks the file at the top of the view in the list of files, and keeps that entry in view. */
const atTop = new IntersectionObserver(
  (entries) => {
    const file = entries.findLast((entry) => entry.isIntersecting)?.target;
    const entry = file && find(`.files a[href="#${file.id}"]`);
    if (!entry) return;
    find(".files [aria-current]")?.removeAttribute("aria-current");
    entry.ariaCurrent = "true";
    const list = around(entry, ".files");
    list?.scrollTo(0, entry.getBoundingClientRect().top - list.getBoundingClientRect().top + list.scrollTop - 80);
  },
  { root: one("#main"), rootMargin: "-5% 0px -94%" },
);

export const shownFiles = () => all(".file").filter(isShown);

/** @param {HTMLElement} file */
export const isFolded = (file) => Boolean(one(".file-body", file).hidden);

/** @param {HTMLElement} file */
function fetchDiff(file) {
  if (!state.opened) return Promise.resolve();
  const { seen, paths, draft } = state.opened;
  const number = Number(file.dataset.file);
  const lines = [...(revealed.get(file) ?? [])];
  for (const { path, line, end_line } of draft.comments) {
    if (path === paths[number]) lines.push([line, Math.max(line, end_line)]);
  }
  const options = { is_split: isSplit(), can_expand: true, revealed: lines };
  /** @type {Promise<void>} */
  const loading = call("file", { seen, file: number, options }).then(({ html }) => {
    if (loads.get(file) !== loading || !file.isConnected) return;
    const body = one(".file-body", file);
    body.innerHTML = html;
    body.style.minHeight = "";
    placeComments(file);
  });
  loads.set(file, loading);
  loading.catch(() => loads.delete(file));
  return loading;
}

/** @param {HTMLElement} file */
export const load = (file) => loads.get(file) ?? fetchDiff(file);

/** The browser's own search finds only what is in the page. */
export async function loadAll() {
  for (const file of shownFiles()) if (file.isConnected && !isFolded(file)) await load(file);
}

function watchFiles() {
  nearView.disconnect();
  for (const body of all(".file-body")) nearView.observe(body);
  one(".layout").ariaPressed = String(isSplit());
}

/**
 * @param {HTMLElement} file
 * @param {boolean} folded
 */
export function fold(file, folded) {
  one(".file-body", file).hidden = folded;
  one(".fold", file).ariaExpanded = String(!folded);
}

/** @param {HTMLElement} file */
const viewedBox = (file) => /** @type {HTMLInputElement | null} */ (find("[data-action=viewed]", file));

/** @param {HTMLElement} file */
export const isViewed = (file) => Boolean(state.opened?.draft.viewed.includes(file.dataset.fingerprint ?? ""));

/** @param {HTMLElement} file */
function showViewed(file) {
  const [box, viewed] = [viewedBox(file), isViewed(file)];
  if (box) box.checked = viewed;
  find(`.files a[href="#${file.id}"]`)?.classList.toggle("viewed", viewed);
  fold(file, viewed);
}

export function showProgress() {
  const files = all(".panel:not([hidden]) .file").filter(viewedBox);
  one(".progress").textContent = files.length ? `${files.filter(isViewed).length} of ${files.length} viewed` : "";
}

/** @param {HTMLElement} file */
export function switchViewed(file) {
  const [{ opened }, { fingerprint }] = [state, file.dataset];
  if (!opened || !fingerprint || !viewedBox(file)) return;
  const others = opened.draft.viewed.filter((other) => other !== fingerprint);
  opened.draft.viewed = isViewed(file) ? others : [...others, fingerprint];
  saveDraft(opened);
  all(`[data-fingerprint="${fingerprint}"]`).forEach(showViewed);
  showProgress();
  file.scrollIntoView({ block: "nearest" });
}

/** @param {Opened} opened */
export function prepareFiles({ draft }) {
  const files = all(".file");
  atTop.disconnect();
  draft.viewed = draft.viewed.filter((mark) => files.some((file) => file.dataset.fingerprint === mark));
  for (const file of files) {
    // An empty frame has about its later height, so that the scroll bar is right from the start.
    one(".file-body", file).style.minHeight = `${Number(file.dataset.rows) * ROW_PIXELS}px`;
    if (isViewed(file)) showViewed(file);
    atTop.observe(file);
  }
  // The first diff is asked for at once, so that the desk renders it while the page is laid out.
  const first = shownFiles().find((file) => !isFolded(file));
  if (first) load(first).catch(report);
  watchFiles();
}

export function switchLayout() {
  if (!state.opened) return;
  switchSplit();
  loads = new WeakMap();
  watchFiles();
}

/**
 * Brings the unchanged lines that a button names, and gives the first of them.
 * @param {HTMLElement} button
 */
export async function reveal(button) {
  const [file, { first, last }] = [around(button, ".file"), button.dataset];
  if (!file) return null;
  revealed.set(file, [...(revealed.get(file) ?? []), [Number(first), Number(last)]]);
  await fetchDiff(file);
  return find(`.same[data-line="${first}"]`, file);
}

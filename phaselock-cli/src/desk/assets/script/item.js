// Opening an item, and noticing when it changes under the reader.

import { call } from "./api.js";
import { listComments, placeComments } from "./comments.js";
import { all, find, one } from "./dom.js";
import { prepareFiles, showProgress } from "./files.js";
import { items, markOpenEntry, waiting } from "./inbox.js";
import { draftsSaved, saveDraft, state } from "./state.js";

const LAST_OPENED = "opened";
/** Counts the calls to `open`, so that a slow reply cannot replace a later one. */
let latest = 0;

/** @param {Opened | null} opened */
function setOpened(opened) {
  state.opened = opened;
  one("#empty").hidden = opened !== null;
  one("#outdated").hidden = true;
  one("#main").scrollTo(0, 0);
  sessionStorage.setItem(LAST_OPENED, opened?.item.id ?? "");
  markOpenEntry();
  find("#inbox [aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {Opened} opened */
function prepareReason(opened) {
  const reason = find("#reason");
  if (!(reason instanceof HTMLTextAreaElement)) return;
  reason.value = opened.draft.reason;
  reason.addEventListener("input", () => {
    opened.draft.reason = reason.value;
    saveDraft(opened);
  });
}

/**
 * @param {Waiting | undefined} item With none, the desk is shown empty.
 * @param {string} [earlier] The digest that was on screen, to show what differs from it.
 */
export async function open(item, earlier) {
  const turn = ++latest;
  if (!item) {
    one("#item").replaceChildren();
    return setOpened(null);
  }
  await draftsSaved();
  const { html, seen, paths, draft } = await call("show", { id: item.id, earlier });
  if (turn !== latest) return;
  const opened = { item, seen, paths, draft: { reason: "", comments: [], viewed: [], ...draft } };
  one("#item").innerHTML = html;
  setOpened(opened);
  prepareReason(opened);
  prepareFiles(opened);
  showTab(0);
  one("#item h1").focus();
  find(".panel:not([hidden]) .step.approved ~ .step.current")?.scrollIntoView({ block: "start" });
}

/** @param {string | null} id */
export const withId = (id) => items().find((item) => item.id === id);

export const openFirst = () => open(withId(sessionStorage.getItem(LAST_OPENED)) ?? waiting()[0]);

/** @param {number} step */
export async function openNeighbour(step) {
  const index = items().findIndex((item) => item.id === state.opened?.item.id);
  const neighbour = items().at(index < 0 ? 0 : (index + step) % items().length);
  if (neighbour) await open(neighbour);
}

export async function openStrays() {
  const project = state.opened?.item.project;
  const strays = items().find((item) => item.kind === "stray" && item.project === project);
  if (strays) await open(strays);
}

/** Shows the open item as it is now, or else the next one that waits. */
export function catchUp() {
  const item = withId(state.opened?.item.id ?? null);
  return item ? open(item, state.opened?.seen.digest) : open(waiting()[0]);
}

/** @param {number} number */
export function showTab(number) {
  for (const part of all("#item [data-tab]")) part.hidden = part.dataset.tab !== String(number);
  all("[data-action=tab]").forEach((tab, index) => (tab.ariaPressed = String(index === number)));
  one(".layout").hidden = !find(".panel:not([hidden]) .file");
  all(".panel:not([hidden]) [data-file]").forEach(placeComments);
  listComments();
  showProgress();
}

export function nextTab() {
  const tabs = all("[data-action=tab]");
  if (tabs.length) showTab((tabs.findIndex((tab) => tab.ariaPressed === "true") + 1) % tabs.length);
}

/** What is being read is never swapped unasked, since the next key could then approve it unseen. */
export async function noticeChanges() {
  const { opened, isDeciding } = state;
  if (isDeciding) return;
  if (!opened) return open(waiting()[0]);
  const now = await call("digest", { id: opened.item.id }).catch(() => null);
  if (state.opened !== opened || state.isDeciding) return;
  const banner = one("#outdated");
  one("span", banner).textContent = now ? "This has changed since you opened it." : "This no longer waits for you.";
  one("button", banner).textContent = now ? "Show the change" : "Go on";
  banner.hidden = now?.digest === opened.seen.digest;
}

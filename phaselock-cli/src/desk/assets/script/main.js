// Starts the page, and connects its buttons. The desk renders all that is shown.

import { enter } from "./api.js";
import { commentOn, commentOnChosen } from "./comments.js";
import { followPointer, goToFile, moveTo } from "./cursor.js";
import { decide } from "./decide.js";
import { around, one } from "./dom.js";
import { fold, isFolded, reveal, switchLayout, switchViewed } from "./files.js";
import { refreshInbox, watchInbox } from "./inbox.js";
import { catchUp, noticeChanges, open, openFirst, openStrays, showTab, withId } from "./item.js";
import { listenToKeys, switchHelp } from "./keys.js";
import { announce, askToNotify, offerNotifications, report, shut } from "./notices.js";
import { offerComment } from "./passage.js";
import { applyTheme, switchTheme } from "./preferences.js";

/**
 * What each `data-action` does, given its element and the file around that.
 * @type {Record<string, (element: HTMLElement, file: HTMLElement | null) => unknown>}
 */
const ACTIONS = {
  "catch-up": catchUp,
  comment: commentOnChosen,
  "comment-on-file": (_, file) => commentOn(file),
  decide,
  fold: (_, file) => file && fold(file, !isFolded(file)),
  "go-to-file": (link) => goToFile(one(link.getAttribute("href") ?? "")),
  help: switchHelp,
  layout: switchLayout,
  notify: askToNotify,
  open: (entry) => open(withId(entry.getAttribute("value"))),
  "open-strays": openStrays,
  reveal: async (button) => moveTo(await reveal(button)),
  tab: (tab) => showTab(Number(tab.getAttribute("value"))),
  theme: switchTheme,
  viewed: (_, file) => file && switchViewed(file),
};

/** @param {MouseEvent} event */
async function onClick(event) {
  const element = around(event.target, "[data-action]");
  const name = element?.dataset.action;
  // The second click of a double click would land on the next item's button.
  if (!element || !name || (name === "decide" && event.detail > 1)) return;
  if (element.matches("a")) event.preventDefault();
  await ACTIONS[name](element, around(element, ".file"));
}

async function start() {
  applyTheme();
  await enter();
  addEventListener("click", (event) => onClick(event).catch(report));
  addEventListener("focusin", offerComment);
  document.addEventListener("selectionchange", offerComment);
  followPointer(commentOnChosen);
  listenToKeys();
  offerNotifications();
  await refreshInbox();
  await openFirst().catch(report);
  await watchInbox((arrived) => {
    for (const item of arrived) announce(item, () => open(item).catch(report));
    noticeChanges().catch(report);
  });
}

start().catch(shut);

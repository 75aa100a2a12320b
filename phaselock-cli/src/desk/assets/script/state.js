// The item that is open, and the saving of its draft.

import { call } from "./api.js";
import { report } from "./notices.js";

export const state = {
  /** @type {Opened | null} */
  opened: null,
  /** A decision is on its way, so changes in the inbox are this page's own doing. */
  isDeciding: false,
};

/** @type {Set<Opened>} */
const unsaved = new Set();
let saving = Promise.resolve();

/**
 * Saves go one after another, so that an older draft never replaces a newer one.
 * @param {Opened} opened
 */
export function saveDraft(opened) {
  if (unsaved.has(opened)) return saving;
  unsaved.add(opened);
  saving = saving.then(async () => {
    unsaved.delete(opened);
    await call("draft", { seen: opened.seen, draft: opened.draft }).catch(report);
  });
  return saving;
}

export const draftsSaved = () => saving;

/** @param {Draft} draft */
export const writtenComments = (draft) => draft.comments.filter((comment) => comment.text.trim());

addEventListener("pagehide", () => {
  for (const { seen, draft } of unsaved) call("draft", { seen, draft }, true).catch(report);
});

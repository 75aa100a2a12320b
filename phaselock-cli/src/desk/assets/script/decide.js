// Sending a decision, and going on to what is next.

import { call, failedWith, STALE } from "./api.js";
import { find } from "./dom.js";
import { refreshInbox, waiting } from "./inbox.js";
import { catchUp, open, withId } from "./item.js";
import { toast } from "./notices.js";
import { saveDraft, state, writtenComments } from "./state.js";

/** A decision that takes longer than this is probably waiting for the person's key. */
const SLOW_MILLISECONDS = 1000;

/**
 * @param {Opened} opened
 * @param {HTMLElement} button
 */
async function send(opened, button) {
  const { seen, draft } = opened;
  const choice = JSON.parse(button.getAttribute("value") ?? "");
  const hint = "Working… If your key needs a touch or a passphrase, it asks at the desk's terminal.";
  const timer = setTimeout(() => toast(hint, "working"), SLOW_MILLISECONDS);
  const feedback = { reason: draft.reason, comments: writtenComments(draft) };
  const { message } = await call("decide", { seen, choice, feedback }).finally(() => clearTimeout(timer));
  if (!("keepsDraft" in button.dataset)) {
    Object.assign(draft, { reason: "", comments: [] });
    await saveDraft(opened);
  }
  toast(message);
}

/** @param {HTMLElement} button */
export async function decide(button) {
  const { opened } = state;
  if (!opened || state.isDeciding) return;
  state.isDeciding = true;
  try {
    await send(opened, button);
    await refreshInbox();
    // A complex plan stays for its next section, and stray changes for their other files.
    const same = opened.item.kind === "changes" ? undefined : withId(opened.item.id);
    if (state.opened === opened) await open(same ?? waiting()[0]);
  } catch (error) {
    if (failedWith(error, STALE)) await refreshInbox().then(catchUp);
    else if (button.id === "reject") find("#reason")?.focus();
    throw error;
  } finally {
    state.isDeciding = false;
  }
  if (!state.opened) await open(waiting()[0]);
}

/** One key never decides: it leads to the button, and Enter presses that. */
export function prepareApproval() {
  const button = find("#approve:enabled");
  button?.focus();
  if (button) toast("Press Enter to confirm.");
}

export const prepareRejection = () => (find("#reason") ?? find("#reject"))?.focus();

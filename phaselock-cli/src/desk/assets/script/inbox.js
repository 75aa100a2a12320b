// The list of what waits, kept current by a call that returns when it changes.

import { call, failedWith, pause, UNREACHABLE } from "./api.js";
import { all, around, find, one } from "./dom.js";
import { state } from "./state.js";

/** @type {Inbox} */
let inbox = { waiting: [], unreviewed: [] };
let version = 0;

export const items = () => [...inbox.waiting, ...inbox.unreviewed];
export const waiting = () => inbox.waiting;

/** @param {string} since */
function age(since) {
  const minutes = Math.floor((Date.now() - Date.parse(since)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} days`;
}

export function markOpenEntry() {
  for (const entry of all("#inbox .entry")) {
    entry.ariaCurrent = String(entry.getAttribute("value") === state.opened?.item.id);
  }
}

/** @param {Calls["inbox"]["reply"]} reply */
function render(reply) {
  if (reply.version > version) {
    const focused = around(document.activeElement, ".entry")?.getAttribute("value");
    ({ inbox, version } = reply);
    one("#inbox").innerHTML = reply.html;
    if (focused) find(`#inbox [value="${focused}"]`)?.focus();
  }
  for (const time of all("#inbox time")) time.textContent = age(time.getAttribute("datetime") ?? "");
  document.title = `${inbox.waiting.length ? `(${inbox.waiting.length}) ` : ""}Phaselock desk`;
  markOpenEntry();
}

export async function refreshInbox() {
  render(await call("inbox", { version: 0 }));
}

/**
 * A call can break off while the desk lives, as when the machine wakes from sleep.
 * @param {number} known
 */
async function nextVersion(known) {
  for (const delay of [200, 800]) {
    try {
      return await call("inbox", { version: known });
    } catch (error) {
      if (!failedWith(error, UNREACHABLE)) throw error;
      await pause(delay);
    }
  }
  return call("inbox", { version: known });
}

/**
 * Ends only by failing, when the desk closes or signs this page out.
 * @param {(arrived: Waiting[]) => void} onChange
 */
export async function watchInbox(onChange) {
  for (let known = { version, inbox }; ; known = { version, inbox }) {
    render(await nextVersion(known.version));
    const ids = new Set(known.inbox.waiting.map((item) => item.id));
    if (version !== known.version) onChange(inbox.waiting.filter((item) => !ids.has(item.id)));
  }
}

// Telling the person what has happened.

import { failedWith, SIGNED_OUT } from "./api.js";
import { make, one } from "./dom.js";

const TOAST_MILLISECONDS = 6000;
let timer = 0;

/** @param {unknown} error */
function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @param {string} text
 * @param {"done" | "failed" | "working"} kind
 */
export function toast(text, kind = "done") {
  const element = one("#toast");
  element.replaceChildren(...text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part)));
  element.className = kind;
  clearTimeout(timer);
  if (kind !== "working") timer = setTimeout(() => element.replaceChildren(), TOAST_MILLISECONDS);
}

/** @param {unknown} error */
export const report = (error) => toast(`${sentence(error)}.`, "failed");

/**
 * Replaces the whole page, which can do nothing more without a new address.
 * @param {unknown} error
 */
export function shut(error) {
  const isSignedOut = failedWith(error, SIGNED_OUT);
  const closed = one("#closed");
  one("h1", closed).textContent = isSignedOut ? sentence(error) : "The desk has closed";
  one("p", closed).textContent = isSignedOut
    ? "Press Enter in the desk's terminal for a new address. Your drafts are kept."
    : "Start it again from a terminal. Your drafts are kept.";
  one("#frame").hidden = true;
  closed.hidden = false;
  document.title = "Phaselock desk (closed)";
}

const canNotify = () => "Notification" in window;

export function offerNotifications() {
  one("#notify").hidden = !canNotify() || Notification.permission !== "default";
}

export async function askToNotify() {
  await Notification.requestPermission();
  offerNotifications();
}

/**
 * @param {Waiting} item
 * @param {() => void} onClick
 */
export function announce(item, onClick) {
  if (!canNotify() || Notification.permission !== "granted" || document.hasFocus()) return;
  const body = [item.title, item.slice].filter(Boolean).join(" / ");
  const title = `A ${item.kind} waits in ${item.project.split("/").at(-1)}`;
  new Notification(title, { body, tag: item.id }).addEventListener("click", () => {
    window.focus();
    onClick();
  });
}

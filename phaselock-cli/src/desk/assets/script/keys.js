// The keyboard. The help is made from the same table.

import { commentOnChosen } from "./comments.js";
import { dropRange, foldCurrent, moveByChange, moveByFile, moveByLine, viewCurrent } from "./cursor.js";
import { prepareApproval, prepareRejection } from "./decide.js";
import { around, find, make, one } from "./dom.js";
import { loadAll, switchLayout } from "./files.js";
import { catchUp, nextTab, openNeighbour } from "./item.js";
import { report } from "./notices.js";
import { switchTheme } from "./preferences.js";

const help = /** @type {HTMLDialogElement} */ (one("#help"));

export const switchHelp = () => (help.open ? help.close() : help.showModal());

/** @type {[string, Record<string, () => unknown>][]} */
const KEYS = [
  ["Next or previous line or passage", { j: () => moveByLine(1), k: () => moveByLine(-1) }],
  ["Extend the range of lines", { J: () => moveByLine(1, true), K: () => moveByLine(-1, true) }],
  ["Next or previous change or heading", { ".": () => moveByChange(1), ",": () => moveByChange(-1) }],
  ["Next or previous file", { n: () => moveByFile(1), p: () => moveByFile(-1) }],
  ["Next or previous item in the inbox", { "]": () => openNeighbour(1), "[": () => openNeighbour(-1) }],
  ["Comment on the lines, the selection or the file", { c: commentOnChosen }],
  ["Mark the file as viewed, and go on", { v: viewCurrent }],
  ["Fold or unfold the file", { o: foldCurrent }],
  ["What changed since, or the whole", { w: nextTab }],
  ["Unified or side by side", { s: switchLayout }],
  ["Show the item as it is now", { u: catchUp }],
  ["Approve, then Enter to confirm", { a: prepareApproval }],
  ["Write a reason, then Ctrl+Enter to send back", { r: prepareRejection }],
  ["Light or dark", { t: switchTheme }],
  ["These keys", { "?": switchHelp }],
];

/** @param {KeyboardEvent} event */
function actionFor(event) {
  const { key, target } = event;
  const hasCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (around(target, "#reason")) {
    if (key === "Enter" && hasCommand) return () => one("#reject").click();
    if (key === "Escape") return () => one("#item h1").focus({ preventScroll: true });
  }
  if (hasCommand || around(target, "textarea, dialog") || one("#frame").hidden) return undefined;
  if (key === "Escape") return dropRange;
  return KEYS.find(([, actions]) => key in actions)?.[1][key];
}

export function listenToKeys() {
  for (const [meaning, actions] of KEYS) {
    const keys = Object.keys(actions).map((key) => make("kbd", {}, key));
    one("dl", help).append(make("dt", {}, ...keys), make("dd", {}, meaning));
  }
  addEventListener("keydown", async (event) => {
    try {
      if (event.key === "f" && (event.ctrlKey || event.metaKey)) return await loadAll();
      // Any other key after `a` calls the approval off, so that stray typing cannot end in one.
      const isMeantForButton = ["Enter", "Tab", "Shift", " "].includes(event.key);
      if (!isMeantForButton && find("#approve:focus")) one("#item h1").focus({ preventScroll: true });
      const action = actionFor(event);
      if (!action) return;
      event.preventDefault();
      await action();
    } catch (error) {
      report(error);
    }
  });
}

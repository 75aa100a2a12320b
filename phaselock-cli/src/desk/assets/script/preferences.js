// How the person likes the page. The browser keeps this for each port.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Switches between the system's theme and the other one. */
export function switchTheme() {
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.setItem("theme", prefersDark.matches ? "light" : "dark");
  applyTheme();
}

export const isSplit = () => localStorage.getItem("layout") === "split";

export function switchSplit() {
  localStorage.setItem("layout", isSplit() ? "unified" : "split");
}

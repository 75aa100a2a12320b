#!/usr/bin/env node
// Starts this platform's binary, for a person at a terminal. Hooks run that binary directly.
const { spawn } = require("node:child_process");

const holder = `@phaselock/${process.platform}-${process.arch}`;
let binary;
try {
  binary = require.resolve(`${holder}/phaselock${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  console.error(`phaselock: ${holder} is not installed. Install again with optional dependencies, or build from source.`);
  process.exit(2);
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
// The terminal sends Ctrl-C to the child as well, and the child decides when to end.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => child.kill("SIGTERM"));
child.on("error", (error) => {
  console.error(`phaselock: ${error.message}`);
  process.exit(2);
});
child.on("exit", (status, signal) => process.exit(status ?? 128 + require("node:os").constants.signals[signal]));

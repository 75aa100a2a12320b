// Written by `phaselock init`, which replaces any edit. It passes OpenCode's
// events to `phaselock hook opencode`, where every decision is made.
import { spawn } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { homedir, machine, type } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { env, platform } from "node:process";

// A user's plugin runs in every folder, so it never starts a folder's program.
const IS_IN_PROJECT = true;
const PROGRAM = platform === "win32" ? "phaselock.exe" : "phaselock";
const LAUNCHERS = /(vendor.bin|node_modules..bin|[\\/]p?npm)$/;
const READERS = ["read", "glob", "grep"];
const TIMEOUT_SECONDS = 60;
const WAIT_SECONDS = 4 * 3600;
const MISSING =
  "it was not found. A person must install the packages of this project if " +
  "it is among them, or run cargo install --locked --path phaselock-cli in " +
  "a clone of Phaselock, and then run phaselock init";

function guardedRoot(folder) {
  if (existsSync(join(folder, ".phaselock"))) return folder;
  return dirname(folder) === folder ? null : guardedRoot(dirname(folder));
}

// The kept copy comes first, and then PATH without package managers' launchers.
function ownFolders() {
  const home = env.PHASELOCK_HOME ?? join(homedir(), ".local/share/phaselock");
  return [join(home, "bin"), ...(env.PATH ?? "").split(delimiter)]
    .filter((folder) => isAbsolute(folder) && !LAUNCHERS.test(folder))
    .filter((it) => !existsSync(join(it, "../lib/node_modules/phaselock")));
}

// The agent can write into a project's packages, so these come last.
function packageFolders(root) {
  const scopes = ["node_modules", "node_modules/.pnpm/node_modules"]
    .map((folder) => join(root, folder, "@phaselock"))
    .filter((scope) => existsSync(scope));
  const others = [
    `vendor/phaselock/phaselock/native/${type()}-${machine()}`,
    ...[".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"],
  ];
  return [
    ...scopes.flatMap((it) => readdirSync(it).map((name) => join(it, name))),
    ...others.map((folder) => join(root, folder)),
  ];
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function findBinary(root) {
  const among = (folders) =>
    folders.map((folder) => join(folder, PROGRAM)).find(isExecutable);
  const own = among(ownFolders());
  return own ?? (IS_IN_PROJECT && root ? among(packageFolders(root)) : null);
}

// Gives the reply, or `failure` with the reason why there is none.
function callHook(payload, { waits = false, signal } = {}) {
  const root = guardedRoot(payload.cwd);
  return new Promise((resolve, reject) => {
    const binary = findBinary(root);
    if (!binary) throw new Error(MISSING);
    const flags = waits ? ["--wait", String(WAIT_SECONDS)] : [];
    const child = spawn(binary, ["hook", "opencode", ...flags], {
      cwd: payload.cwd,
      stdio: ["pipe", "pipe", "ignore"],
      timeout: (TIMEOUT_SECONDS + (waits ? WAIT_SECONDS : 0)) * 1000,
      windowsHide: true,
      signal,
    });
    let printed = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
    child.on("error", reject).on("close", (status, killer) => {
      if (status === 0) resolve(printed);
      else reject(new Error(`${binary} ended with ${killer ?? status}`));
    });
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  })
    .then((printed) => JSON.parse(printed) ?? {})
    .catch((error) => (root ? { failure: error.message } : {}));
}

export const Phaselock = async ({ client, directory }) => {
  const sessions = new Map();
  const session = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);

  function ask(event, id, fields, options) {
    const { parent } = session(id);
    const names = { session_id: parent ?? id, agent_id: parent && id };
    const payload = { hook_event_name: event, cwd: directory, ...names };
    return callHook({ ...payload, ...fields }, options);
  }

  function askAboutTool(event, { tool, sessionID, callID }, args) {
    const fields = { tool_name: tool, tool_input: args, tool_use_id: callID };
    return ask(event, sessionID, fields);
  }

  // OpenCode cannot be kept from stopping, so a new message starts it again.
  async function onIdle(id) {
    const state = session(id);
    if (state.parent || !state.isWorking) return;
    state.isWorking = false;
    state.waiting = new AbortController();
    const { signal } = state.waiting;
    const reply = await ask("session.idle", id, {}, { waits: true, signal });
    if (!reply.continue || signal.aborted) return;
    state.followUp = reply.continue;
    const parts = [{ type: "text", text: reply.continue }];
    const body = { agent: state.agent, model: state.model, parts };
    await client.session.promptAsync({ path: { id }, body });
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const state = session(sessionID);
      const { agent, model } = message;
      Object.assign(state, { agent, model, isWorking: true });
      state.waiting?.abort();
      const typed = parts.filter((it) => it.type === "text" && !it.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      if (prompt === state.followUp) return;
      const replies = [];
      if (!state.hasStarted) {
        state.hasStarted = true;
        const source = state.isNew ? "startup" : "resume";
        replies.push(await ask("session.created", sessionID, { source }));
      }
      replies.push(await ask("chat.message", sessionID, { prompt }));
      const text = replies.flatMap((reply) => reply.context ?? []).join("\n\n");
      if (!text || parts.length === 0) return;
      // Parts are ordered by their ids.
      const ids = { id: `${parts.at(-1).id}p`, messageID: message.id };
      parts.push({ ...ids, sessionID, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"(call, { args }) {
      const reply = await askAboutTool("tool.execute.before", call, args);
      if (reply.deny) throw new Error(reply.deny);
      if (reply.failure && !READERS.includes(call.tool)) {
        const opening = "This project is guarded by Phaselock, but";
        throw new Error(`${opening} ${reply.failure}.`);
      }
    },

    async "tool.execute.after"(call, result) {
      const reply = await askAboutTool("tool.execute.after", call, call.args);
      if (!reply.context || !result) return;
      // An MCP tool's result is a list of parts.
      if (result.content)
        result.content.push({ type: "text", text: reply.context });
      else result.output += `\n\n${reply.context}`;
    },

    async event({ event }) {
      const { info, sessionID } = event.properties ?? {};
      if (event.type === "session.created") {
        Object.assign(session(info.id), { isNew: true, parent: info.parentID });
      } else if (event.type === "session.error" && sessionID) {
        // A turn that failed, or that the person interrupted, stays stopped.
        session(sessionID).isWorking = false;
      } else if (event.type === "session.compacted") {
        await ask("session.compacted", sessionID);
      } else if (event.type === "session.idle") {
        await onIdle(sessionID);
      }
    },

    async dispose() {
      for (const state of sessions.values()) state.waiting?.abort();
    },
  };
};

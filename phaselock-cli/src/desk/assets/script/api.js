// Calls to the desk. The credential lives in this module and nowhere else.

const TICKET = "ticket";
export const SIGNED_OUT = 401;
export const STALE = 409;
export const UNREACHABLE = 0;

let credential = "";

export class Failure extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export const failedWith = (error, status) => error instanceof Failure && error.status === status;

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name]["request"]} request
 * @param {boolean} keepalive Whether the call must outlive the page.
 * @returns {Promise<Calls[Name]["reply"]>}
 */
export async function call(name, request, keepalive = false) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${credential}`, "Content-Type": "application/json" },
    body: JSON.stringify(request),
    keepalive,
  }).catch(() => {
    throw new Failure(UNREACHABLE, "the desk does not answer");
  });
  const reply = await response.json();
  if (!response.ok) throw new Failure(response.status, reply.error);
  return reply;
}

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("token");

// A browser may write session storage to disk, so the credential never goes there. A ticket does,
// as the page goes away, and the desk honours it once and for a few seconds.
function leaveTicket() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  const pass = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  sessionStorage.setItem(TICKET, pass);
  call("leave", { pass }, true).catch(() => sessionStorage.removeItem(TICKET));
}

/**
 * The ticket may still be on its way to the desk when the reloaded page presents it.
 * @param {string} pass
 */
async function enterWithTicket(pass) {
  for (const delay of [0, 50, 200, 750]) {
    await pause(delay);
    const reply = await call("enter", { pass }).catch(() => null);
    if (reply) return reply;
  }
  throw new Failure(SIGNED_OUT, "this page is signed out");
}

export async function enter() {
  const [token, ticket] = [tokenInAddress(), sessionStorage.getItem(TICKET)];
  sessionStorage.removeItem(TICKET);
  history.replaceState(null, "", "/");
  addEventListener("hashchange", () => tokenInAddress() && location.reload());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  if (token) ({ credential } = await call("enter", { pass: token }));
  else if (ticket) ({ credential } = await enterWithTicket(ticket));
  else throw new Failure(SIGNED_OUT, "this page is signed out");
  addEventListener("pagehide", leaveTicket);
}

// How the pages talk to the app, and say how it went.
export const base = new URL(document.body.dataset.base ?? "/", location);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const NOT_ANSWERING = "The app is not answering. Start it again with `ledgertrace open`.";

export async function post(action, body) {
  const isFile = body instanceof Blob;
  const text = isFile ? body : JSON.stringify(body, (_, part) => part?.toWellFormed?.() ?? part);
  let response;
  try {
    // A small request outlives its page, so the last keystrokes before a click are saved too.
    response = await fetch(new URL(action, base), { method: "POST", body: text, keepalive: !isFile && text.length < 15000 });
  } catch {
    throw Object.assign(new Error(NOT_ANSWERING), { canRetry: true });
  }
  const answer = await response.json().catch(() => ({ error: response.status === 403 ? NOT_ANSWERING : response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function go(answer) {
  const target = new URL(answer.go ?? location, base);
  if (target.href === location.href) location.reload();
  else location.assign(target);
}

export function say(text, tone = "") {
  Object.assign(document.getElementById("saving"), { textContent: text, className: tone });
}

// Holds up a click on a link while `saving` gives a promise, so that leaving a page cuts nothing short.
export function saveBeforeLeaving(saving) {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    const work = link && !(event.ctrlKey || event.metaKey || event.shiftKey) && saving();
    if (!work) return;
    event.preventDefault();
    work.then(() => location.assign(link.href));
  });
}

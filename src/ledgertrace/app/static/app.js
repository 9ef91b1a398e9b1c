// Saves entries as they are typed, posts the forms, uploads files, watches jobs, and adds the keys.
const base = new URL(document.body.dataset.base ?? "/", location);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const GONE = "The app is not answering. Start it again with `ledgertrace open`.";

async function post(action, body) {
  const isFile = body instanceof Blob;
  const text = isFile ? body : JSON.stringify(body, (_, part) => part?.toWellFormed?.() ?? part);
  let response;
  try {
    // A small request outlives its page, so the last keystrokes before a click are saved too.
    response = await fetch(new URL(action, base), { method: "POST", body: text, keepalive: !isFile && text.length < 15000 });
  } catch {
    throw Object.assign(new Error(GONE), { mayPass: true });
  }
  const answer = await response.json().catch(() => ({ error: response.status === 403 ? GONE : response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function go(answer) {
  const target = new URL(answer.go ?? location, base);
  if (target.href === location.href) location.reload();
  else location.assign(target);
}

function say(text, tone = "") {
  Object.assign(document.getElementById("saving"), { textContent: text, className: tone });
}

// Entries

const valueOf = (control) => (control.type === "checkbox" ? (control.checked ? "✓" : "") : control.value);
const seen = new Map(); // what the record held when each control was last in step with it
const refused = new Map();
let queue = Promise.resolve();
let waiting = 0;
let timer;

const unsaved = () => [...seen.keys()].filter((control) => valueOf(control) !== seen.get(control));

function showStatus() {
  const [problem] = unsaved().flatMap((control) => refused.get(control) ?? []);
  if (problem) say(`Not saved. ${problem.message}`, "failed");
  else say(waiting || unsaved().length ? "Saving…" : "Saved", waiting || unsaved().length ? "" : "saved");
}

function showAnswer(box, answer) {
  const { subject } = box.dataset;
  for (const aside of all("[data-shows]", box)) {
    aside.hidden = !(aside.dataset.shows in answer.entries);
    aside.querySelector("p").textContent = answer.entries[aside.dataset.shows] ?? "";
  }
  for (const badge of all("[data-standing]").filter((one) => one.dataset.standing === subject)) {
    badge.textContent = badge.dataset.value = answer.disposition;
  }
}

async function enter(box, field, value, before) {
  const { results } = document.body.dataset;
  const answer = await post("entries", { subject: box.dataset.subject, field, value, seen: before, results });
  showAnswer(box, answer);
  return answer;
}

async function save(control) {
  const value = valueOf(control);
  if (value === seen.get(control)) return;
  try {
    const answer = await enter(control.closest("[data-subject]"), control.dataset.field, value, seen.get(control));
    seen.set(control, value);
    refused.delete(control);
    // Clearing a field does not clear what someone else has put there meanwhile.
    if (!value.trim() && answer.value && valueOf(control) === value) {
      Object.assign(control, control.type === "checkbox" ? { checked: true } : { value: answer.value });
      seen.set(control, valueOf(control));
    }
  } catch (error) {
    refused.set(control, error);
    if (error.mayPass) later(3000);
  }
}

// One request at a time, so that each says truly what the last one left.
function flush() {
  clearTimeout(timer);
  timer = undefined;
  if (!unsaved().length) return queue;
  waiting++;
  showStatus();
  queue = queue.then(async () => {
    for (const control of unsaved()) await save(control);
    waiting--;
    showStatus();
  });
  return queue;
}

function later(milliseconds) {
  timer ??= setTimeout(flush, milliseconds);
}

for (const row of all("[data-subject] [data-row-key]")) {
  const cell = row.querySelector(".vouched");
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: cell.textContent.trim() !== "" });
  const label = Object.assign(document.createElement("label"), { className: "tick", title: cell.textContent.trim() });
  box.dataset.field = `Vouched: ${row.dataset.rowKey}`;
  box.setAttribute("aria-label", `Vouched: ${[...row.cells].filter((one) => one !== cell).slice(0, 4).map((one) => one.textContent.trim()).join(", ")}`);
  box.addEventListener("change", () => all("#ticked").forEach((count) => (count.textContent -= box.checked ? -1 : 1)));
  label.append(box);
  cell.replaceChildren(label);
}

for (const control of all("[data-field]")) {
  control.autocomplete = "off"; // A browser that restored old text on Back would show it as if it were saved.
  seen.set(control, valueOf(control));
  control.addEventListener("input", () => (showStatus(), later(400)));
  control.addEventListener("change", flush);
}

for (const button of all("[data-clears]")) {
  button.addEventListener("click", () => {
    const shown = button.closest("[data-shows]").querySelector("p").textContent;
    flush()
      .then(() => enter(button.closest("[data-subject]"), button.dataset.clears, "", shown))
      .then(showStatus, (error) => say(`Not saved. ${error.message}`, "failed"));
  });
}

addEventListener("beforeunload", (event) => {
  if (unsaved().some((control) => refused.has(control)) || changedForms().length) event.preventDefault();
});
addEventListener("pagehide", () => unsaved().forEach(save));
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("visibilitychange", flush);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || !(waiting || unsaved().length) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  flush().then(() => location.assign(link.href));
});

// Forms

function settingOf(control) {
  const parts = all("[data-part]", control);
  if (parts.length) return Object.fromEntries(parts.map((part) => [part.dataset.part, part.value]));
  return control.selectedOptions?.[0]?.hasAttribute("data-unset") ? null : control.value;
}

const shown = new Map(all("[data-setting]").map((control) => [control, JSON.stringify(settingOf(control))]));
const changedIn = (form) => all("[data-setting]", form).filter((one) => JSON.stringify(settingOf(one)) !== shown.get(one));
const changedForms = () => all("form[data-stay]").filter((form) => changedIn(form).length);

async function saveSettings(form) {
  const controls = changedIn(form);
  const changes = controls.map((one) => ({ path: JSON.parse(one.dataset.setting), value: settingOf(one), seen: JSON.parse(one.dataset.seen) }));
  const answer = await post("settings", { changes });
  controls.forEach((control, place) => {
    control.dataset.seen = JSON.stringify(answer.stored[place]);
    control.classList.toggle("chosen", answer.stored[place] !== null);
    shown.set(control, JSON.stringify(changes[place].value));
  });
  if (!form.matches("[data-stay], [data-at-once]")) return go(answer);
  say("Saved", "saved");
  if (controls.length) document.getElementById("out-of-date")?.removeAttribute("hidden");
}

async function submit(form, submitter) {
  await flush();
  if (form.dataset.action === "settings") return saveSettings(form);
  const values = JSON.parse(form.dataset.values ?? "{}");
  for (const [name, value] of new FormData(form, submitter)) {
    if (name.endsWith("[]")) (values[name.slice(0, -2)] ??= []).push(value);
    else values[name] = value;
  }
  values.conclusion = document.querySelector("[data-field=Conclusion]")?.value;
  go(await post(form.dataset.action, values));
}

for (const form of all("form[data-action]")) {
  let last = Promise.resolve();
  const send = (event) => {
    event.preventDefault();
    const output = form.querySelector("output.error");
    const buttons = all("button", form);
    const sent = last.then(() => submit(form, event.submitter));
    if (output) output.textContent = "";
    form.ariaBusy = "true";
    buttons.forEach((button) => (button.ariaDisabled = "true"));
    last = sent
      .catch((error) => (output ? (output.textContent = error.message) : say(`Not saved. ${error.message}`, "failed")))
      .finally(() => [form, ...buttons].forEach((one) => (one.ariaBusy = one.ariaDisabled = null)));
  };
  form.addEventListener("submit", (event) => (form.ariaBusy ? event.preventDefault() : send(event)));
  if (form.matches("[data-at-once]")) form.addEventListener("change", send);
}

for (const picker of all("[data-adds-to]")) {
  picker.addEventListener("change", () => {
    const list = document.getElementById(picker.dataset.addsTo);
    list.value = [list.value.trim(), picker.value].filter(Boolean).join("\n");
    picker.value = "";
  });
}

document.getElementById("who").addEventListener("input", ({ target }) => {
  document.cookie = `ledgertrace-name=${encodeURIComponent(target.value.toWellFormed())}; path=/; max-age=31536000; samesite=strict`;
  all("[data-follows-name]").forEach((input) => (input.value = target.value));
});

// Uploads

async function upload(zone, files) {
  const output = zone.querySelector("output");
  let answer;
  output.textContent = "";
  zone.ariaBusy = "true";
  try {
    for (const file of files) {
      say(`Adding ${file.name}…`);
      answer = await post(`${zone.dataset.upload}?${new URLSearchParams({ name: file.name })}`, file);
    }
    if (answer) go(answer);
  } catch (error) {
    output.textContent = error.message;
  }
  zone.ariaBusy = null;
  say("");
}

const zones = all("[data-upload]");
for (const zone of zones) {
  const input = zone.querySelector("input");
  input.addEventListener("change", () => upload(zone, [...input.files]).then(() => (input.value = "")));
}
// A file dropped anywhere goes to the page's zone. Left alone, the browser would leave the app to show it.
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), zones[0]?.classList.add("over")));
addEventListener("dragleave", () => zones[0]?.classList.remove("over"));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  zones[0]?.classList.remove("over");
  if (zones.length) upload(zones[0], [...event.dataTransfer.files]);
});

// Jobs

async function watch() {
  const job = await fetch(new URL("job", base)).then((response) => response.json()).catch(() => null);
  if (!job) return say(GONE, "failed");
  if (job.state !== "running") return location.reload();
  const stages = document.getElementById("stages");
  if (stages) {
    const reached = job.stages.slice(stages.children.length - 1);
    stages.append(...reached.map((stage) => Object.assign(document.createElement("li"), { textContent: stage })));
    document.getElementById("elapsed").textContent = `${Math.floor(job.seconds / 60)}:${String(job.seconds % 60).padStart(2, "0")}`;
    document.querySelector("[data-action=stop] button").disabled = !job.can_stop;
  }
  setTimeout(watch, 250);
}
if (document.querySelector("[data-wait]")) watch();

// Names in the workpaper's own markup lead to their pages.

for (const kind of ["party", "account", "user"]) {
  for (const name of all(`[data-${kind}]`).filter((one) => !one.closest("a"))) {
    const link = Object.assign(document.createElement("a"), { className: "plain-link" });
    link.href = new URL(`${kind}?${new URLSearchParams({ name: name.dataset[kind] })}`, base);
    link.append(...name.childNodes);
    name.append(link);
  }
}

// Keys

function step(direction) {
  const row = document.activeElement.closest("tr[data-row-key]");
  const stops = row ? all("input[type=checkbox]", row.parentElement) : all(".steps-through tbody tr").map((one) => one.querySelector("a, select"));
  const open = stops.filter((stop) => stop?.offsetParent);
  if (!open.length || (!row && document.querySelector("a[rel=next], a[rel=prev]"))) {
    return document.querySelector(direction > 0 ? "a[rel=next]" : "a[rel=prev]")?.click();
  }
  const place = open.findIndex((stop) => stop.closest("tr") === document.activeElement.closest("tr"));
  open[Math.max(Math.min(place + direction, open.length - 1), 0)].focus();
}

const near = (selector) => document.activeElement.closest("[data-subject]")?.querySelector(selector) ?? document.querySelector(selector);
const KEYS = {
  "/": () => document.getElementById("search")?.select(),
  j: () => step(1),
  k: () => step(-1),
  d: () => near("[data-field=Disposition]")?.focus(),
  n: () => near("[data-field=Notes], [data-field=Conclusion]")?.focus(),
};
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox], [type=file])");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

// Saves dispositions, notes and ticks as they are made. A control names its field, inside its subject.
import { all, saveBeforeLeaving, post, say } from "./requests.js";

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
  if (!("Changed since review" in answer.entries)) box.querySelector("[data-changed]")?.remove();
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
    if (error.canRetry) flushAfter(3000);
  }
}

// One request at a time, so that each sends as `seen` the value that the one before saved.
export function flush() {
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

function flushAfter(milliseconds) {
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
  seen.set(control, valueOf(control));
  control.addEventListener("input", () => (showStatus(), flushAfter(400)));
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
  if (unsaved().some((control) => refused.has(control))) event.preventDefault();
});
addEventListener("pagehide", () => unsaved().forEach(save));
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("visibilitychange", flush);
saveBeforeLeaving(() => (waiting || unsaved().length) && flush());

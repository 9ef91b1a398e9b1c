// Every page loads this. It watches a running job, links names to their pages, and adds the keyboard shortcuts.
import "./forms.js";
import { NOT_ANSWERING, all, base, say } from "./requests.js";

let leftAt = 0;
addEventListener("beforeunload", () => (leftAt = Date.now()));

async function watch() {
  const job = await fetch(new URL("job", base)).then((response) => response.json()).catch(() => null);
  if (!job) return say(NOT_ANSWERING, "failed");
  // Showing what the job gave must not cancel a click on a link, nor wipe a field that is being filled.
  const isInUse = Date.now() - leftAt < 10000 || all("main input:not([type=file])").some((input) => input.value !== input.defaultValue);
  if (job.state !== "running" && !isInUse) return location.reload();
  const stages = document.getElementById("stages");
  if (stages && job.stages) {
    const reached = job.stages.slice(stages.children.length - 1);
    stages.append(...reached.map((stage) => Object.assign(document.createElement("li"), { textContent: stage })));
    document.getElementById("elapsed").textContent = `${Math.floor(job.seconds / 60)}:${String(job.seconds % 60).padStart(2, "0")}`;
    document.querySelector("[data-action=stop] button").disabled = !job.can_stop;
  }
  setTimeout(watch, 250);
}
if (document.querySelector("[data-wait]")) watch();

// Turning a table's page comes back to that table.
all("[data-pager]").find((pager) => `#${pager.dataset.pager}` === location.hash)?.scrollIntoView();

// Names in the workpaper's own markup lead to their pages.

for (const kind of ["party", "account", "user"]) {
  for (const name of all(`[data-${kind}]`).filter((one) => !one.closest("a"))) {
    const link = Object.assign(document.createElement("a"), { className: "plain-link" });
    link.href = new URL(`${kind}?${new URLSearchParams({ name: name.dataset[kind] })}`, base);
    link.append(...name.childNodes);
    name.append(link);
  }
}

// The workpaper's parts link to each other within one page, and here each has a page of its own.
for (const link of all(".paper-part a[href^='#']")) {
  if (!document.getElementById(link.hash.slice(1))) {
    const part = link.hash.slice(1);
    link.href = new URL(["findings", "reconciliation", "focus"].includes(part) ? part : `workpaper/${part}`, base);
  }
}

// Keyboard shortcuts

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
const toRows = () => (document.querySelector(".tick input:not(:checked)") ?? document.querySelector(".tick input"))?.focus();
document.getElementById("to-rows")?.addEventListener("click", toRows);
const KEYS = {
  v: toRows,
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

document.body.classList.add("ready");
document.querySelector("[autofocus]")?.focus();

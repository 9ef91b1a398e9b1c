// Posts the forms and the files. A refusal shows beside its form, which keeps what was typed.
import { flush } from "./entries.js";
import { all, saveBeforeLeaving, go, post, say } from "./requests.js";

function settingOf(control) {
  const parts = all("[data-part]", control);
  if (parts.length) return Object.fromEntries(parts.map((part) => [part.dataset.part, part.value]));
  return control.selectedOptions?.[0]?.hasAttribute("data-unset") ? null : control.value;
}

const shown = new Map(all("[data-setting]").map((control) => [control, JSON.stringify(settingOf(control))]));
const changedIn = (form) => all("[data-setting]", form).filter((one) => JSON.stringify(settingOf(one)) !== shown.get(one));
addEventListener("beforeunload", (event) => {
  if (all("form[data-stay]").some((form) => changedIn(form).length)) event.preventDefault();
});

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
  if (form.matches("[data-at-once]")) {
    form.addEventListener("change", send);
    saveBeforeLeaving(() => changedIn(form).length && last);
  }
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

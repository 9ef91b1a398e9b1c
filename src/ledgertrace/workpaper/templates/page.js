"use strict";
// The page is whole without this script. It adds sorting and a filter to the longer tables.
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("num");
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.sort ?? cell.textContent;
    return { row, blank: text === "", key: numeric ? Number(text.replaceAll(",", "")) : text };
  });
  keyed.sort((a, b) => a.blank - b.blank || sign * (numeric ? a.key - b.key : collator.compare(a.key, b.key)));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function filter(table, query, status) {
  // Commas are ignored, so that 1250.00 finds 1,250.00.
  const plain = (text) => text.toLowerCase().replaceAll(",", "");
  const terms = plain(query).split(/\s+/).filter(Boolean);
  const rows = Array.from(table.tBodies[0].rows);
  for (const row of rows) {
    const text = plain(Array.from(row.cells, (cell) => cell.textContent).join(" "));
    row.hidden = !terms.every((term) => text.includes(term));
  }
  const matching = rows.filter((row) => !row.hidden).length;
  status.textContent = terms.length ? `${matching} of ${rows.length} rows match "${query}"` : "";
}

for (const frame of document.querySelectorAll("[data-tools]")) {
  const table = frame.querySelector("table");
  for (const heading of table.tHead.rows[0].cells) {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    button.addEventListener("click", () => sortBy(table, heading));
    heading.replaceChildren(button);
  }
  const tools = Object.assign(document.createElement("p"), { className: "tools" });
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter" });
  const status = document.createElement("output");
  input.setAttribute("aria-label", `Filter: ${frame.getAttribute("aria-label")}`);
  input.addEventListener("input", () => filter(table, input.value, status));
  tools.append(input, status);
  frame.before(tools);
}

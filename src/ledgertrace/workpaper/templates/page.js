"use strict";
// The page is whole without this script. It adds sorting and a filter to the longer tables.
const collator = new Intl.Collator("en", { numeric: true });
const MONTHS = "january february march april may june july august september october november december".split(" ");
const DATE = new RegExp(`(?:\\b(\\d{1,2}) )?\\b(${MONTHS.flatMap((name) => [name, name.slice(0, 3)]).join("|")})\\b(?: (\\d{4})\\b)?`, "g");

// Turn "5 jul 2024", "july 2024" and "5 jul" into 2024-07-05, 2024-07 and -07-05.
function isoDates(text) {
  return text.replace(DATE, (whole, day, month, year) => {
    const number = MONTHS.findIndex((name) => name.startsWith(month)) + 1;
    const parts = [year ?? "", ...[number, day].filter(Boolean).map((part) => String(part).padStart(2, "0"))];
    return day || year ? parts.join("-") : whole;
  });
}

function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("num");
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.sort ?? cell.textContent;
    return { row, blank: text === "", key: numeric ? parseFloat(text.replaceAll(",", "")) : isoDates(text.toLowerCase()) };
  });
  keyed.sort((a, b) => a.blank - b.blank || sign * (numeric ? a.key - b.key : collator.compare(a.key, b.key)));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

// Money is added up exactly, in ten-thousandths.
function units(text) {
  const [, sign, whole, part = ""] = text.replaceAll(",", "").match(/^(-?)(\d+)(?:\.(\d+))?$/) ?? ["", "", "0"];
  return BigInt(sign + whole + part.padEnd(4, "0"));
}

function money(total) {
  const size = total < 0n ? -total : total;
  const part = String(size % 10000n).padStart(4, "0").replace(/0{1,2}$/, "");
  return `${total < 0n ? "-" : ""}${(size / 10000n).toLocaleString("en")}.${part}`;
}

function totals(table, rows) {
  const columns = Array.from(table.tHead.querySelectorAll("[data-adds]"));
  const sums = new Map();
  for (const row of rows) {
    for (const column of columns) {
      const text = row.cells[column.cellIndex].textContent;
      const name = [row.dataset.split, (columns.length > 1 || !row.dataset.split) && column.textContent].filter(Boolean).join(" ");
      if (text) sums.set(name, (sums.get(name) ?? 0n) + units(text));
    }
  }
  return Array.from(sums, ([name, total]) => `${name} ${money(total)}`).join("; ");
}

function filter(frame, query, status) {
  const table = frame.querySelector("table");
  // Commas are ignored, so that 1250.00 finds 1,250.00. A date is one term, so that 5 Jul does not find 15 Jul.
  const plain = (text) => text.toLowerCase().replaceAll(",", "");
  const terms = isoDates(plain(query)).split(/\s+/).filter(Boolean);
  const rows = Array.from(table.tBodies[0].rows);
  for (const row of rows) {
    const text = plain(Array.from(row.cells, (cell) => cell.textContent).join(" | "));
    const searched = `${text} ${isoDates(text)}`;
    row.hidden = !terms.every((term) => searched.includes(term));
  }
  const matching = rows.filter((row) => !row.hidden);
  const count = (number) => Number(number).toLocaleString("en");
  const { total, rest } = frame.dataset;
  const sums = totals(table, matching);
  const said = [
    `Filtered: ${count(matching.length)} of ${total ? "the " : ""}${count(rows.length)} rows ${total ? "shown here " : ""}match "${query}".`,
    total && `The other ${count(total - rows.length)} were not searched: see ${rest}.`,
    sums && `Totals: ${sums}.`,
  ];
  status.textContent = terms.length ? said.filter(Boolean).join(" ") : "";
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
  input.addEventListener("input", () => filter(frame, input.value, status));
  tools.append(input, status);
  frame.before(tools);
}

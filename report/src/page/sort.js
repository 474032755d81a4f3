// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
"use strict";

/**
 * What a cell sorts by: its kind, and then its value. A number is its sign and its logarithm, because a p-value may be
 * too small for a double. Text follows the numbers, and NA is always last.
 * @param {string} text
 * @returns {[number, number, number]}
 */
function key(text) {
  const parts = /^(-?)(\d+\.?\d*|Inf)(?:e(-?\d+))?$/.exec(text);
  if (!parts) return [text === "NA" ? 2 : 1, 0, 0];
  const size = parts[2] === "Inf" ? Number.MAX_VALUE : Math.log10(Number(parts[2])) + Number(parts[3] ?? 0);
  const sign = size === -Infinity ? 0 : parts[1] ? -1 : 1;
  return [0, sign, sign && sign * size];
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Makes each heading of a table sort its rows.
 * @param {Element} table
 */
function makeSortable(table) {
  const headings = [...table.querySelectorAll("th")];
  const body = table.querySelector("tbody");
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const rows = [...(body?.children ?? [])].map((row) => {
        const text = row.children[column].textContent ?? "";
        return { row, text, key: key(text) };
      });
      rows.sort(
        (a, b) =>
          a.key[0] - b.key[0] ||
          direction * (a.key[1] - b.key[1] || a.key[2] - b.key[2] || collator.compare(a.text, b.text)),
      );
      body?.append(...rows.map(({ row }) => row));
    }),
  );
}

document.querySelectorAll(".sortable").forEach(makeSortable);

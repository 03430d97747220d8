"use strict";

const FIRST_ROWS = 20, MORE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Empty cells come last in either direction.
function byColumn(index, sign) {
  return (first, second) => {
    const a = first.cells[index], b = second.cells[index];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    return sign * ("n" in a.dataset ? a.dataset.n - b.dataset.n : collator.compare(a.textContent, b.textContent));
  };
}

function enliven(box) {
  const table = box.querySelector("table"), body = table.tBodies[0], headers = [...table.tHead.rows[0].cells];
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => {
    const words = [...row.cells].filter((cell) => !("n" in cell.dataset)).map((cell) => cell.textContent);
    return [row, words.join("\n").toLowerCase()];
  }));
  const search = element("input", { type: "search", placeholder: "Search this table", ariaLabel: "Search this table" });
  const more = element("button", { type: "button", className: "more", textContent: "Show more" });
  const status = element("output");
  let limit = FIRST_ROWS;

  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => texts.get(row).includes(word)));
    body.replaceChildren(...found.slice(0, limit));
    more.hidden = found.length <= limit;
    const matching = search.value.trim() ? " that match" : "";
    status.value = `Showing ${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} rows${matching}.`;
  }

  headers.forEach((header, index) => {
    const button = element("button", { type: "button", textContent: header.textContent });
    header.replaceChildren(button);
    button.addEventListener("click", () => {
      const rising = header.ariaSort !== "ascending";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.ariaSort = rising ? "ascending" : "descending";
      rows.sort(byColumn(index, rising ? 1 : -1));
      show();
    });
  });
  if (rows.length <= FIRST_ROWS) return;
  search.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    show();
  });
  table.parentElement.before(search);
  box.append(more, status);
  show();
}

document.querySelectorAll(".table").forEach(enliven);

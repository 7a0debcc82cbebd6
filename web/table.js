// A result as a sortable table.
import { cellText, isNumeric, sortRows } from "./cells.js";
import { button, el, fill } from "./dom.js";

const PAGE = 200;

export function resultTable(result) {
  const kinds = result.columns.map((column) => (isNumeric(column) ? "number" : "text"));
  const body = el("tbody");
  const more = button("Show more rows", showMore);
  let rows = result.rows;

  const cell = (value, i) => el(`td.${kinds[i]}`, {}, value === null ? el("span.null", {}, "null") : cellText(value));

  function showMore() {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + PAGE).map((row) => el("tr", {}, row.map(cell))));
    more.hidden = body.rows.length === rows.length;
  }

  function sortBy(index) {
    const ascending = headers[index].ariaSort !== "ascending";
    for (const header of headers) header.ariaSort = null;
    headers[index].ariaSort = ascending ? "ascending" : "descending";
    rows = sortRows(result, index, ascending ? 1 : -1);
    fill(body);
    showMore();
  }

  const headers = result.columns.map((column, i) =>
    el(`th.${kinds[i]}`, { scope: "col", title: column.type }, button(column.name, () => sortBy(i))),
  );
  showMore();
  const table = el("table", {}, el("thead", {}, el("tr", {}, headers)), body);
  return el("div.rows", { tabIndex: 0, role: "region", "aria-label": "Rows" }, table, more);
}

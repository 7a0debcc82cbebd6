// What ask and run give back: rows, or the reason that there are none.
import { cellText, toCsv } from "./cells.js";
import { button, el, note, plural } from "./dom.js";
import { resultChart } from "./plot.js";
import { sqlBlock } from "./sql.js";
import { resultTable } from "./table.js";

export const noAccessNote = (answer) =>
  answer.no_access &&
  note("warning", "Your sign-in lacks a tenant, user or group that this data requires, so its rows are left out.");

function download(answer) {
  const href = URL.createObjectURL(new Blob([toCsv(answer)], { type: "text/csv" }));
  el("a", { href, download: `querygate-${answer.id}.csv` }).click();
  URL.revokeObjectURL(href);
}

function rowsView(answer) {
  const { columns, rows } = answer;
  if (!rows) return note("warning", "The rows are not shown: they were not kept, or your access has changed since.");
  if (!rows.length) return el("p.muted", {}, "No rows match.");
  const only = rows.length === 1 && columns.length === 1 && rows[0][0] !== null ? cellText(rows[0][0]) : "";
  if (only && only.length <= 40) return el("p.value", {}, el("strong", {}, only), el("span", {}, columns[0].name));
  return el("div.result", {}, resultChart(answer), resultTable(answer));
}

function sqlView(answer) {
  const executed = answer.scoped_sql
    ? sqlBlock("As executed", answer.scoped_sql)
    : el("p.muted", {}, "The SQL as executed spells out the policy, so it needs the scope querygate:inspect.");
  const both = el("div.both-sql", {}, sqlBlock("As written", answer.sql), executed);
  return el("details", {}, el("summary", {}, "Show the SQL"), both);
}

export function refusalView(answer) {
  const title = answer.status === "blocked" ? "Blocked" : "Not answered";
  return [
    note(
      "error",
      el("p", {}, el("strong", {}, title), " ", el("code", {}, answer.code)),
      el("p", {}, answer.message),
      answer.hint && el("p.muted", {}, answer.hint),
    ),
    answer.sql && sqlBlock("As written", answer.sql, answer.position),
  ];
}

/** The contents of an answer's card. With `onFollow`, it offers a follow-up question. */
export function answerView(answer, onFollow) {
  if (answer.status !== "answered") return refusalView(answer);
  const count = answer.rows?.length ?? answer.row_count;
  return [
    noAccessNote(answer),
    answer.truncated && note("warning", `There are more rows than these ${count.toLocaleString("en")}. Narrow the question.`),
    rowsView(answer),
    sqlView(answer),
    el(
      "footer",
      {},
      el("span.muted", {}, plural(count, "row"), " · record ", el("code", {}, answer.id)),
      answer.rows && button("Download CSV", () => download(answer)),
      onFollow && button("Follow up", onFollow),
    ),
  ];
}

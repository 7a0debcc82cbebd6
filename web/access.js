// The side panel: who the caller is, and the tables and columns that exist for them.
import { byId, el, fill } from "./dom.js";

export const callerName = ({ user, tenant }) => [user, tenant].filter(Boolean).join(" · ") || "Anonymous";

function tableItem(table) {
  const columns = table.columns.map((column) =>
    el(
      "li",
      { title: column.description ?? "" },
      el("span", {}, column.name),
      column.is_masked ? el("span.badge", {}, "masked") : el("span.muted", {}, column.type),
    ),
  );
  const name = el("summary", { title: table.description ?? "" }, table.sql);
  return el("details", {}, name, el("ul", {}, columns));
}

export function showAccess({ caller, tables }) {
  const facts = { Tenant: caller.tenant ? [caller.tenant] : [], Groups: caller.groups };
  const badges = (values) => (values.length ? values.map((value) => el("span.badge", {}, value)) : "none");
  fill(
    byId("identity"),
    Object.entries(facts).flatMap(([name, values]) => [el("dt", {}, name), el("dd", {}, badges(values))]),
  );
  fill(byId("tables"), tables.length ? tables.map(tableItem) : el("p.muted", {}, "No tables."));
}

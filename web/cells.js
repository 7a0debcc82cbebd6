// A result's values: as text, in order, and as CSV.

export const isNumeric = (column) => /^(smallint|integer|bigint|numeric|real|double precision)(\(.*\))?$/.test(column.type);
export const isTime = (column) => /^(date|timestamp[^[]*)$/.test(column.type);

export const cellText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Milliseconds since 1970, reading a time without a zone as UTC. NaN for `infinity` and the like. */
export function cellTime(value) {
  const [, day, time = "00:00", hours = "+00", minutes = "00"] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+)(?:Z|([+-]\d\d)(?::(\d\d))?)?)?$/.exec(value) ?? [];
  return day ? Date.parse(`${day}T${time}${hours}:${minutes}`) : NaN;
}

const order = (a, b) => (a > b) - (a < b);

function compareNumbers(a, b) {
  // PostgreSQL sorts NaN above every number.
  const rough = order(a === "NaN", b === "NaN") || order(Number(a), Number(b));
  if (rough || !/^[-\d.]+$/.test(a + b)) return rough;
  // Equal as doubles, so the digits decide.
  const scale = Math.max(a.length, b.length);
  const exact = (text) => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(scale, "0"));
  };
  return order(exact(a), exact(b));
}

const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const compareTimes = (a, b) => order(cellTime(a), cellTime(b)) || compareText(a, b);

/** A sorted copy. `direction` is 1 or -1; nulls come last either way. */
export function sortRows({ columns, rows }, index, direction) {
  const compare = isNumeric(columns[index]) ? compareNumbers : isTime(columns[index]) ? compareTimes : compareText;
  return rows.toSorted(({ [index]: a }, { [index]: b }) =>
    a === null || b === null ? order(a === null, b === null) : direction * compare(cellText(a), cellText(b)),
  );
}

function csvField(value, numeric) {
  if (value === null) return "";
  const text = cellText(value);
  if (numeric && /^-?\d/.test(text)) return text;
  // A spreadsheet would run these as formulas, even in quotes.
  const guard = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

export function toCsv({ columns, rows }) {
  const numeric = columns.map(isNumeric);
  const header = columns.map((column) => csvField(column.name, false));
  const lines = [header, ...rows.map((row) => row.map((value, i) => csvField(value, numeric[i])))];
  // Without the byte-order mark, Excel does not read UTF-8.
  return `\uFEFF${lines.join("\r\n")}\r\n`;
}

// SQL for reading. The text is never changed, only coloured, so what is copied is what ran.
import { el } from "./dom.js";

const KEYWORDS =
  "select|distinct|from|where|and|or|not|in|is|null|as|on|join|left|right|full|inner|cross|lateral|group|order|by|" +
  "having|limit|offset|with|union|all|any|exists|case|when|then|else|end|between|like|ilike|asc|desc|over|partition";
const TOKEN = new RegExp(`('[^']*'|"[^"]*"|\\b(?:${KEYWORDS})\\b)`, "i");

function colour(sql) {
  return sql.split(TOKEN).map((text, i) => {
    if (i % 2 === 0 || text.startsWith('"')) return text;
    return el(text.startsWith("'") ? "span.literal" : "span.keyword", {}, text);
  });
}

/** `position` counts characters from 0; the word there is marked. */
export function sqlBlock(title, sql, position) {
  const before = [...sql].slice(0, position ?? 0).join("");
  const word = position >= 0 ? /^[\p{L}\p{N}_."]*/u.exec(sql.slice(before.length))[0] : "";
  const after = sql.slice(before.length + word.length);
  const code = el("code", {}, colour(before), word && el("mark", {}, word), colour(after));
  return el("section.sql", { "aria-label": title }, el("h3.heading", {}, title), el("pre", { tabIndex: 0 }, code));
}

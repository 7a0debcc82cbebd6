// The History view: the caller's own audit records, newest first.
import { answerView } from "./answer.js";
import { citedAnswer } from "./cited.js";
import { button, el, fill, note } from "./dom.js";

const KINDS = { ask: "Ask", search: "Search", run: "SQL" };
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function recordView(record) {
  if (record.kind !== "search") return answerView(record);
  return citedAnswer().finish({ ...record, ...record.details, ...record.result });
}

function entry(api, record) {
  const body = el("div.body");
  const summary = el(
    "summary",
    {},
    el("span.text", {}, record.question ?? record.sql),
    record.status !== "answered" && el("span.badge.error", {}, record.status),
    el("span.badge", {}, KINDS[record.kind]),
    el("time.muted", { dateTime: record.time }, when.format(new Date(record.time))),
  );
  const details = el("details.card.record", {}, summary, body);
  details.ontoggle = async () => {
    if (!details.open) return;
    fill(body, await api.get(`audit/${record.id}`).then(recordView, (error) => note("error", error.message)));
  };
  return details;
}

export class History {
  #api;
  element = el("div.thread");

  constructor(api) {
    this.#api = api;
  }

  show() {
    const list = el("div.cards.history", {}, el("h2", {}, "Your history"));
    fill(this.element, list);
    this.#appendPage(list, "");
  }

  async #appendPage(list, query) {
    try {
      const { records, next } = await this.#api.get(`audit${query}`);
      list.append(...records.map((record) => entry(this.#api, record)));
      if (!records.length && !query) list.append(el("p.muted", {}, "What you ask will be listed here."));
      if (!next) return;
      const older = button("Show older", () => {
        older.remove();
        this.#appendPage(list, `?before=${next}`);
      });
      list.append(older);
    } catch (error) {
      list.append(note("error", error.message));
    }
  }
}

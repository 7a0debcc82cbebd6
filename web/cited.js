// What search gives back: an answer whose citations lead to its sources.
import { noAccessNote, refusalView } from "./answer.js";
import { el, fill, note } from "./dom.js";

function sourceItem({ n, title, url, text }) {
  const name = title || `Source ${n}`;
  const heading = /^https?:\/\//i.test(url) ? el("a", { href: url, target: "_blank", rel: "noreferrer" }, name) : name;
  return el("li", { tabIndex: -1 }, el("span.cite", {}, String(n)), el("strong", {}, heading), el("p", {}, text));
}

/** Fills in as the events arrive; `finish` then shows the final answer in their place. */
export function citedAnswer() {
  const queries = el("ul.chips", { "aria-label": "Search queries" });
  const prose = el("p.prose");
  const sources = el("ol.sources", { "aria-label": "Sources" });
  let items = new Map();
  let streamed = "";

  function citation(text) {
    const item = items.get(text);
    const n = text.slice(1, -1);
    return item ? el("button.cite", { "aria-label": `Source ${n}`, onclick: () => item.focus() }, n) : text;
  }

  const showText = (text) => fill(prose, text.split(/(\[\d+\])/).map(citation));
  const showQueries = (texts) => fill(queries, texts.map((query) => el("li", {}, query)));

  function showSources(found) {
    items = new Map(found.map((source) => [`[${source.n}]`, sourceItem(source)]));
    fill(sources, [...items.values()]);
  }

  return {
    elements: [queries, prose, sources],
    onEvent(name, data) {
      if (data.queries) showQueries(data.queries);
      if (name === "sources") showSources(data.sources);
      if (name === "token") showText((streamed += data.text));
    },
    finish(answer) {
      if (answer.status !== "answered") return refusalView(answer);
      showQueries(answer.queries ?? []);
      showSources(answer.sources ?? []);
      showText(answer.answer ?? "");
      return [
        queries,
        noAccessNote(answer),
        ...(answer.warnings ?? []).map((warning) => note("warning", warning.message)),
        !answer.sources && note("warning", "The sources are not shown: they were not kept, or your access has changed since."),
        answer.sources?.length === 0 && el("p.muted", {}, "Nothing that you may read matches."),
        prose,
        sources,
      ];
    },
  };
}

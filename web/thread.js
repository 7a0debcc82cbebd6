// The Ask, Search and SQL views: a column of requests and their answers, above a box to write the next in.
import { answerView } from "./answer.js";
import { citedAnswer } from "./cited.js";
import { button, el, fill, note } from "./dom.js";

const KINDS = {
  ask: {
    title: "Ask your data",
    lead: "A model writes the SQL. querygate checks it, limits it to your rows, and records what ran.",
    prompt: "Ask a question",
    action: "Ask",
  },
  search: {
    title: "Search your documents",
    lead: "Your question becomes search queries. The answer cites only passages that you may read.",
    prompt: "Search with a question",
    action: "Search",
  },
  run: {
    title: "Write your own SQL",
    lead: "It passes the same gate as the model's. Press Ctrl+Enter to run it.",
    prompt: "Write a SELECT",
    action: "Run",
  },
};

const STEPS = {
  queued: "Waiting for a turn",
  generating: "Writing SQL",
  correcting: "Correcting it",
  executing: "Running on your rows",
  rewriting_query: "Choosing queries",
  searching: "Searching",
};

/** Starting points made from the caller's own tables. */
function suggestions(kind, tables) {
  if (kind === "run") return tables.slice(0, 3).map((table) => `SELECT * FROM ${table.sql} LIMIT 10`);
  if (kind !== "ask") return [];
  const words = (name) => name.replaceAll("_", " ");
  const isCategory = (column) => column.values || /^(status|category|type|plan|country|priority)$/.test(column.name);
  return tables
    .flatMap((table) => table.columns.filter(isCategory).map((column) => [table.name, column.name].map(words)))
    .slice(0, 4)
    .map(([table, column]) => `How many ${table} are there in each ${column}?`);
}

export class Thread {
  #kind;
  #api;
  #follows = null;
  #running = null;

  constructor(kind, api, tables, draft = "") {
    const { title, lead, prompt, action } = KINDS[kind];
    this.#kind = kind;
    this.#api = api;
    this.lastText = draft;
    this.input = el("textarea", { rows: 1, placeholder: prompt, "aria-label": prompt, value: draft });
    this.input.spellcheck = kind !== "run";
    this.input.onkeydown = (event) => this.#onKey(event);
    this.sendButton = el("button.primary", { type: "button", onclick: () => this.#sendInput() }, action);
    this.stopButton = el("button", { type: "button", hidden: true, onclick: () => this.stop() }, "Stop");
    this.followNote = el("p.follows");
    const starters = suggestions(kind, tables).map((text) => button(text, () => this.#send(text)));
    this.welcome = el("div.welcome", {}, el("h2", {}, title), el("p", {}, lead), el("div", {}, starters));
    this.cards = el("div.cards", {}, this.welcome);
    const box = el("div.box", {}, this.input, this.sendButton, this.stopButton);
    this.element = el(`div.thread.${kind}`, {}, this.cards, el("div.composer", {}, this.followNote, box));
  }

  show() {
    this.input.focus();
  }

  /** Hanging up is what cancels the server's generation and query. */
  stop() {
    this.#running?.abort();
  }

  #onKey(event) {
    const sends = this.#kind === "run" ? event.ctrlKey || event.metaKey : !event.shiftKey;
    if (event.isComposing) return;
    if (event.key === "Enter" && sends) {
      event.preventDefault();
      this.#sendInput();
    } else if (event.key === "ArrowUp" && !this.input.value) {
      this.input.value = this.lastText;
    } else if (event.key === "Escape") {
      this.stop();
      this.#follow(null);
    }
  }

  #follow(id, question) {
    this.#follows = id;
    const cancel = button("Start afresh", () => this.#follow(null));
    fill(this.followNote, id && [el("span", {}, `Following up on “${question}”`), cancel]);
    this.input.focus();
  }

  #setRunning(controller) {
    this.#running = controller;
    this.sendButton.hidden = Boolean(controller);
    this.stopButton.hidden = !controller;
  }

  #sendInput() {
    const text = this.input.value.trim();
    if (!text || this.#running) return;
    this.input.value = "";
    this.#send(text);
  }

  async #send(text) {
    const steps = el("ol.steps", { "aria-live": "polite", "aria-label": "Steps" });
    const body = el("div.body");
    const card = el("article.card", { "aria-busy": true }, el("h2", {}, text), steps, body);
    const follows = this.#follows ?? undefined;
    if (follows) card.prepend(el("p.heading", {}, "Follow-up"));
    this.lastText = text;
    this.welcome.remove();
    this.cards.append(card);
    this.#follow(null);
    this.#setRunning(new AbortController());
    card.scrollIntoView();
    const showStep = (_name, { step }) => STEPS[step] && steps.append(el("li", {}, STEPS[step]));
    try {
      fill(body, await this.#request(text, follows, body, showStep));
    } catch (error) {
      fill(body, this.#running.signal.aborted ? note("warning", "Stopped.") : note("error", error.message));
      this.input.value ||= text;
    }
    card.ariaBusy = false;
    card.classList.toggle("unanswered", Boolean(body.querySelector(".error")) || this.#running.signal.aborted);
    this.#setRunning(null);
    card.scrollIntoView();
  }

  /** Resolves to the card's final contents. */
  async #request(text, follows, body, showStep) {
    const post = (request, onEvent) => this.#api.post(this.#kind, request, this.#running.signal, onEvent);
    if (this.#kind === "run") return answerView(await post({ sql: text }));
    if (this.#kind === "ask") {
      const answer = await post({ question: text, follows }, showStep);
      return answerView(answer, () => this.#follow(answer.id, text));
    }
    const cited = citedAnswer();
    fill(body, cited.elements);
    const answer = await post({ question: text }, (name, data) => {
      showStep(name, data);
      cited.onEvent(name, data);
    });
    return cited.finish(answer);
  }
}

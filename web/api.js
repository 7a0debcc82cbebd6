// The HTTP API, as one caller.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Like JSON.parse, but a number that a double would change is kept as a JSON.rawJSON of its digits. */
function parse(text) {
  return JSON.parse(text, (_key, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}

const describe = (problem) => [problem.detail ?? problem.message ?? problem.title, problem.hint].filter(Boolean).join(" ");

/** Yields {name, data} for each server-sent event, however the bytes were split. */
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let event = { data: "" };
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event:")) event.name = line.slice(6).trim();
      else if (line.startsWith("data:")) event.data += line.slice(5);
      else if (!line.trim() && event.data) {
        yield { name: event.name, data: parse(event.data) };
        event = { data: "" };
      }
    }
  }
}

export class Api {
  #token;
  #onRejected;

  /** `onRejected` hears of a token that the server no longer accepts. */
  constructor(token, onRejected) {
    this.#token = token;
    this.#onRejected = onRejected;
  }

  async #fetch(path, options = {}) {
    if (!/^[!-~]+$/.test(this.#token)) throw new ApiError("That is not a token: check what you pasted.", 401);
    const headers = { Authorization: `Bearer ${this.#token}`, ...options.headers };
    const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
      throw new ApiError("The server cannot be reached.");
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({ title: `The server answered ${response.status}.` }));
    const error = new ApiError(describe(problem), response.status);
    if (response.status === 401) this.#onRejected?.(error);
    throw error;
  }

  async get(path) {
    return parse(await (await this.#fetch(path)).text());
  }

  /** Resolves to the answer. Where the route streams, `onEvent(name, data)` hears what comes before it. */
  async post(path, body, signal, onEvent) {
    const accept = onEvent ? "text/event-stream" : "application/json";
    const headers = { "Content-Type": "application/json", Accept: accept };
    const response = await this.#fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
    if (!onEvent) return parse(await response.text());
    for await (const { name, data } of events(response)) {
      if (name === "done") return data;
      if (name === "error") throw new ApiError(describe(data), data.status);
      onEvent(name, data);
    }
    throw new ApiError("The connection was lost before the answer was complete.");
  }
}

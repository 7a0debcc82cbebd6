// Signing in, and moving between callers and views.
import { callerName, showAccess } from "./access.js";
import { Api } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { History } from "./history.js";
import { setUpTheme } from "./theme.js";
import { Thread } from "./thread.js";

const TOKENS = "querygate.tokens";
const CALLER = "querygate.caller";
const tabs = [...document.querySelectorAll("nav button")];

let callers = [];
let threads = {};
let history = null;
let viewName = "ask";

function showView(name) {
  const view = threads[name] ?? history;
  viewName = name;
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
  fill(byId("view"), view.element);
  view.show();
}

/** One caller's answers never stay on screen for the next. The last question does, ready to ask again. */
function become(index) {
  const { token, schema } = callers[index];
  const api = new Api(token, (error) => signOut(error.message));
  for (const kind of ["ask", "search", "run"]) {
    threads[kind]?.stop();
    threads[kind] = new Thread(kind, api, schema.tables, threads[kind]?.lastText);
  }
  history = new History(api);
  sessionStorage.setItem(CALLER, index);
  byId("caller").value = index;
  showAccess(schema);
  const isOffered = (name) => schema.features[name] ?? true;
  for (const tab of tabs) tab.hidden = !isOffered(tab.dataset.view);
  showView(isOffered(viewName) ? viewName : "run");
}

function showSignIn(problem) {
  for (const thread of Object.values(threads)) thread.stop();
  [callers, threads, history, viewName] = [[], {}, null, "ask"];
  for (const id of ["view", "caller", "identity", "tables"]) fill(byId(id));
  fill(byId("sign-in-error"), problem).hidden = !problem;
  byId("app").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function signOut(problem) {
  sessionStorage.removeItem(TOKENS);
  sessionStorage.removeItem(CALLER);
  showSignIn(problem);
}

async function signIn(tokens, chosen = 0) {
  try {
    callers = await Promise.all(tokens.map(async (token) => ({ token, schema: await new Api(token).get("schema") })));
  } catch (error) {
    // Tokens are kept through an outage, so that reloading the page is enough afterwards.
    return error.status === 401 ? signOut(error.message) : showSignIn(error.message);
  }
  sessionStorage.setItem(TOKENS, tokens.join());
  const options = callers.map(({ schema }, value) => el("option", { value }, callerName(schema.caller)));
  fill(byId("caller"), options).disabled = callers.length === 1;
  byId("token").value = "";
  byId("sign-in").hidden = true;
  byId("app").hidden = false;
  become(chosen);
}

/** A link may carry tokens as #tokens=A,B. A fragment is never sent to a server, and is dropped once read. */
function start() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("tokens");
  const stored = sessionStorage.getItem(TOKENS);
  window.history.replaceState(null, "", location.pathname);
  if (!JSON.rawJSON) showSignIn("This browser is too old to read numbers without rounding them. Please update it.");
  else if (linked) signIn(linked.split(","));
  else if (stored) signIn(stored.split(","), Number(sessionStorage.getItem(CALLER)));
  else showSignIn();
}

byId("sign-in-form").onsubmit = (event) => {
  event.preventDefault();
  signIn([byId("token").value.trim().replace(/^Bearer\s+/i, "")]);
};
byId("sign-out").onclick = () => signOut();
byId("caller").onchange = (event) => become(Number(event.target.value));
byId("schema").open = matchMedia("(min-width: 56rem)").matches;
for (const tab of tabs) tab.onclick = () => showView(tab.dataset.view);
addEventListener("hashchange", start);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  threads[viewName]?.show();
});
setUpTheme(byId("theme"));
start();

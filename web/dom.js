// Builds elements. Strings become text nodes, so nothing from the server is ever parsed as markup.

/** el("a.button", {href}, "text", child). Children that are false or null are left out. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("aria-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

/** Replaces an element's children, by el's rules. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const byId = (id) => document.getElementById(id);

export const button = (label, onclick) => el("button", { type: "button", onclick }, label);

/** `tone` is "warning" or "error". */
export const note = (tone, ...children) =>
  el(`div.note.${tone}`, { role: tone === "error" ? "alert" : "status" }, ...children);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

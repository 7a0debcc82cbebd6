// Light or dark: the system's choice, until the user makes their own.

export function setUpTheme(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const current = () => localStorage.getItem("querygate.theme") ?? (system.matches ? "dark" : "light");

  function apply() {
    document.documentElement.dataset.theme = current();
    toggle.ariaPressed = current() === "dark";
    dispatchEvent(new Event("themechange"));
  }

  toggle.onclick = () => {
    localStorage.setItem("querygate.theme", current() === "dark" ? "light" : "dark");
    apply();
  };
  system.onchange = apply;
  apply();
}

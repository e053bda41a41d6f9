"use strict";
const filters = document.getElementById("filters");
if (filters) {
  const control = (id) => document.getElementById(id);
  const episodes = [...document.querySelectorAll(".episode")].map((element) => ({
    element,
    text: [...element.querySelectorAll("pre, .reason")]
      .map((part) => part.textContent.toLowerCase())
      .join("\n"),
  }));
  const apply = () => {
    const env = control("env").value;
    const result = control("result").value;
    const invalid = control("invalid").checked;
    const wanted = control("search").value.toLowerCase();
    let shown = 0;
    for (const { element, text } of episodes) {
      const data = element.dataset;
      const matches =
        (!env || data.env === env) &&
        (!result || data.result === result) &&
        (!invalid || data.invalid !== "0") &&
        text.includes(wanted);
      element.hidden = !matches;
      shown += matches;
    }
    control("count").textContent = `${shown} of ${episodes.length}`;
  };
  filters.addEventListener("input", apply);
  apply();
}

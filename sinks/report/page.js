"use strict";
const [controls, filter, severity, expand, shown, noise] =
  ["controls", "filter", "severity", "expand", "shown", "noise"].map(id => document.getElementById(id));
const problems = [...document.querySelectorAll(".problem")];
const texts = problems.map(p => (p.textContent + " " + p.dataset.databases).toLowerCase());

function narrow() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  problems.forEach((p, i) => {
    p.hidden = !words.every(word => texts[i].includes(word)) || severity.value !== "" && !severity.value.includes(p.dataset.severity);
  });
  for (const heading of document.querySelectorAll(".cause")) {
    heading.hidden = true;
    for (let p = heading.nextElementSibling; p?.matches(".under"); p = p.nextElementSibling) heading.hidden &&= p.hidden;
  }
  if (noise) {
    noise.hidden = !noise.querySelector(".problem:not([hidden])");
    noise.open = words.length > 0;
  }
  const left = problems.filter(p => !p.hidden).length;
  shown.value = left < problems.length ? `${left} of ${problems.length}` : "";
}

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", narrow);
  expand.addEventListener("click", () => {
    const open = expand.textContent === "Expand all";
    for (const p of problems) p.open = open;
    expand.textContent = open ? "Collapse all" : "Expand all";
  });
}

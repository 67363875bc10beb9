"use strict";
const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = text => text.normalize("NFC").toLowerCase();
const [controls, search, subsystem, severity, expand, harmless] =
  ["controls", "search", "subsystem", "severity", "expand", "harmless"].map(byId);
const fields = [search, subsystem, severity];
const texts = new Map(all(".problem").map(p => [p, folded(p.textContent + " " + p.dataset.keywords)]));

function narrow() {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  for (const [p, text] of texts) {
    p.hidden = !words.every(word => text.includes(word)) ||
      subsystem.value !== "" && subsystem.value !== p.dataset.subsystem ||
      severity.value !== "" && !severity.value.includes(p.dataset.severity);
  }
  const narrowed = fields.some(field => field.value.trim() !== "");
  for (const list of all(".list")) {
    const total = all(".problem", list).length, left = all(".problem:not([hidden])", list).length;
    list.querySelector("output").value = narrowed ? `${left} of ${total}` : total;
  }
  if (harmless && narrowed) harmless.open = true;
  byId("no-match").hidden = all(".problem:not([hidden])").length > 0;
}

// The filters are kept in the history, so that Back restores the controls and the list together.
const remember = () => history.replaceState(fields.map(field => field.value), "");

function setFilters(values) {
  fields.forEach((field, i) => { field.value = values[i] ?? ""; });
  narrow();
}

// arrive shows an entry of the history. In a new one, a filter gives way to the problem that is linked.
function arrive() {
  const saved = history.state, target = byId(decodeURIComponent(location.hash.slice(1)));
  if (saved || target?.hidden) setFilters(saved ?? []);
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  for (const p of texts.keys()) p.classList.toggle("linked", p === target);
  if (!saved) target?.scrollIntoView();
  remember();
}

const closedFolds = () => all("details:not([open], [hidden])");

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", () => { narrow(); remember(); });
  expand.addEventListener("click", () => {
    const open = closedFolds().length > 0;
    for (const fold of all("details")) fold.open = open;
  });
  document.addEventListener("toggle", () => {
    expand.textContent = document.querySelector("details:not([open], [hidden])") ? "Expand all" : "Collapse all";
  }, true);
  for (const link of all("a[href^='#']")) {
    link.addEventListener("click", event => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault(); // a browser does nothing for a link to where it is, though the problem may be closed
      history.pushState(null, "", link.href);
      arrive();
    });
  }
  addEventListener("popstate", arrive);
  addEventListener("pageshow", arrive);
}

async function copy(command) {
  try {
    await navigator.clipboard.writeText(command.textContent);
    return true;
  } catch { // there is no clipboard on a page that came over plain HTTP
    getSelection().selectAllChildren(command);
    return document.execCommand("copy");
  }
}

for (const command of all(".command")) {
  // The label is drawn by the style sheet, so that it is no part of a selected step.
  const button = Object.assign(document.createElement("button"), {type: "button", className: "copy"});
  const label = words => { button.ariaLabel = words; };
  label("Copy");
  button.addEventListener("click", async () => label(await copy(command) ? "Copied" : "Press Ctrl+C"));
  button.addEventListener("blur", () => label("Copy"));
  command.insertAdjacentElement(command.matches("pre") ? "beforebegin" : "afterend", button);
}

let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = closedFolds();
  for (const fold of openedToPrint) fold.open = true;
});
addEventListener("afterprint", () => { for (const fold of openedToPrint) fold.open = false; });

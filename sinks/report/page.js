"use strict";
const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
// People type Persian with or without its joiners.
const folded = text => text.normalize("NFC").toLowerCase().replace(/\p{Cf}/gu, "");
const [controls, search, database, subsystem, severity, clear, expand, harmless, notice] =
  ["controls", "search", "database", "subsystem", "severity", "clear", "expand", "harmless", "notice"].map(byId);
const fields = controls ? [search, database, subsystem, severity] : [];
const texts = new Map(all(".problem").map(p => [p, folded(p.textContent + " " + p.dataset.keywords)]));
const valuesOf = (p, menu) => p.dataset[menu.id].split("\n").filter(Boolean);
const fits = (p, menu) => menu.value === "" || valuesOf(p, menu).includes(menu.value);
// As with --database, a critical problem of the whole node is every database's.
const harmsAll = p => p.dataset.database === "" && p.dataset.severity === "critical";

function narrow() {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  for (const [p, text] of texts) {
    p.hidden = !words.every(word => text.includes(word)) || !fits(p, subsystem) || !fits(p, database) && !harmsAll(p) ||
      severity.value !== "" && !severity.value.includes(p.dataset.severity);
  }
  const narrowed = fields.some(field => field.value.trim() !== "");
  for (const list of all(".list")) {
    const total = all(".problem", list).length, left = all(".problem:not([hidden])", list).length;
    list.querySelector("output").value = narrowed ? `${left} of ${total}` : total;
  }
  clear.hidden = !narrowed;
  byId("unplaced").hidden = database.value === "" || all(".problem[hidden][data-database='']").length === 0;
  if (harmless && narrowed) harmless.open = true;
  byId("no-match").hidden = all(".problem:not([hidden])").length > 0;
}

// The filters are kept in the history, so that Back restores the controls and the list together.
const remember = () => history.replaceState(fields.map(field => field.value), "");

function setFilters(values) {
  fields.forEach((field, i) => { field.value = values[i] ?? ""; });
  narrow();
}

function linked() {
  try {
    return byId(decodeURIComponent(location.hash.slice(1)));
  } catch { // a stray %
    return null;
  }
}

// arrive shows an entry of the history. In a new one, a filter gives way to the problem that is linked.
function arrive() {
  const saved = history.state, target = linked();
  notice.hidden = location.hash === "" || target !== null;
  if (controls && (saved || target?.hidden)) setFilters(saved ?? []);
  for (let fold = target; fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  for (const p of texts.keys()) p.classList.toggle("linked", p === target);
  (notice.hidden ? target?.querySelector("summary") : notice)?.focus({preventScroll: true});
  if (!saved) (notice.hidden ? target : notice)?.scrollIntoView();
  remember();
}
addEventListener("popstate", arrive);
addEventListener("pageshow", arrive);

const closedFolds = () => all("details:not([open], [hidden])");

if (controls) {
  controls.hidden = false;
  for (const menu of [database, subsystem]) {
    const values = [...new Set([...texts.keys()].flatMap(p => valuesOf(p, menu)))].sort();
    menu.append(...values.map(value => new Option(value, value)));
    menu.hidden = values.length === 0;
  }
  controls.addEventListener("input", () => { narrow(); remember(); });
  clear.addEventListener("click", () => { setFilters([]); remember(); search.focus(); });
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

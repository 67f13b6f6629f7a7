// The list of arms, which chooses what the plots show.
import { count, h, put } from "./dom.js";
import { address, runName, set, shownArms, state } from "./state.js";

const filter = document.querySelector("#filter");
const opened = new Set();

function matching() {
  const words = filter.value.toLowerCase().split(/\s+/);
  return state.catalog.arms.filter((a) => words.every((word) => a.name.toLowerCase().includes(word)));
}

// The empty name stands for a choice of none.
const choose = (names) => set({ arm: ["", ...names] });

// fold stays open when the list is drawn again.
const fold = (key, ...children) =>
  h("details", { open: opened.has(key), toggle: (event) => opened[event.target.open ? "add" : "delete"](key) }, children);

function runLine(run, link) {
  const name = link ? h("a", { href: address({ page: "episodes", run: run.id, file: null, only: null }) }, runName(run)) : runName(run);
  return h("li", null, name, " ", h("span", { class: run.state }, run.state), run.note && h("small", null, run.note));
}

function armLine(arm, shown) {
  const names = shown.map((a) => a.name);
  const toggle = (event) => choose(event.target.checked ? [...names, arm.name] : names.filter((name) => name !== arm.name));
  const states = Map.groupBy(arm.runs.filter((run) => run.state !== "finished"), (run) => run.state);
  const alarms = arm.runs.filter((run) => run.events.length).length;
  const accentColor = shown.find((a) => a.name === arm.name)?.colour ?? "";
  return h("div", { class: "arm" },
    h("label", null, h("input", { type: "checkbox", checked: names.includes(arm.name), change: toggle, style: { accentColor } }), arm.name),
    fold(arm.name,
      h("summary", null, count(arm.runs.length, "run"),
        [...states].map(([name, runs]) => h("span", { class: name }, ` · ${runs.length} ${name}`)),
        alarms > 0 && h("span", { class: "failed" }, ` · ${alarms} with an alarm`)),
      h("ul", null, arm.runs.map((run) => runLine(run, true)))));
}

export function sidebar() {
  const shown = shownArms();
  const { others } = state.catalog;
  const lines = (aside) => matching().filter((arm) => arm.aside === aside).map((arm) => armLine(arm, shown));
  const asides = lines(true);
  put(document.querySelector("#arms"), lines(false),
    asides.length > 0 && fold("", h("summary", null, h("small", null, "Clones and tuning trials")), asides),
    others.length > 0 && [h("h3", null, "Not shown"), h("ul", { id: "others" }, others.map((run) => runLine(run, false)))]);
}

filter.addEventListener("input", sidebar);
document.querySelector("#all").addEventListener("click", () => choose(matching().filter((a) => filter.value || !a.aside).map((a) => a.name)));
document.querySelector("#none").addEventListener("click", () => choose([]));

// The episode browser: filters, a list, and the chosen episode.
import { choice, count, h, hint, number, put } from "./dom.js";
import { episode, outcome } from "./episode.js";
import { address, ask, chosenRun, get, runOptions, set } from "./state.js";

const mostSearches = 20;

// The list outlives a step from turn to turn, which shows the page anew.
let listing = {};

async function extend(list) {
  const page = await ask("episodes", { ...list.question, from: list.next });
  Object.assign(list, { files: page.files, next: page.next, rows: [...list.rows, ...page.episodes], faults: [...list.faults, ...page.faults] });
  return page.episodes.length;
}

// A row names its group by the first line, and itself by its place in the group.
const place = (row) => ({ file: row.file, line: row.line - row.episode, episode: row.episode, turn: null });

function rows(list, chosen) {
  const box = h("div", { class: "card list" });
  const more = async (event) => {
    put(event.target, "Searching…").disabled = true;
    try {
      for (let i = 0; i < mostSearches && list.next && list === listing && !(await extend(list)); i++);
    } catch (error) {
      list.faults.push(error.message);
    }
    fill();
  };
  const isChosen = (row) => row.file === chosen.file && row.line === chosen.line + chosen.episode;
  const fill = () => put(box,
    list.faults.map((fault) => h("p", { class: "fault" }, fault)),
    list.rows.map((row) => h("a", { href: address(place(row)), "aria-current": isChosen(row) && "true" },
      outcome(row), h("span", null, row.task),
      h("small", null, `iteration ${row.iteration} · ${count(row.length, "turn")} · return ${number(row.return)}`))),
    list.rows.length === 0 && hint(list.next ? "None so far." : "No episode passes these filters."),
    list.next && h("button", { click: more }, "Look further"));
  return fill();
}

export async function episodes() {
  const run = chosenRun("run", runOptions()[0][0]);
  const question = { run, only: get("only"), outcome: get("outcome"), advantage: get("advantage"), text: get("text") };
  const key = JSON.stringify([question, get("again")]);
  if (listing.key !== key) {
    const fresh = { key, question, rows: [], faults: [] };
    await extend(fresh);
    listing = fresh;
  }
  const list = listing;
  const filter = (name) => (value) => set({ [name]: value, file: null, turn: null });
  const named = { file: get("file"), line: Number(get("line")), episode: Number(get("episode")) };
  const chosen = named.file || list.rows.length === 0 ? named : place(list.rows[0]);
  return [
    h("div", { class: "row" },
      choice("Run", runOptions(), run, (id) => set({ run: id, only: null, file: null, turn: null })),
      choice("Iteration", [["", "all"], ...list.files.map((file) => [file, String(Number(file.match(/\d+/)))])], question.only, filter("only")),
      choice("Outcome", [["", "any"], ["won", "won"], ["lost", "lost"], ["malformed", "a malformed reply"], ["invalid", "an invalid action"], ["void", "void"]],
        question.outcome, filter("outcome")),
      choice("Advantage", [["", "any"], ["positive", "positive"], ["negative", "negative"]], question.advantage, filter("advantage")),
      h("input", { type: "search", name: "text", value: question.text, placeholder: "Text", "aria-label": "Text in the task, a reply or an observation",
        change: (event) => filter("text")(event.target.value) }),
      h("button", { click: () => filter("again")(Date.now()) }, "Reload")),
    list.files.length === 0 ? hint("This run has recorded no episodes yet. The key episodes.every sets how often it does.") :
      h("div", { class: "browser" }, rows(list, chosen),
        chosen.file && h("div", null, await episode(run, chosen).catch((error) => h("p", { class: "fault" }, error.message))))];
}

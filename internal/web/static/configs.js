// Two runs' configs, side by side.
import { choice, count, h, hint, table } from "./dom.js";
import { ask, chosenRun, get, runOptions, set, shownArms } from "./state.js";

export async function configs() {
  const options = runOptions();
  const ids = [chosenRun("a", options[0][0]), chosenRun("b", shownArms()[1]?.runs[0].id ?? (options[1] ?? options[0])[0])];
  const [a, b] = (await ask("configs", ids)).map((keys) => new Map(Object.entries(keys)));
  const keys = [...new Set([...a.keys(), ...b.keys()])].sort((x, y) => x.includes(".") - y.includes(".") || x.localeCompare(y));
  const differing = keys.filter((key) => a.get(key) !== b.get(key));
  const cell = (value, side) => h("td", null, value === undefined ? h("small", null, "not set") : h("code", { class: side }, value));
  const rows = (get("keys") === "all" ? keys : differing).map((key) => {
    const differs = differing.includes(key);
    return h("tr", null, h("td", null, h("code", null, key)), cell(a.get(key), differs && "first"), cell(b.get(key), differs && "second"));
  });
  return [
    h("div", { class: "row" },
      choice("First", options, ids[0], (id) => set({ a: id })), choice("Second", options, ids[1], (id) => set({ b: id })),
      choice("Keys", [["", "those that differ"], ["all", "all"]], get("keys"), (which) => set({ keys: which }))),
    h("section", { class: "card" }, h("h2", null, `${count(differing.length, "difference")} in ${keys.length} keys`),
      hint("The dials are those in effect, wherever they were set. The run.* rows come from run.json."),
      rows.length > 0 && table(["key", ...ids.map((id) => new Map(options).get(id))], rows))];
}

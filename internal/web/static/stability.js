// The signs of a collapse, with the guard's alarms.
import { chart, swatch } from "./chart.js";
import { h, hint, table } from "./dom.js";
import { alarms, controls, fetchLines, groups } from "./lines.js";
import { runName } from "./state.js";

const panels = [
  { name: "success", title: "Training success", share: true },
  { name: "kl_ref", title: "KL from the reference", log: true },
  { name: "grad_norm", title: "Gradient norm", log: true },
  { name: "valid_format", title: "Well-formed replies", share: true },
  { name: "entropy", title: "Entropy" },
  { name: "neg_low_frac", title: "Sequences with A < 0, ratio low", share: true },
  { name: "out_low", title: "Tokens with A < 0, ratio low", share: true },
  { name: "out_high", title: "Tokens with A > 0, ratio high", share: true },
  { name: "masked_frac", title: "Sequences masked", share: true },
];

// Negative advantages are warm and positive ones cool, with the cells that lead a collapse at the bottom.
const colours = ["#b42318", "#e8705f", "#e69f00", "#f5d48a", "#0072b2", "#8cc4ea", "#009e73", "#8fdcc4"];
const cells = ["neg", "pos"].flatMap((sign) => ["low", "high"].flatMap((ratio) => ["low", "high"].map((entropy) => ({
  metric: `train/kl_split_${sign}adv_${ratio}ratio_${entropy}ent`,
  name: `A ${sign === "neg" ? "<" : "≥"} 0, ${ratio} ratio, ${entropy} entropy`,
}))));
const mostSplits = 6;

function split(group, index, lines) {
  const below = new Map();
  const layers = cells.map(({ metric, name }, i) => ({
    name, arm: name, colour: colours[i],
    points: lines(metric)[index].points.map(([x, share]) => {
      const floor = below.get(x) ?? 0;
      below.set(x, floor + share);
      return [x, share, floor, Math.min(floor + share, 1)];
    }),
  }));
  return chart({ title: "KL split", about: group.name, lines: layers, stacked: true, share: true });
}

export async function stability() {
  if (!groups().length) return hint("Choose runs from the list.");
  const [marks, first] = [alarms(), groups().slice(0, mostSplits)];
  const [lines, shares] = await Promise.all([fetchLines(panels.map((p) => "train/" + p.name)), fetchLines(cells.map((c) => c.metric), first)]);
  return [
    controls(),
    h("div", { class: "grid" }, panels.map((p) => chart({ ...p, about: p.name, lines: lines("train/" + p.name), marks }))),
    h("section", { class: "card", id: "alarms" }, h("h2", null, "The guard's alarms"), marks.length === 0 ? hint("None in these runs.") :
      table(["run", "iteration", "action", "what it saw"], marks.map((mark) => h("tr", null,
        h("td", null, swatch(mark.colour), runName(mark.run)), h("td", null, mark.x),
        h("td", null, mark.action, mark.remedy && ": " + mark.remedy), h("td", null, mark.reason))))),
    h("div", { class: "grid wide" }, first.map((group, i) => split(group, i, shares))),
    groups().length > mostSplits && hint(`The KL split is drawn for the first ${mostSplits} lines.`)];
}

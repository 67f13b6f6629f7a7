// Runs overlaid: held-out success, and any metrics that the user adds.
import { chart } from "./chart.js";
import { choice, h, hint } from "./dom.js";
import { alarms, controls, fetchLines, groups } from "./lines.js";
import { list, set, state } from "./state.js";

const titles = new Map([
  ["eval/success", "Held-out success"], ["train/success", "Training success"], ["train/length", "Turns in an episode"],
  ["train/informative", "Groups whose returns differ"], ["clone/loss", "Cloning loss"],
]);
const shares = /\/(success(?!_length)|valid_|informative|out_|pass@|kl_split)|_frac$/;

export async function curves() {
  if (!groups().length) return hint("Choose runs from the list.");
  const added = list("metric") ?? ["train/success", "train/length", "train/informative"];
  const lines = await fetchLines(["eval/success", ...added]);
  const plot = (metric) => ({
    title: titles.get(metric) ?? metric, about: titles.has(metric) && metric, lines: lines(metric), share: shares.test(metric),
    ...(metric.startsWith("clone/") ? { axis: "step" } : { marks: alarms() }),
  });
  const unused = state.catalog.metrics.filter((metric) => !added.includes(metric));
  return [
    controls(choice("Add a plot", [["", "choose a metric"], ...unused.map((metric) => [metric, metric])], "", (metric) => set({ metric: [...added, metric] }))),
    chart({ ...plot("eval/success"), large: true }),
    h("div", { class: "grid" }, added.map((metric) => chart(plot(metric),
      h("button", { "aria-label": "Remove " + metric, click: () => set({ metric: ["", ...added.filter((other) => other !== metric)] }) }, "×"))))];
}

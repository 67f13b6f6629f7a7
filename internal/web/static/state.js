// What the pages share: the catalog, and the user's choices. Those live in the address, so a view can be bookmarked.

export const state = { catalog: null };

const choices = () => new URLSearchParams(location.hash.slice(1));

export const get = (name, usual = "") => choices().get(name) ?? usual;

export function address(changes) {
  const next = choices();
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const one of [value ?? []].flat()) next.append(name, one);
  }
  return "#" + next;
}

export function set(changes) {
  location.hash = address(changes);
}

// list gives a choice of many, or null if the user has made none.
export const list = (name) => (choices().has(name) ? choices().getAll(name).filter(Boolean) : null);

export async function ask(route, question) {
  const response = await fetch("api/" + route, { method: "POST", body: JSON.stringify(question) });
  const answer = await response.json();
  if (answer?.error) throw new Error(answer.error.message ?? answer.error);
  return answer;
}

// Okabe and Ito's colours, which people with colour blindness can tell apart, and then others.
const palette = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8a63d2", "#8c8c3a", "#a0622d", "#7a8699", "#e0427f", "#00a6a6"];

const usualArms = 6;

// shownArms are the chosen arms, each with its colour.
export function shownArms() {
  const { arms } = state.catalog;
  const names = list("arm") ?? (arms.some((a) => !a.aside) ? arms.filter((a) => !a.aside) : arms).slice(0, usualArms).map((a) => a.name);
  return names.flatMap((name) => arms.filter((a) => a.name === name)).map((a, i) => ({ ...a, colour: palette[i % palette.length] }));
}

export const runName = (run) => (run.id === "." ? state.catalog.name : run.id);

// runOptions lists every run for a menu, those of the chosen arms first.
export function runOptions() {
  const runs = [...shownArms(), ...state.catalog.arms].flatMap((a) => a.runs);
  return [...new Map(runs.map((run) => [run.id, runName(run)]))];
}

// chosenRun is the run that a choice names, if it is still there.
export const chosenRun = (name, usual) => (runOptions().some(([id]) => id === get(name)) ? get(name) : usual);

// Keeps the catalog fresh, and shows the page that the address names.
import { configs } from "./configs.js";
import { curves } from "./curves.js";
import { h, hint, put } from "./dom.js";
import { episodes } from "./episodes.js";
import { sidebar } from "./sidebar.js";
import { stability } from "./stability.js";
import { address, ask, get, state } from "./state.js";

const pages = new Map(Object.entries({ curves, stability, configs, episodes }));
const main = document.querySelector("main");
const pollMilliseconds = 2000;

let latest = 0;

async function show() {
  if (!state.catalog) return;
  const name = pages.has(get("page")) ? get("page") : "curves";
  const mine = ++latest;
  put(document.querySelector("nav"), [...pages.keys()].map((page) =>
    h("a", { href: address({ page }), "aria-current": page === name && "page" }, page[0].toUpperCase() + page.slice(1))));
  sidebar();
  let content;
  try {
    content = state.catalog.arms.length ? await pages.get(name)() : hint("There are no runs here yet. They appear as they start.");
  } catch (error) {
    content = h("p", { class: "fault" }, error.message);
  }
  if (mine !== latest) return;
  const focused = document.activeElement.name;
  const scrolled = main.querySelector(".list")?.scrollTop;
  put(main, content);
  if (focused) main.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  main.querySelector(".list")?.scrollTo(0, scrolled ?? 0);
  main.dataset.page = name;
}

let seen = "";

async function poll() {
  const status = document.querySelector("#status");
  try {
    const catalog = await ask("catalog", {});
    const training = catalog.arms.flatMap((a) => a.runs).filter((run) => run.state === "training").length;
    put(status, training > 0 && h("span", { class: "training" }, `${training} training`));
    // New numbers wait while a menu is in use, and never disturb someone who is reading episodes.
    const busy = seen && CSS.supports("selector(:open)") && main.querySelector("select:open");
    if (JSON.stringify(catalog) !== seen && !busy) {
      const reading = state.catalog?.arms.length && get("page") === "episodes";
      [seen, state.catalog] = [JSON.stringify(catalog), catalog];
      document.title = `${catalog.name} · arlarena`;
      put(document.querySelector("#folder"), catalog.name);
      await (reading ? sidebar() : show());
    }
  } catch (error) {
    put(status, h("span", { class: "fault" }, error instanceof TypeError ? "The server has stopped" : error.message));
  }
  setTimeout(poll, pollMilliseconds);
}

document.querySelector("#runs").open = innerWidth > 860;
addEventListener("hashchange", show);
poll();

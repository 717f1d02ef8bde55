// The page asks for the parts that have changed, and handles the keys. What is
// picked (a task, a run) lives in the address, after the #.

import { mark, nodes, redraw } from "./graph.js";
import { morph } from "./morph.js";

const $ = (id) => document.getElementById(id);
const picks = () => new URLSearchParams(location.hash.slice(1));
const narrow = matchMedia("(max-width: 1000px)");

const stamps = {};
const requested = new WeakSet();
let timer, pending, zoom = 0;

async function get(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function refresh() {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  try {
    const response = await get(`parts?${new URLSearchParams([...picks(), ...Object.entries(stamps)])}`, signal);
    show(await response.json());
    $("trouble").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    $("trouble").textContent = error instanceof TypeError
      ? "This page is no longer updated. Start 'ralph web' again and open the address that it prints."
      : error.message;
    $("trouble").hidden = false;
  }
  timer = setTimeout(refresh, document.hidden ? 15000 : 1000);
}

function show(parts) {
  const before = $("detail").firstElementChild;
  for (const [name, { stamp, html }] of Object.entries(parts)) {
    morph($(name), html);
    stamps[name] = stamp;
  }
  document.title = document.querySelector("[data-title]").dataset.title;
  if ($("zoom")) $("zoom").value = zoom;
  if (parts.graph) redraw();
  const task = $("detail").firstElementChild;
  $("detail").hidden = !task;
  shield();
  mark(task?.dataset.key);
  if (task && task !== before) {
    $("detail").scrollTop = 0;
    $("detail").focus({ preventScroll: true });
  } else if (before && !task) {
    nodes().find((node) => node.dataset.task === before.dataset.key)?.focus();
  }
  loadVisible();
}

// shield keeps the keyboard out of the page while a task covers it.
function shield() {
  document.querySelector("main").inert = narrow.matches && !$("detail").hidden;
}

// loadVisible fetches the diffs and the past activity that are not folded away.
function loadVisible() {
  for (const element of document.querySelectorAll("[data-src]")) {
    if (requested.has(element) || element.closest("details:not([open])")) continue;
    requested.add(element);
    get(element.dataset.src).then((response) => response.text()).then(
      (html) => morph(element, html),
      (error) => (element.textContent = error.message),
    );
  }
}

// pick sets one of the address's picks, or clears it, and keeps the others.
function pick(name, value) {
  const all = picks();
  if (value === undefined) all.delete(name);
  else all.set(name, value);
  if (`${all}` === `${picks()}`) return;
  history.pushState(null, "", all.size ? `#${all}` : location.pathname);
  refresh();
}

// move goes to a neighbouring task, and opens it if one is open.
function move(by) {
  const all = nodes(), open = picks().get("task");
  const at = all.findIndex((node) => (open === null ? node === document.activeElement : node.dataset.task === open));
  const next = at < 0 ? (all.find((node) => node.matches(".running")) ?? all[0]) : all[at + by];
  next?.scrollIntoView({ block: "nearest" });
  next?.focus({ preventScroll: true });
  if (next && open !== null) pick("task", next.dataset.task);
}

const keys = {
  j: () => move(1),
  k: () => move(-1),
  "/": () => $("find").select(),
  Escape: () => pick("task"),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === $("find")) {
    if (event.key !== "Enter") return;
    nodes()[0]?.focus();
  } else if (Object.hasOwn(keys, event.key)) {
    keys[event.key]();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  if (event.target.id === "close") pick("task");
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  pick("task", new URLSearchParams(link.getAttribute("href").slice(1)).get("task"));
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "run") pick("run", target.selectedIndex === target.length - 1 ? undefined : target.value);
  if (target.id === "zoom") $("timeline").style.setProperty("--zoom", 2 ** (zoom = target.valueAsNumber));
});

document.addEventListener("toggle", loadVisible, true);
document.addEventListener("visibilitychange", refresh);
addEventListener("popstate", refresh);
narrow.addEventListener("change", shield);
refresh();

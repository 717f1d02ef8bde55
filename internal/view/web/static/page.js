// The page asks for the parts that have changed, and handles the keys. What is
// picked (a task, a run, a search) lives in the address, after the #.

import { mark, nodes, redraw } from "./graph.js";
import { morph } from "./morph.js";
import "./orders.js";

const $ = (id) => document.getElementById(id);
const picks = () => new URLSearchParams(location.hash.slice(1));
const narrow = matchMedia("(max-width: 1000px)");

const stamps = {};
const requested = new WeakSet();
// A server that takes longer than this, in milliseconds, counts as gone.
const patience = 10000;
// opener is what had the focus when a task was opened from the page.
let timer, pending, opener, zoom = 0;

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
    const query = new URLSearchParams([...picks(), ...Object.entries(stamps)]);
    const response = await get(`parts?${query}`, AbortSignal.any([signal, AbortSignal.timeout(patience)]));
    show(await response.json());
    $("trouble").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    $("trouble").textContent = error instanceof TypeError || error.name === "TimeoutError"
      ? "This page is no longer updated. Start 'ralph web' again and open the address that it prints."
      : error.message;
    $("trouble").hidden = false;
    doubt();
  }
  timer = setTimeout(refresh, document.hidden ? 15000 : 1000);
}

// doubt takes back all that the page says is going on, which it can no longer
// know. The next answer draws every part anew.
function doubt() {
  for (const name in stamps) delete stamps[name];
  for (const element of document.querySelectorAll("[data-live]")) element.remove();
  for (const element of document.querySelectorAll(".running, .open")) {
    element.classList.remove("running", "open");
    element.classList.add("stale");
    const words = element.matches(".pill, .legend *") ? element : element.querySelector(":scope > title");
    if (words) words.textContent = words.textContent.replace(/running(?!.*running)/, "unknown");
    if (!element.matches(".node")) continue;
    element.firstChild.ariaLabel = "unknown";
    element.querySelector(".aside").textContent = "";
  }
  for (const button of document.querySelectorAll("[data-verb]")) button.disabled = true;
  const status = document.querySelector(".status");
  if (status) Object.assign(status, { className: "pill status blocked", textContent: "not connected" });
  document.title = "Not connected · Ralph";
}

// holdPlace returns a function that scrolls the list back to where it is now.
// A task that opens or closes beside it changes its width, and so its height.
function holdPlace(key) {
  const inSight = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const visible = scrollY > 0 ? nodes().filter(inSight) : [];
  const anchor = visible.find((node) => node.dataset.task === key) ?? visible[0];
  const top = anchor?.getBoundingClientRect().top;
  return () => anchor && scrollBy(0, anchor.getBoundingClientRect().top - top);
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
  if ($("detail").hidden === Boolean(task)) {
    const restore = holdPlace((task ?? before)?.dataset.key);
    $("detail").hidden = !task;
    restore();
  }
  if (task && task !== before) opener = before || document.activeElement === document.body ? null : document.activeElement;
  shield();
  mark(task?.dataset.key);
  if (task && task !== before) {
    $("detail").scrollTop = 0;
    $("detail").focus({ preventScroll: true });
  } else if (before && !task) {
    if (opener?.isConnected) opener.focus({ preventScroll: true });
    else nodes().find((node) => node.dataset.task === before.dataset.key)?.focus();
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

// recall puts the address's search back in its field.
function recall() {
  $("find").value = picks().get("find") ?? "";
  redraw();
  refresh();
}

// remember puts the search in the address, without a step for the Back button.
function remember() {
  const all = picks();
  if ($("find").value) all.set("find", $("find").value);
  else all.delete("find");
  history.replaceState(null, "", all.size ? `#${all}` : location.pathname);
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
  if (event.ctrlKey || event.metaKey || event.altKey || $("order").open) return;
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
  if (target.id === "find") remember();
  if (target.id === "zoom") $("timeline").style.setProperty("--zoom", 2 ** (zoom = target.valueAsNumber));
});

document.addEventListener("toggle", loadVisible, true);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("ordered", refresh);
addEventListener("popstate", recall);
narrow.addEventListener("change", shield);
history.scrollRestoration = "manual"; // holdPlace does it
recall();

// The server sorts the tasks into layers and CSS places them. This draws the
// lines between them, and finds and marks tasks.

const graph = document.getElementById("graph");
const [edges, litEdges] = document.getElementById("edges").children;
const finder = document.getElementById("find");

// A line that passes more rows than this runs down the margin.
const longestDetour = 6;
const clearance = 7;
// With more lines than this, those to finished tasks and those down the margin
// are drawn only for the task in hand.
const crowd = 200;

let lines = [], rows = [];

export const nodes = () => [...graph.querySelectorAll(".node:not([hidden])")];

// redraw applies the search and draws the lines anew.
export function redraw() {
  const terms = finder.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const node of graph.querySelectorAll(".node")) {
    const text = `${node.textContent} ${node.firstChild.ariaLabel}`.toLowerCase();
    node.hidden = !terms.every((term) => text.includes(term));
  }
  graph.classList.toggle("found", terms.length > 0);
  document.getElementById("unfound").hidden = terms.length === 0 || nodes().length > 0;
  lines = terms.length ? [] : connect(measure());
  const telling = ({ from, to }) => !to.node.matches(".done") && to.row - from.row <= longestDetour;
  edges.replaceChildren(...(lines.length > crowd ? lines.filter(telling) : lines).map(path));
  light();
}

// mark shows which task is open, if any, and returns its node.
export function mark(key) {
  graph.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const node = [...graph.querySelectorAll(".node")].find((n) => n.dataset.task === key);
  node?.setAttribute("aria-current", "true");
  light();
  return node;
}

// light picks out the lines of the task that has the reader's attention.
function light() {
  const node = [".node:hover", ".node:focus-visible", "[aria-current]"].map((s) => graph.querySelector(s)).find(Boolean);
  litEdges.replaceChildren(...lines.filter(({ from, to }) => from.node === node || to.node === node).map(path));
}

function path({ from, to }) {
  const element = document.createElementNS(edges.namespaceURI, "path");
  element.classList.toggle("met", from.node.matches(".done"));
  element.setAttribute("d", route(from, to));
  return element;
}

// measure returns the boxes of the nodes by id, and notes the rows they wrapped into.
function measure() {
  const boxes = new Map();
  rows = [];
  for (const node of nodes()) {
    const { offsetLeft: left, offsetTop: top, offsetWidth: width, offsetHeight: height } = node;
    if (rows.at(-1)?.[0].top !== top) rows.push([]);
    const box = { node, left, top, right: left + width, bottom: top + height, x: left + width / 2, row: rows.length - 1 };
    rows.at(-1).push(box);
    boxes.set(node.id, box);
  }
  return boxes;
}

function connect(boxes) {
  return [...boxes.values()].flatMap((to) =>
    to.node.dataset.needs.split(" ")
      .map((number) => boxes.get(`node${number}`))
      .filter((from) => from && from.row < to.row)
      .map((from) => ({ from, to })));
}

// route leads a line down through the gaps of the rows between two boxes.
function route(from, to) {
  let x = from.x, y = from.bottom, d = `M${x} ${y}`;
  const pass = (nextX, top, bottom) => {
    const middle = (y + top) / 2;
    d += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${top}V${bottom}`;
    [x, y] = [nextX, bottom];
  };
  if (to.row - from.row > longestDetour) {
    pass(clearance, rows[from.row + 1][0].top, rows[to.row - 1][0].bottom);
  } else {
    for (const row of rows.slice(from.row + 1, to.row)) pass(gap(row, (x + to.x) / 2), row[0].top, row[0].bottom);
  }
  pass(to.x, to.top - 5, to.top - 1);
  return `${d}m-3.5 -4l3.5 4l3.5 -4`;
}

// gap returns the place nearest to x that no box of the row covers.
function gap(row, x) {
  const box = row.find((b) => x > b.left - clearance && x < b.right + clearance);
  if (!box) return x;
  return x < box.x ? box.left - clearance : box.right + clearance;
}

finder.addEventListener("input", redraw);
new ResizeObserver(redraw).observe(graph);
for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) graph.addEventListener(type, light);

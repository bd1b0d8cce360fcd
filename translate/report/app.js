// The timeline, the keys, and drawing the page whenever its address changes.

const element = (id) => document.getElementById(id);
const time = (seconds) => (seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`);
const CHECK_MARKS = { passed: "✓", failed: "✗", unchecked: "–" };
const hasSeveralSymbols = new Set(run.executions.map(({ symbol }) => symbol).filter(Boolean)).size > 1;
const listedPoints = () => pointsOfLayer.get(state.layer) ?? [...run.points.keys()];

function groupsOf(items, key) {
  const groups = [];
  for (const item of items) {
    if (groups.length && key(groups.at(-1)[0]) === key(item)) groups.at(-1).push(item);
    else groups.push([item]);
  }
  return groups;
}

function pointRow(to, title, ...cells) {
  if (to === undefined) return make("div", { class: "pass faint", title }, cells);
  const view = state.view === "layer" ? "diff" : state.view;
  const onclick = (event) => event.shiftKey && (event.preventDefault(), go({ from: to, view: "diff" }));
  return make("a", {
    class: to === state.from ? "pass origin" : "pass",
    href: link({ to, from: null, view }), title, onclick, "aria-current": to === state.to,
  }, cells);
}

function passRow(execution) {
  const { number, name, symbol, options, status, check, ops_before: before, ops_after: after } = execution;
  const ops = after === null ? status : before === after ? count(after) : `${count(before)} → ${count(after)}`;
  const failed = hasFailed(execution);
  const title = [`${name}{${options}}`, status !== "done" && status, check?.summary].filter(Boolean);
  return pointRow(pointOf(execution), title.join("\n"),
    make("span", {}, number),
    make("b", { class: failed && "failed" }, name, hasSeveralSymbols && symbol && make("span", {}, ` @${symbol}`)),
    make("span", {}, status === "running" ? "did not finish" : ops),
    make("span", {}, time(execution.seconds)),
    make("span", { class: failed ? "failed" : check?.status ?? null }, failed ? "✗" : CHECK_MARKS[check?.status]));
}

function timeline() {
  const listed = new Set(listedPoints());
  const isListed = (execution) => state.layer
    ? listed.has(pointAfter.get(execution.number))
    : execution.changed !== false || execution.status !== "done";
  const inputs = [...listed].filter((at) => run.points[at].when === "input");
  const rows = [];
  const addInputs = (before) => {
    while (inputs.length && run.points[inputs[0]].follows < before) {
      const at = inputs.shift();
      rows.push(() => pointRow(at, null, make("span"), make("b", {}, run.points[at].title)));
    }
  };
  // Each chunk of a split input starts its stages anew.
  const starts = new Set(run.points.filter(({ when }) => when === "input").map(({ follows }) => follows + 1));
  let chunk = 0;
  const chunks = new Map(run.executions.map(({ number }) => [number, (chunk += starts.has(number))]));
  for (const stage of groupsOf(run.executions, ({ number, stage }) => `${chunks.get(number)} ${stage}`)) {
    addInputs(stage[0].number);
    const [shown, folded] = [stage.filter(isListed), stage.filter((e) => !isListed(e))];
    if (state.layer && !shown.length) continue;
    const total = time(stage.reduce((sum, execution) => sum + execution.seconds, 0));
    rows.push(() => make("h2", {}, stage[0].stage, make("span", { class: "faint" }, total)));
    for (const execution of shown) rows.push(() => passRow(execution));
    const ontoggle = ({ target }) => target.children[1] ?? target.append(gradually(folded, passRow));
    const summary = () => make("summary", {}, `${count(folded.length)} unchanged`);
    if (folded.length && !state.layer) rows.push(() => make("details", { ontoggle }, summary()));
  }
  addInputs(Infinity);
  const filter = state.layer && make("p", { class: "note" }, "Passes that changed ",
    make("b", {}, state.layer), " ", make("a", { class: "layer", href: link({ layer: null }) }, "show all"));
  const error = run.error && !run.executions.some(hasFailed) && make("pre", { class: "note failed" }, run.error);
  return make("div", {}, filter, error, gradually(rows, (draw) => draw()));
}

// Draws more of a gradual list until `find` gives something.
function reveal(root, find) {
  while (!find() && root.querySelector(".more")) root.querySelector(".more").more();
  return find();
}

function render() {
  state = readState();
  markValue(null);
  const labels = ["Diff", "IR", "Picture", "Memory", "Layer"];
  element("tabs").replaceChildren(...VIEWS.map((view, at) => tab(labels[at], { view }, view === state.view)));
  element("search").value = state.layer ?? "";
  const side = element("timeline");
  const scrolled = side.scrollTop;
  side.replaceChildren(timeline());
  const current = listedPoints().includes(state.to) && reveal(side, () => side.querySelector("[aria-current]"));
  side.scrollTop = scrolled;
  if (current) current.scrollIntoView({ block: "nearest" });
  const content = run.points.length ? DRAW[state.view]() : [note("This run has no dumps of IR."), outcome()];
  element("view").replaceChildren(make("div", {}, content));
  element("view").scrollTo(0, 0);
}

function step(direction, keepOrigin) {
  const listed = listedPoints();
  const to = direction > 0 ? listed.find((at) => at > state.to) : listed.findLast((at) => at < state.to);
  const view = state.view === "layer" ? "diff" : state.view;
  if (to !== undefined) go({ to, view, from: keepOrigin ? state.from ?? state.to : null });
}

function scrollToChange(direction) {
  const view = element("view");
  const offset = (row) => direction * (row.getBoundingClientRect().top - view.getBoundingClientRect().top - 90);
  const beyond = () => [...view.querySelectorAll(".change")].filter((row) => offset(row) > 2);
  (direction > 0 ? reveal(view, () => beyond()[0]) : beyond().at(-1))?.scrollIntoView();
}

function toggleTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
}

function findLayer({ target }) {
  const wanted = target.value.toLowerCase();
  const near = [...pointsOfLayer.keys()].find((name) => name.toLowerCase().includes(wanted));
  const layer = pointsOfLayer.has(target.value) ? target.value : near;
  target.setCustomValidity(wanted && !layer ? "No layer has this in its name." : "");
  if (!target.reportValidity()) return;
  go(wanted ? { layer, view: "layer" } : { layer: null });
  element("view").focus();
}

const KEYS = {
  j: () => step(1, false),
  k: () => step(-1, false),
  J: () => step(1, true),
  K: () => step(-1, true),
  n: () => scrollToChange(1),
  p: () => scrollToChange(-1),
  s: () => go({ as: state.as === "mlir" ? "script" : "mlir" }),
  t: toggleTheme,
  "/": () => element("search").select(),
  "?": () => element("help").showModal(),
  Escape: () => (marked ? markValue(null) : go({ layer: null })),
  ...Object.fromEntries(VIEWS.map((view, at) => [at + 1, () => go({ view })])),
};

addEventListener("keydown", (event) => {
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#search, select");
  if (!isTaken && !element("help").open && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
addEventListener("click", ({ target }) => target.matches(".value") && markValue(target));
addEventListener("hashchange", render);
element("search").addEventListener("change", findLayer);
element("theme").addEventListener("click", toggleTheme);
element("keys").addEventListener("click", KEYS["?"]);
element("help").addEventListener("click", () => element("help").close());
for (const [value] of run.layers) element("layers").append(make("option", { value }));
render();

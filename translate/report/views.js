// What the main area can show. Each view returns its elements.

const CONTEXT = 3;
const note = (text) => make("p", { class: "note faint" }, text);
const count = (number) => number.toLocaleString("en");
const go = (changes) => (location.hash = link(changes));

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${+(bytes / 1024 ** power).toFixed(2)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function tab(label, changes, isCurrent) {
  return make("a", { class: "tab", href: link(changes), "aria-current": isCurrent }, label);
}

function formatTabs() {
  const labels = { mlir: "MLIR", script: "Script" };
  return Object.entries(labels).map(([as, label]) => tab(label, { as }, as === state.as));
}

function pointPicker(name, chosen) {
  const options = run.points.map(({ title }, at) => make("option", { selected: at === chosen }, title));
  const onchange = ({ target }) => go({ [name]: target.selectedIndex });
  return make("select", { onchange, "aria-label": name }, options);
}

// What is known of the execution that led to a point, and of the failures that are shown there.
function outcome(at) {
  const point = run.points[at];
  const own = point?.when === "after" ? [executionByNumber.get(point.number)] : [];
  const failures = run.executions.filter((execution) => hasFailed(execution) && pointOf(execution) === at);
  return [...new Set([...own, ...failures])].flatMap(({ number, name, status, diagnostic, check }) => [
    status === "running" && make("pre", { class: "note failed" },
      `Pass '${name}' (number ${number}) did not finish: it crashed, was stopped, or was still running.`),
    diagnostic && make("pre", { class: "note failed" }, diagnostic),
    check && make("p", { class: `note ${check.status}` }, `Check ${check.status}: ${check.summary}`),
  ]);
}

function unreadable(...points) {
  const why = state.as === "script" && points.map((at) => run.points[at].unreadable).find(Boolean);
  return why && [note("This dump cannot be shown as a script:"), make("pre", { class: "note" }, why)];
}

function diffRow([before, after, differs], at, rows) {
  const starts = differs && !rows[at - 1]?.[2];
  const cells = differs
    ? [cell(before, "removed", after), cell(after, "added", before)]
    : [cell(before), cell(after)];
  return make("div", { class: starts ? "row change" : "row" }, cells);
}

function fold(rows) {
  const onclick = ({ target }) => target.replaceWith(gradually(rows, diffRow));
  const what = state.layer ? "other" : "unchanged";
  return make("button", { class: "fold", onclick }, `${count(rows.length)} ${what} lines`);
}

function diffView() {
  const from = state.from ?? (run.points[state.to].when === "input" ? state.to : Math.max(0, state.to - 1));
  const rows = compare(linesAt(from, state.as), linesAt(state.to, state.as));
  const inLayer = (line) => Boolean(line?.layers.includes(state.layer));
  const matters = ([before, after, differs]) =>
    state.layer ? (differs ? inLayer(before) || inLayer(after) : inLayer(before) !== inLayer(after)) : differs;
  const shown = rows.map(() => from === state.to);
  rows.forEach((row, at) => matters(row) && shown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1));
  const parts = [];
  rows.forEach((row, at) => {
    if (shown[at]) parts.push({ at });
    else if (parts.at(-1)?.hidden) parts.at(-1).hidden.push(row);
    else parts.push({ hidden: [row] });
  });
  const total = (side) => count(rows.filter((row) => row[2] && row[side]).length);
  return [
    make("div", { class: "bar" }, pointPicker("from", from), "→", pointPicker("to", state.to), formatTabs(),
      make("span", { class: "failed" }, `−${total(0)}`), make("span", { class: "passed" }, `+${total(1)}`)),
    outcome(state.to),
    unreadable(from, state.to) ||
      gradually(parts, ({ at, hidden }) => (hidden ? fold(hidden) : diffRow(rows[at], at, rows))),
  ];
}

function irView() {
  return [
    make("div", { class: "bar" }, pointPicker("to", state.to), formatTabs()),
    outcome(state.to),
    unreadable(state.to) || gradually(linesAt(state.to, state.as), (line) => cell(line)),
  ];
}

// A figure exists at the ends of stages: the one shown is the current stage's, or the last.
function figureView(name, draw, absence) {
  const having = [...run.points.keys()].filter((at) => run.points[at][name]?.length);
  if (!having.length) return note(absence);
  const chosen = having.find((at) => at >= state.to) ?? having.at(-1);
  const tabs = having.map((to) => tab(run.points[to].stage, { to }, to === chosen));
  const [controls, figure] = draw(run.points[chosen][name]);
  return [make("div", { class: "bar" }, "At the end of", tabs, controls), figure];
}

function picture(svg) {
  // As an image, it can run nothing and load nothing.
  const src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  const onload = () => URL.revokeObjectURL(src);
  const image = make("img", { class: "picture", src, alt: "The graph", onload });
  const oninput = ({ target }) => (image.width = image.naturalWidth * target.value);
  const range = { type: "range", min: 0.1, max: 1.5, step: 0.05, value: 1 };
  return [make("input", { ...range, oninput, "aria-label": "Zoom" }), image];
}

function planChart(plan) {
  const [width, height, left, top] = [1000, 480, 70, 10];
  const x = (step) => left + (step / Math.max(plan.steps.length, 1)) * (width - left);
  const y = (bytes) => top + (1 - bytes / Math.max(plan.arena, 1)) * (height - top - 24);
  const grid = [0, 1, 2, 3, 4].map((quarter) => (plan.arena * quarter) / 4).map((bytes) => [
    make("line", { x1: left, x2: width, y1: y(bytes), y2: y(bytes) }),
    make("text", { x: left - 6, y: y(bytes) + 4, "text-anchor": "end" }, size(bytes)),
  ]);
  const boxes = plan.buffers.map(({ layer, type, offset, size: bytes, start, end }) =>
    make("rect", {
      x: x(start), width: x(end + 1) - x(start), y: y(offset + bytes), height: y(0) - y(bytes),
      class: layer === state.layer && "in-layer",
      onclick: () => go({ layer, view: "layer" }),
    }, make("title", {}, `${layer}\n${type}\n${size(bytes)} at ${count(offset)}, live from ${start} to ${end}`)));
  const live = plan.live.map((bytes, step) => `V${y(bytes)}H${x(step + 1)}`).join("");
  return [
    make("h2", {}, `@${plan.function}: an arena of ${size(plan.arena)}; at most ${size(plan.peak)} are live`),
    make("svg", { class: "plan", viewBox: `0 0 ${width} ${height}` }, grid, boxes,
      make("path", { d: `M${left} ${y(0)}${live}` }),
      make("text", { x: left, y: height - 6 },
        `${plan.steps.length} instructions, left to right. A box is a buffer at its offset; the line is the live bytes.`)),
  ];
}

function layerView() {
  if (!state.layer) return note("Search for a layer, or click its name at the end of a line.");
  const ends = [...run.points.keys()].filter((at) => run.points[at].ends);
  const touched = pointsOfLayer.get(state.layer);
  const sections = ends.map((to, at) => {
    if (!touched.some((point) => point <= to && point > (ends[at - 1] ?? -1))) return null;
    const lines = linesAt(to, state.as).filter((line) => line.layers.includes(state.layer));
    const draw = (part) => gradually(part, (line) => cell(line));
    const onclick = ({ target }) => target.replaceWith(draw(lines.slice(12)));
    return [
      make("h2", {}, make("a", { href: link({ to, view: "ir" }) }, run.points[to].stage)),
      unreadable(to) || (lines.length ? draw(lines.slice(0, 12)) : note("Nothing is left of it.")),
      lines.length > 12 && make("button", { class: "fold", onclick }, `${count(lines.length - 12)} more lines`),
    ];
  });
  return [make("div", { class: "bar" }, make("b", {}, state.layer), "at each level", formatTabs()), ...sections];
}

const DRAW = {
  diff: diffView,
  ir: irView,
  picture: () => figureView("picture", picture,
    "No pictures: they need opt-py's 'svg' extra, and IR small enough to draw."),
  memory: () => figureView("plans", (plans) => [null, plans.map(planChart)],
    "No memory plan: this run did not go through low-optimize."),
  layer: layerView,
};

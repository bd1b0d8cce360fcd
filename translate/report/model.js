// The run's data, and the state of the page, which lives in its address.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const run = await unpack(document.getElementById("data").textContent);
const pointsOfLayer = new Map(run.layers);
const executionByNumber = new Map(run.executions.map((execution) => [execution.number, execution]));
const pointAfter = new Map(run.points.map((point, at) => [point.number, at]));
const VIEWS = ["diff", "ir", "picture", "memory", "layer"];

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const point = (name) => (given.has(name) && run.points[given.get(name)] ? +given.get(name) : null);
  const failure = run.executions.find(hasFailed);
  const first = Math.min(1, run.points.length - 1);
  return {
    view: VIEWS.includes(given.get("view")) ? given.get("view") : "diff",
    as: given.get("as") === "script" ? "script" : "mlir",
    to: point("to") ?? (failure && pointOf(failure)) ?? first,
    from: point("from"),
    layer: pointsOfLayer.has(given.get("layer")) ? given.get("layer") : null,
  };
}

function link(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== null);
  return `#${new URLSearchParams(entries)}`;
}

function hasFailed({ status, check }) {
  return status === "failed" || status === "running" || check?.status === "failed";
}

// A failure may leave no dump, as a crash does. It is then shown at the IR that the pass was given.
function pointOf(execution) {
  const own = pointAfter.get(execution.number);
  if (own !== undefined || !hasFailed(execution)) return own;
  const given = run.points.findLastIndex(({ follows }) => follows < execution.number);
  return given < 0 ? undefined : given;
}

// The units of the module at a point. A unit that did not change is the same object.
function unitsAt(point, format) {
  const { units, splices } = run.listings[format];
  let numbers = [];
  for (const [start, count, added] of splices.slice(0, point + 1)) {
    numbers = numbers.slice(0, start).concat(added, numbers.slice(start + count));
  }
  return numbers.map((number) => {
    if (Array.isArray(units[number])) {
      const [key, text, ids, layers] = units[number];
      units[number] = { key: JSON.stringify(key), texts: text.split("\n"), ids, layers };
    }
    return units[number];
  });
}

function linesAt(point, format) {
  const lines = [];
  for (const unit of unitsAt(point, format)) {
    unit.texts.forEach((text, at) => {
      const layers = run.layerSets[unit.layers[at]];
      lines.push({ text, layers, id: unit.ids[at], key: unit.key, at: lines.length, all: lines });
    });
  }
  return lines;
}

// Rows of [old line, new line, whether they differ]. Lines that passes left alone share an id.
function compare(before, after) {
  const places = new Map(after.map((line) => [line.id, line.at]));
  const rows = [];
  let [i, j] = [0, 0];
  const changedUpTo = (oldStop, newStop) => {
    while (i < oldStop || j < newStop) {
      rows.push([i < oldStop ? before[i++] : null, j < newStop ? after[j++] : null, true]);
    }
  };
  for (const line of before) {
    const place = places.get(line.id);
    if (place >= j) {
      changedUpTo(line.at, place);
      rows.push([before[i++], after[j++], false]);
    }
  }
  changedUpTo(before.length, after.length);
  return rows;
}

let state = readState();

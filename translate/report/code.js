// Lines of IR as elements. Everything from the IR goes in as text, never as markup.

function make(tag, properties = {}, ...children) {
  const isSvg = ["svg", "rect", "path", "line", "text", "title"].includes(tag);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) node.append(child);
  return node;
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const TYPE = String.raw`\b(?:tensor|memref|vector|index|[su]?i\d+|b?f\d+)\b`;
const pattern = (kinds) =>
  new RegExp(Object.entries(kinds).map(([kind, text]) => `(?<${kind}>${text})`).join("|"), "g");
const TOKENS = {
  mlir: pattern({
    op: String.raw`"\w+\.[\w.]+"(?=\()|(?<![\w.])[a-z_]\w*\.[a-z_][\w.]*`,
    string: STRING,
    value: String.raw`[%^][\w$.-]+`,
    symbol: String.raw`@[\w$.]+`,
    type: String.raw`[!#][\w.]+|${TYPE}`,
    word: String.raw`[\w.+-]+`,
  }),
  script: pattern({
    string: STRING,
    keyword: String.raw`\b(?:def|for|in|if|else|with|as|return|yield|while|True|False|None)\b`,
    type: TYPE,
    op: String.raw`[A-Za-z_][\w.]*(?=\()`,
    value: String.raw`(?<![\w.])[A-Za-z_]\w*(?![\w.=])`,
    word: String.raw`[\w.]+`,
  }),
};

function tokensOf(text) {
  return [...text.matchAll(TOKENS[state.as])].map((found) => ({
    text: found[0],
    start: found.index,
    kind: Object.keys(found.groups).find((kind) => found.groups[kind] !== undefined),
  }));
}

const indentOf = (line) => line.text.search(/\S/) + (line.text.trimStart()[0] === "^" ? 2 : 0);
const mentions = (line, name) =>
  line.text.includes(name) && tokensOf(line.text).some((token) => token.text === name);
const LONGEST_LINE = 4000;
let marked = null;

// `other` is the line opposite. If the two are alike, the words that differ are marked.
function cell(line, kind = "", other = null) {
  if (!line) return make("div", { class: "cell empty" });
  const text = line.text.slice(0, LONGEST_LINE).trimStart();
  const tokens = tokensOf(text);
  const opposite = new Set(other && tokensOf(other.text.slice(0, LONGEST_LINE)).map((t) => t.text));
  const differs = (token) => token.kind !== "value" && !opposite.has(token.text);
  const alike = other && tokens.filter(differs).length <= tokens.length / 3;
  const code = make("code", { style: `padding-left: ${4 + line.text.search(/\S/)}ch` });
  let done = 0;
  for (const token of tokens) {
    const span = make("span", { class: token.kind }, token.text);
    span.classList.toggle("differs", Boolean(alike && differs(token)));
    if (token.kind === "value") {
      span.line = line;
      span.classList.toggle("marked", isMarked(span));
    }
    code.append(text.slice(done, token.start), span);
    done = token.start + token.text.length;
  }
  code.append(text.slice(done), line.text.length > LONGEST_LINE ? " …" : "");
  const isOwn = line.layers.includes(state.layer);
  if (line.layers.length && line.layers !== line.all[line.at - 1]?.layers) {
    const layer = isOwn ? state.layer : line.layers[0];
    const label = layer + (line.layers.length > 1 ? ` +${line.layers.length - 1}` : "");
    const href = link({ layer, view: "layer" });
    code.append(make("a", { class: "layer", href, title: line.layers.join("\n") }, label));
  }
  const classes = `cell ${kind} ${isOwn ? "in-layer" : ""}`;
  return make("div", { class: classes }, make("i", {}, line.at + 1), code);
}

// The line that defines a value, then those that use it. Sibling regions may reuse a name.
function occurrences(line, name) {
  const lines = line.all;
  let [first, depth] = [line.at, indentOf(line)];
  for (let at = line.at; lines[at]?.key === line.key; at--) {
    depth = Math.min(depth, indentOf(lines[at]));
    if (indentOf(lines[at]) <= depth && mentions(lines[at], name)) first = at;
  }
  const before = lines[first].text.slice(0, lines[first].text.indexOf(name));
  const isResult = /^[\s\w%,:]*$/.test(before) && !/^\s*(for|def|with) /.test(before);
  const isHeader = state.as === "script" && /,$/.test(lines[first].text);
  const scope = isHeader ? 0 : indentOf(lines[first]) + (isResult || name[0] === "^" ? 0 : 1);
  const found = [lines[first]];
  for (let at = first + 1; lines[at]?.key === line.key; at++) {
    if (indentOf(lines[at]) < scope && lines[first].text.trimStart()[0] !== "^") break;
    if (mentions(lines[at], name)) found.push(lines[at]);
  }
  return found;
}

function isMarked(span) {
  return span.textContent === marked?.name && marked.lines.has(span.line);
}

function markValue(span) {
  const found = span ? occurrences(span.line, span.textContent) : [];
  marked = span && { name: span.textContent, lines: new Set(found) };
  const panel = document.getElementById("uses");
  panel.hidden = !span;
  if (span) {
    const uses = `${found.length - 1} ${found.length === 2 ? "line uses" : "lines use"} it`;
    const heading = make("h2", {}, `${marked.name}: defined on line ${found[0].at + 1}; ${uses}`);
    panel.replaceChildren(heading, gradually(found, (line) => cell(line)));
  }
  for (const value of document.querySelectorAll(".value")) {
    value.classList.toggle("marked", isMarked(value));
  }
}

// Draws a long list a part at a time, as its end comes into view.
function gradually(items, draw) {
  const end = make("div", { class: "more", style: "height: 1px" });
  let done = 0;
  end.more = () => {
    end.before(...items.slice(done, (done += 120)).map(draw));
    watcher.unobserve(end);
    if (done < items.length) watcher.observe(end);
    else end.remove();
  };
  const watcher = new IntersectionObserver(([entry]) => entry.isIntersecting && end.more());
  const list = make("div", {}, end);
  end.more();
  return list;
}

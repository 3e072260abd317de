// Users' text is only ever set as textContent. Positions are code points, as in Python.

const DEBOUNCE_MS = 150;
const HINT = "Point at a token to light the same text everywhere, and click to see how it was built. Arrow keys and Enter work too.";
const LEGEND = {
  several: "several tokens share these characters",
  changed: "the tokenizer changes this text",
  dropped: "no token covers this text",
  piece: "a piece of the pattern starts here",
  agreed: "all split this alike",
  template: "from the chat template",
  learned: "carries loss in a chat export",
};
const WHITESPACE = { "\n": "newline", " ": "space", "\t": "tab" };
const graphemes = new Intl.Segmenter();
const mounted = new WeakMap();

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, className, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  return node;
}

// Cutting inside what a reader sees as one character would break it, so tokens that share one form a group.
function groupsOf(panel, characters) {
  const isBoundary = new Uint8Array(characters.length + 1);
  let at = 0;
  if (/^[\0-\x0c\x0e-\u02ff]*$/.test(panel.text)) isBoundary.fill(1);
  else for (const { segment } of graphemes.segment(panel.text)) isBoundary[(at += [...segment].length)] = 1;
  const groups = [];
  panel.ids.forEach((_, token) => {
    let start = Math.max(0, panel.chars[2 * token] - panel.start);
    let end = Math.max(0, panel.chars[2 * token + 1] - panel.start);
    while (start > 0 && !isBoundary[start]) start--;
    while (end > 0 && end < characters.length && !isBoundary[end]) end++;
    const last = groups.at(-1);
    if (last && (start < last.end || last.start === last.end)) {
      if (last.start === last.end) last.start = start; // a token with no text of its own goes with the next
      last.end = Math.max(last.end, end);
      last.tokens.push(token);
    } else groups.push({ start, end, tokens: [token] });
  });
  return groups;
}

function fill(node, text, showWhitespace) {
  for (const part of text.split(showWhitespace ? /([\n \t])/ : /(\n)/)) {
    const isMarked = part === "\n" || (showWhitespace && (part === " " || part === "\t"));
    if (part) node.append(isMarked ? element("i", WHITESPACE[part], part) : part);
  }
  return node;
}

// Less a leading space, which some tokenizers keep in the word and others drop.
function byteSpan(panel, token) {
  const [start, end] = [panel.bytes[2 * token], panel.bytes[2 * token + 1]];
  panel.characters ??= [...panel.text];
  return `${start + Number(end - start > 1 && panel.characters[panel.chars[2 * token] - panel.start] === " ")}-${end}`;
}

function marksOf(view, group, agreed) {
  const { panel } = view;
  const [start, end] = [group.start + panel.start, group.end + panel.start];
  return {
    several: group.tokens.length > 1,
    changed: group.tokens.some((token) => view.changed.has(token)),
    piece: view.pieces.has(start),
    agreed: agreed && group.tokens.every((token) => agreed.has(byteSpan(panel, token))),
    template: panel.contents && !panel.contents.some(([from, to]) => from < end && start < to),
    learned: panel.learned?.some(([from, to]) => from < end && start < to),
  };
}

// A keystroke changes few tokens, so the nodes before and after them stay. `parts` are [key, make] pairs.
function patch(box, parts) {
  const old = [...box.children];
  let [head, tail] = [0, 0];
  const most = Math.min(old.length, parts.length);
  while (head < most && old[head].key === parts[head][0]) head++;
  while (head + tail < most && old.at(-1 - tail).key === parts.at(-1 - tail)[0]) tail++;
  old.slice(head, old.length - tail).forEach((node) => node.remove());
  const fresh = new DocumentFragment();
  for (const [key, make] of parts.slice(head, parts.length - tail)) fresh.append(Object.assign(make(), { key }));
  box.insertBefore(fresh, tail ? old.at(-tail) : null);
  return [...box.children];
}

function drawTokens(view, layers, agreed, used) {
  const { panel, node } = view;
  const characters = [...panel.text];
  const showWhitespace = layers.includes("whitespace");
  const parts = [];
  const add = (className, from, to) => {
    const text = characters.slice(from, to).join("");
    parts.push([`${className} ${showWhitespace} ${text}`, () => fill(element("span", className), text, showWhitespace)]);
  };
  const gap = (from, to) => {
    const isDropped = characters.slice(from, to).join("").trim() !== "";
    if (isDropped) used.add("dropped");
    if (from < to) add(isDropped ? "dropped" : "", from, to);
  };
  let at = 0;
  view.groups = groupsOf(panel, characters);
  view.groups.forEach((group, index) => {
    gap(at, group.start);
    const marks = Object.entries(marksOf(view, group, agreed)).flatMap(([mark, applies]) => (applies ? [mark] : []));
    marks.forEach((mark) => used.add(mark));
    group.part = parts.length;
    add(["token", `t${index % 5}`, ...marks].join(" "), group.start, group.end);
    at = group.end;
  });
  gap(at, characters.length);
  const nodes = patch(node.querySelector(".tokens"), parts);
  const idNodes = patch(node.querySelector(".ids"), panel.ids.map((id) => [id, () => element("span", "", `${id} `)]));
  for (const group of view.groups) {
    group.node = Object.assign(nodes[group.part], { group });
    group.idNodes = group.tokens.map((token) => Object.assign(idNodes[token], { group, token }));
  }
}

function describe(panel, group) {
  const lines = group.tokens.slice(0, 6).map((token) => {
    const [id, span] = [panel.ids[token], (spans) => `${spans[2 * token]}–${spans[2 * token + 1]}`];
    return `id ${id} [${panel.hex[id]}] bytes ${span(panel.bytes)}, characters ${span(panel.chars)}`;
  });
  return `${panel.name}: ${lines.join("  ·  ")}${group.tokens.length > 6 ? "  …" : ""}`;
}

function scrollTo(node) {
  const box = node.parentElement;
  if (node.offsetTop < box.scrollTop || node.offsetTop + node.offsetHeight > box.scrollTop + box.clientHeight) {
    box.scrollTop = node.offsetTop - box.clientHeight / 3;
  }
}

function light(state, source, group, { fromKeys = false } = {}) {
  state.lit.splice(0).forEach((node) => node.classList.remove("lit"));
  state.root.querySelector(".status").textContent = group ? describe(source.panel, group) : state.views.length ? HINT : "";
  if (!group) return;
  const [start, end] = [group.start + source.panel.start, group.end + source.panel.start];
  for (const view of state.views) {
    const overlaps = (other) => other.start + view.panel.start < end && start < other.end + view.panel.start;
    const isLinked = state.isEditable || view.panel.text === source.panel.text;
    const found = view === source ? [group] : isLinked ? view.groups.filter(overlaps) : [];
    state.lit.push(...found.flatMap((other) => [other.node, ...other.idNodes]));
    if (found.length && (view !== source || fromKeys)) scrollTo(found[0].node);
    if (found.length && (view !== source || !view.node.querySelector(".ids").matches(":hover"))) scrollTo(found[0].idNodes[0]);
  }
  state.lit.forEach((node) => node.classList.add("lit"));
}

function pick(state, view, group, token) {
  // Clicking a group again goes on to its next token.
  group.turn = ((group.turn ?? -1) + 1) % group.tokens.length;
  state.send("picked", { name: view.panel.name, id: view.panel.ids[token ?? group.tokens[group.turn]], at: Date.now() });
}

async function copy(button, text) {
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    window.prompt("Copy this:", text); // the clipboard needs HTTPS or localhost
  }
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

function listen(state, view) {
  const tokens = view.node.querySelector(".tokens");
  const target = (event) => event.target.closest(".token, .ids span");
  view.node.onpointerover = (event) => target(event) && light(state, view, target(event).group);
  view.node.onpointerleave = () => light(state, view, null);
  view.node.onclick = (event) => target(event) && pick(state, view, target(event).group, target(event).token);
  view.node.querySelector(".copy").onclick = (event) => copy(event.target, view.panel.ids.join(", "));
  const move = (to) => {
    view.cursor = Math.max(0, Math.min(to, view.groups.length - 1));
    light(state, view, view.groups[view.cursor], { fromKeys: true });
  };
  tokens.onfocus = () => tokens.matches(":focus-visible") && move(view.cursor);
  tokens.onblur = () => light(state, view, null);
  tokens.onkeydown = (event) => {
    const to = { ArrowRight: view.cursor + 1, ArrowLeft: view.cursor - 1, Home: 0, End: Infinity }[event.key];
    if (to !== undefined) move(to);
    else if ((event.key === "Enter" || event.key === " ") && view.groups.length) pick(state, view, view.groups[view.cursor]);
    else return;
    event.preventDefault();
  };
}

function drawPanel(state, view, layers, agreed, used) {
  const { panel, node } = view;
  const set = (selector, text) => (node.querySelector(selector).textContent = text);
  node.style.setProperty("--colour", panel.colour);
  set(".name", panel.name);
  set(".fidelity", panel.error ? "" : panel.fidelity.replace("lossless", ""));
  set(".total", panel.error ? "" : count(panel.totals.tokens, "token"));
  node.querySelector(".tokens").classList.toggle("error", Boolean(panel.error));
  node.querySelector(".tokens").ariaLabel = `Tokens of ${panel.name}`;
  node.querySelector(".ids").hidden = node.querySelector(".bar").hidden = Boolean(panel.error);
  if (panel.error) return node.querySelector(".tokens").replaceChildren(element("span", "", panel.error));
  const { tokens, bytes } = panel.totals;
  const noPieces = layers.includes("pieces") && !panel.pieces ? " · no pieces to show" : "";
  set(".ratio", tokens ? `${(bytes / tokens).toFixed(2)} bytes a token${noPieces}${panel.loss && ` · ${panel.loss}`}` : "");
  set(".copy", panel.ids.length < tokens ? "Copy this page's ids" : "Copy ids");
  Object.assign(view, { changed: new Set(panel.changed), pieces: new Set(panel.pieces) });
  drawTokens(view, layers, agreed, used);
}

function agreedSpans(panels) {
  const [first, ...others] = panels.filter((panel) => !panel.error).map((panel) => new Set(panel.ids.map((_, token) => byteSpan(panel, token))));
  return others.length ? new Set([...first].filter((span) => others.every((spans) => spans.has(span)))) : null;
}

function drawPanels(state, { panels, layers }) {
  const drawn = JSON.stringify([panels, layers], (key, value) => (key === "characters" ? undefined : value));
  if (drawn === state.drawn) return; // a click reruns the page, and must not cost the reader their place
  state.drawn = drawn;
  state.views.splice(panels.length).forEach((view) => view.node.remove());
  const [agreed, used] = [layers.includes("differences") ? agreedSpans(panels) : null, new Set()];
  panels.forEach((panel, index) => {
    if (!state.views[index]) {
      const node = state.root.querySelector("template").content.firstElementChild.cloneNode(true);
      state.root.querySelector(".panels").append(node);
      listen(state, (state.views[index] = { node }));
    }
    drawPanel(state, Object.assign(state.views[index], { panel, groups: [], cursor: 0 }), layers, agreed, used);
  });
  const entries = Object.keys(LEGEND).filter((mark) => used.has(mark));
  state.root.querySelector(".legend").replaceChildren(
    ...entries.map((mark) => {
      const entry = element("span");
      entry.append(element("span", `token ${mark}`, " ab "), ` ${LEGEND[mark]}`);
      return entry;
    }),
  );
  light(state, null, null);
}

function mount(root) {
  const state = { root, views: [], lit: [] };
  const box = root.querySelector("textarea");
  const send = () => {
    clearTimeout(state.timer);
    state.timer = null;
    state.send("typed", { revision: state.revision, text: box.value.toWellFormed() });
  };
  // A throttle and not a reset on each key, so that tokens follow while one is still typing. The box is never
  // written to in return, which is what keeps keystrokes and half-composed characters safe.
  box.oninput = () => {
    state.isTyped = true;
    state.timer ??= setTimeout(send, DEBOUNCE_MS);
  };
  box.onblur = () => state.timer && send();
  root.querySelector(".share").onclick = () => {
    state.wantsLink = true;
    state.send("link", (state.linkAskedAt = Date.now()));
    share(state);
  };
  addEventListener("input", ({ target }) => (state.isFieldEdited ||= !!target.closest(".stTextArea, .stTextInput")));
  return state;
}

// The link is the server's, so it waits until the server has what was typed: in the box, or in the page's own fields.
// Those are sent when they lose the focus, so the server has them once it has heard of the click.
function share(state) {
  const { root, data } = state;
  const isBehind = state.isEditable && state.isTyped && data.text !== root.querySelector("textarea").value.toWellFormed();
  if (!state.wantsLink || isBehind || (state.isFieldEdited && data.linkAskedAt !== state.linkAskedAt)) return;
  state.wantsLink = state.isFieldEdited = false;
  copy(root.querySelector(".share"), `${location.origin}${location.pathname}?${data.query}`);
}

function markPicked(state, [name, id]) {
  for (const { panel, groups } of state.views) {
    for (const group of groups) {
      const isPicked = group.tokens.map((token) => panel.name === name && panel.ids[token] === id);
      group.node.classList.toggle("picked", isPicked.includes(true));
      group.idNodes.forEach((node, index) => node.classList.toggle("picked", isPicked[index]));
    }
  }
}

export default function ({ parentElement: root, data, setStateValue }) {
  if (!mounted.has(root)) mounted.set(root, mount(root));
  const state = Object.assign(mounted.get(root), { data, send: setStateValue, isEditable: data.text !== null });
  root.querySelector("textarea").hidden = !state.isEditable;
  if (state.isEditable && state.revision !== data.revision) {
    Object.assign(state, { revision: data.revision, isTyped: false });
    root.querySelector("textarea").value = data.text;
  }
  const totals = data.panels.find((panel) => !panel.error)?.totals;
  root.querySelector(".counts").textContent = totals ? `${count(totals.chars, "character")} · ${count(totals.bytes, "byte")}` : "";
  drawPanels(state, data);
  markPicked(state, data.picked);
  share(state);
}

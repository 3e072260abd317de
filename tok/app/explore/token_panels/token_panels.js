// Users' text is only ever set as textContent. Positions are code points, as in Python.

const DEBOUNCE_MS = 150;
const LONG_TEXT = 400; // characters, from which tokens are drawn smaller
const LONGEST_UNBROKEN = 20; // characters of a token that is never broken across lines
const HINT = "Each coloured block is a token. Point at one for its id, or click it to see how it was built. Arrow keys and Enter work too.";
const LEGEND = {
  several: "dotted: several tokens, because a character is split into its bytes",
  changed: "the tokenizer changes this text",
  dropped: "no token covers this text",
  pretoken: "a pre-token starts here: no merge crosses this line",
  agreed: "all the tokenizers split this the same way",
  template: "added by the chat template",
  "has-loss": "has loss: a model is trained to write it",
};
const FIDELITY = { normalises: "normalises text", "loses text": "loses text" };
// These are Arabic, Syriac, N'Ko, the Indic scripts and Mongolian, whose letters join across tokens.
const JOINING = /[\u0600-\u0dff\u1800-\u18af\ufb50-\ufdff\ufe70-\ufefc]/;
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

// This leaves out a leading space, which some tokenizers keep in the word and others drop.
function byteSpan(panel, token) {
  const [start, end] = [panel.bytes[2 * token], panel.bytes[2 * token + 1]];
  panel.characters ??= [...panel.text];
  return `${start + Number(end - start > 1 && panel.characters[panel.chars[2 * token] - panel.start] === " ")}-${end}`;
}

function flagsOf(view, group, agreed) {
  const { panel } = view;
  const [start, end] = [group.start + panel.start, group.end + panel.start];
  return {
    several: group.tokens.length > 1,
    changed: group.tokens.some((token) => view.changed.has(token)),
    pretoken: view.pretokenStarts.has(start),
    agreed: agreed && group.tokens.every((token) => agreed.has(byteSpan(panel, token))),
    template: panel.messageSpans && !panel.messageSpans.some(([from, to]) => from < end && start < to),
    "has-loss": panel.lossSpans?.some(([from, to]) => from < end && start < to),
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

function shapeOf(text) {
  if (JOINING.test(text)) return ["joined"];
  return text.length <= LONGEST_UNBROKEN && !text.includes("\n") ? ["whole"] : [];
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
    const flags = Object.entries(flagsOf(view, group, agreed)).flatMap(([flag, applies]) => (applies ? [flag] : []));
    flags.forEach((flag) => used.add(flag));
    group.part = parts.length;
    const shape = shapeOf(characters.slice(group.start, group.end).join(""));
    add(["token", `t${index % 5}`, ...shape, ...flags].join(" "), group.start, group.end);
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
    return `id ${id} (hex ${panel.hex[id]}) at bytes ${span(panel.bytes)}, characters ${span(panel.chars)}`;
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
  set(".about", panel.about ?? "");
  set(".fidelity", FIDELITY[panel.fidelity] ?? "");
  set(".total", panel.error ? "" : count(panel.totals.tokens, "token"));
  node.querySelector(".tokens").classList.toggle("error", Boolean(panel.error));
  node.querySelector(".tokens").ariaLabel = `Tokens of ${panel.name}`;
  node.querySelector("footer").hidden = Boolean(panel.error);
  if (panel.error) {
    set(".ratio", "");
    set(".loss", "");
    return node.querySelector(".tokens").replaceChildren(element("strong", "", "No tokens to show"), element("span", "", panel.error));
  }
  const { tokens, bytes } = panel.totals;
  set(".ratio", tokens ? `${(bytes / tokens).toFixed(2)} bytes per token` : "");
  set(".loss", panel.lossSummary || (layers.includes("pieces") && !panel.pretokenStarts ? "This tokenizer has no pre-tokens to show here." : ""));
  set(".copy", panel.ids.length < tokens ? "Copy this page's ids" : "Copy ids");
  Object.assign(view, { changed: new Set(panel.changed), pretokenStarts: new Set(panel.pretokenStarts) });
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
  state.root.querySelector(".panels").classList.toggle("long", panels.some((panel) => panel.text?.length > LONG_TEXT));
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
  const entries = Object.keys(LEGEND).filter((flag) => used.has(flag));
  state.root.querySelector(".legend").replaceChildren(
    ...entries.map((flag) => {
      const entry = element("span");
      entry.append(element("span", `token ${flag}`, " ab "), ` ${LEGEND[flag]}`);
      return entry;
    }),
  );
  light(state, null, null);
}

function mount(root) {
  const state = { root, views: [], lit: [] };
  const box = root.querySelector("textarea");
  state.sendText = () => {
    clearTimeout(state.timer);
    state.timer = null;
    // With the session in it, the value changes after a restart, so that Streamlit reports the same text again.
    state.send("typed", { session: state.data.session, revision: state.revision, text: box.value.toWellFormed() });
  };
  // This is a throttle and not a debounce, so that tokens follow while one is still typing. The box is never
  // written to in return, which is what keeps keystrokes and half-composed characters safe.
  box.oninput = () => {
    // A text box holds no carriage returns, so those of a pasted text, or of one that the page set, are gone by now.
    if (state.hadReturns || !box.value) root.querySelector(".line-ends").hidden = !box.value;
    state.hadReturns = false;
    state.isTyped = true;
    state.timer ??= setTimeout(state.sendText, DEBOUNCE_MS);
  };
  const noteReturns = (transfer) => (state.hadReturns ||= transfer.getData("text").includes("\r"));
  box.addEventListener("paste", (event) => noteReturns(event.clipboardData));
  box.addEventListener("drop", (event) => noteReturns(event.dataTransfer));
  box.onblur = () => state.timer && state.sendText();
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
  const earlier = mounted.get(root).data ?? {};
  if (data.session === earlier.session && data.number < earlier.number) return;
  const state = Object.assign(mounted.get(root), { data, send: setStateValue, isEditable: data.text !== null });
  root.querySelector(".explorer").classList.toggle("editable", state.isEditable);
  root.querySelector("textarea").hidden = !state.isEditable;
  if (state.isEditable && state.isTyped && data.session !== earlier.session) {
    // The server has restarted, and may have missed what was typed in the meantime.
    state.revision = data.revision;
    state.sendText();
  } else if (state.isEditable && state.revision !== data.revision) {
    Object.assign(state, { revision: data.revision, isTyped: false, hadReturns: data.text.includes("\r") });
    root.querySelector(".line-ends").hidden = true;
    root.querySelector("textarea").value = data.text;
  }
  const totals = data.panels.find((panel) => !panel.error)?.totals;
  root.querySelector(".counts").textContent = totals ? `${count(totals.chars, "character")} · ${count(totals.bytes, "byte")}` : "";
  drawPanels(state, data);
  markPicked(state, data.picked);
  share(state);
}

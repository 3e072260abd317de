// Keeps the address equal to the view, scrolls to answers, and makes what is typed in a picker count without Enter.

let typedIn = null;

const swallow = (event) => {
  event.preventDefault();
  event.stopPropagation();
};

// Streamlit drops a picker's text when the focus leaves, so a button would run the value before it.
function commit(event) {
  const box = typedIn;
  if (!box?.value || box !== document.activeElement || event.target.closest("[role=listbox]")) return;
  if (event.type === "pointerdown" && box.closest(".stSelectbox, .stMultiSelect").contains(event.target)) return;
  const list = document.querySelector("[role=listbox]"); // scrolling to a button closes it
  if (!list || list.querySelector("[role=option][data-key]")) {
    for (const type of ["keydown", "keyup"]) box.dispatchEvent(new KeyboardEvent(type, { key: "Enter", bubbles: true }));
  } else if (event.type === "pointerdown" && event.target.closest(".stButton")) {
    swallow(event); // the picker stays open, and says that nothing matches
    addEventListener("click", swallow, { capture: true, once: true });
    return;
  }
  typedIn = null;
}

// A text area has no live mode of its own.
function commitSoon(area) {
  clearTimeout(area.timer);
  const keys = { key: "Enter", ctrlKey: true, bubbles: true };
  area.timer = setTimeout(() => area.dispatchEvent(new KeyboardEvent("keydown", keys)), 400);
}

if (!window.tokListens) {
  window.tokListens = true;
  // Streamlit clears the query before it turns to another page, and Back would come to that.
  const push = history.pushState.bind(history);
  history.pushState = (state, _, url) => new URL(url, location).pathname === location.pathname || push(state, "", url);
  addEventListener("input", ({ target }) => (typedIn = target.role === "combobox" ? target : null), true);
  addEventListener("input", ({ target }) => target.matches(".stTextArea textarea") && commitSoon(target), true);
  addEventListener("pointerdown", commit, true);
  addEventListener("click", ({ target }) => target.closest("[role=listbox]") && (typedIn = null), true);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") commit(event);
    else if (event.isTrusted && (event.key === "Enter" || event.key === "Escape")) typedIn = null;
  }, true);
}

// The answer may be drawn a moment after this runs, and grow. One taller than the window shows its top.
function reveal(selector) {
  for (const delay of [100, 500]) {
    setTimeout(() => {
      const node = document.querySelector(selector);
      node?.scrollIntoView({ block: node.offsetHeight > innerHeight - 100 ? "start" : "nearest", behavior: "smooth" });
    }, delay);
  }
}

export default function ({ data: { page, query, revealed, at } }) {
  if (revealed) reveal(revealed);
  if (at < window.tokAddressAt) return; // a page writes its address more than once, and the writers load in any order
  window.tokAddressAt = at;
  const shown = location.pathname.split("/").at(-1) || "explore";
  if (shown === page) history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
}

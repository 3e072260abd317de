// Keeps the URL equal to the view, scrolls to the answer to a click, and submits typed text without waiting for Enter.

let editedPicker = null;
let newest = {}; // the stamp of the URL that is shown

const cancelEvent = (event) => {
  event.preventDefault();
  event.stopPropagation();
};

// Streamlit drops a picker's text when the focus leaves, so a button would run with the previous value.
function submitPicker(event) {
  const box = editedPicker;
  if (!box?.value || box !== document.activeElement || event.target.closest("[role=listbox]")) return;
  if (event.type === "pointerdown" && box.closest(".stSelectbox, .stMultiSelect").contains(event.target)) return;
  const list = document.querySelector("[role=listbox]"); // Scrolling to a button closes the list.
  if (!list || list.querySelector("[role=option][data-key]")) {
    for (const type of ["keydown", "keyup"]) box.dispatchEvent(new KeyboardEvent(type, { key: "Enter", bubbles: true }));
  } else if (event.type === "pointerdown" && event.target.closest(".stButton")) {
    cancelEvent(event); // The picker stays open, and says that nothing matches.
    addEventListener("click", cancelEvent, { capture: true, once: true });
    return;
  }
  editedPicker = null;
}

// Unlike st.text_input, st.text_area has no `live` option, so Ctrl+Enter is sent for the user after a pause in typing.
function submitAfterPause(area) {
  clearTimeout(area.timer);
  const keys = { key: "Enter", ctrlKey: true, bubbles: true };
  area.timer = setTimeout(() => area.dispatchEvent(new KeyboardEvent("keydown", keys)), 400);
}

// Before st.switch_page opens the next page, it replaces the query, and Streamlit pushes that as a history entry of the
// page that is being left. Back would then open that page with the view gone, and only a second Back would restore it.
// Streamlit 1.69 has no call that avoids this: st.query_params always pushes, and bind="query-params" is for one widget.
function ignoreHistoryEntriesWithinAPage() {
  const pushState = history.pushState.bind(history);
  history.pushState = (state, unused, url) => {
    if (new URL(url, location).pathname !== location.pathname) pushState(state, unused, url);
  };
}

// After a restart or a long sleep the server has a new session. Streamlit would start it from the URL that it first saw,
// or not run it at all. A popstate makes it read the URL again when the connection is lost, and run when it is back.
function followTheConnection() {
  const observer = new MutationObserver(([{ target, oldValue }]) => {
    const states = [oldValue, target.dataset.testConnectionState];
    if (states.includes("CONNECTED")) dispatchEvent(new PopStateEvent("popstate"));
  });
  const watched = { attributeFilter: ["data-test-connection-state"], attributeOldValue: true };
  observer.observe(document.querySelector(".stApp"), watched);
}

if (!window.tokListens) {
  window.tokListens = true;
  ignoreHistoryEntriesWithinAPage();
  followTheConnection();
  addEventListener("input", ({ target }) => (editedPicker = target.role === "combobox" ? target : null), true);
  addEventListener("input", ({ target }) => target.matches(".stTextArea textarea") && submitAfterPause(target), true);
  addEventListener("pointerdown", submitPicker, true);
  addEventListener("click", ({ target }) => target.closest("[role=listbox]") && (editedPicker = null), true);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") submitPicker(event);
    else if (event.isTrusted && (event.key === "Enter" || event.key === "Escape")) editedPicker = null;
  }, true);
}

// The answer may be drawn a moment after this runs, and grow. If it is taller than the window, its top is shown.
function reveal(selector) {
  for (const delay of [100, 500]) {
    setTimeout(() => {
      const node = document.querySelector(selector);
      node?.scrollIntoView({ block: node.offsetHeight > innerHeight - 100 ? "start" : "nearest", behavior: "smooth" });
    }, delay);
  }
}

export default function ({ data: { page, query, revealed, session, number } }) {
  if (revealed) reveal(revealed);
  if (session === newest.session && number < newest.number) return;
  newest = { session, number };
  const shown = location.pathname.split("/").at(-1) || "explore";
  if (shown === page) history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
}

"""The least that a Streamlit page can be: one line, or with `?echo`, a component that only echoes its text."""

import pandas
import streamlit as st

ECHO = """
export default function ({ parentElement: root, data, setStateValue }) {
  const box = root.querySelector("textarea");
  box.oninput = () => (box.timer ??= setTimeout(() => { box.timer = null; setStateValue("text", box.value); }, 150));
  root.querySelector(".tokens").textContent = data;
}
"""

if "echo" in st.query_params:
    echo = st.components.v2.component("echo", html='<textarea></textarea>\n<div class="tokens"></div>', js=ECHO)
    echo(key="echo", data=st.session_state.get("echo", {}).get("text") or "ready", on_text_change=lambda: None)
else:
    st.text(f"pandas {pandas.__version__}")

"""The script that Streamlit runs, which draws the navigation and then the chosen page."""

import streamlit as st

from tok.app import navigation
from tok.app.state import view
from tok.app.widgets import show

st.set_page_config(page_icon=str(navigation.LOGO), layout="wide")
st.logo(str(navigation.LOGO))
page = st.navigation([navigation.page(name) for name in navigation.PAGES], position="top")
show.styles()
with st.container(key="arrival"):
    if not view.arrive(page.title.lower()):
        show.notice("warning", "The long text that this address refers to is no longer kept on the server.")
with show.errors():
    view.write_address("address at first")  # A page may take seconds to draw.
    page.run()
with show.errors():
    view.write_address("address", st.session_state.pop("revealed", None))

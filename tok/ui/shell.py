"""The script that Streamlit runs: navigation, then the chosen page."""

import streamlit as st

from tok.ui import navigation
from tok.ui.widgets import show

st.set_page_config(page_icon=str(navigation.LOGO), layout="wide")
st.logo(str(navigation.LOGO))
page = st.navigation([navigation.page(name) for name in navigation.PAGES], position="top")
show.styles()
with show.errors():
    page.run()

"""The launcher: `streamlit run app.py`, which is what `tok app` does."""

import streamlit as st

from tok.ui import server

# The navigation script lives in tok/ui: beside pages/, Streamlit would bypass it on a cold deep link.
app = st.App(server.SHELL, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

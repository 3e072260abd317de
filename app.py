"""The launcher: `streamlit run app.py`, which is what `tok app` does."""

import streamlit as st
from starlette.middleware import Middleware

from tok.base.paths import PACKAGE
from tok.ui.server import downloads, lifespan
from tok.ui.server.host_check import HostCheck

# The navigation script lives in tok/ui: beside pages/, Streamlit would bypass it on a cold deep link.
SHELL = PACKAGE / "ui" / "shell.py"

app = st.App(SHELL, routes=[downloads.ROUTE], middleware=[Middleware(HostCheck)], lifespan=lifespan.lifespan)

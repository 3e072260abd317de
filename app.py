"""The launcher: `streamlit run app.py`, which is what `tok app` does."""

import streamlit as st
from starlette.middleware import Middleware

from tok.base.paths import PACKAGE
from tok.ui.server import downloads, lifespan
from tok.ui.server.host_check import HostCheck
from tok.ui.server.token_check import TokenCheck

# The navigation script lives in tok/ui: beside pages/, Streamlit would bypass it on a cold deep link.
SHELL = PACKAGE / "ui" / "shell.py"

# These stand before every route, Streamlit's own included.
CHECKS = [Middleware(HostCheck), Middleware(TokenCheck)]

app = st.App(SHELL, routes=[downloads.ROUTE], middleware=CHECKS, lifespan=lifespan.lifespan)

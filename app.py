"""The launcher: `streamlit run app.py`, which is what `tok app` does."""

import streamlit as st
from starlette.middleware import Middleware

from tok.app.server import downloads, lifespan
from tok.app.server.host_check import HostCheck
from tok.app.server.token_check import TokenCheck
from tok.base.paths import PACKAGE

# The navigation script lives in tok/app: beside pages/, Streamlit would bypass it on a cold deep link.
SHELL = PACKAGE / "app" / "shell.py"

# These stand before every route, Streamlit's own included.
CHECKS = [Middleware(HostCheck), Middleware(TokenCheck)]

app = st.App(SHELL, routes=[downloads.ROUTE], middleware=CHECKS, lifespan=lifespan.lifespan)

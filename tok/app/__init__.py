"""The Streamlit app. Each script in pages/ lays out one page, and the folder of the same name here holds its parts.

What pages share is in four folders. `logic` and `jobs` are free of Streamlit, `state` keeps a page's view in its URL,
and `widgets` draws. `server` holds what stands around the pages. No page's folder imports another's.
"""

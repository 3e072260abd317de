"""The app's logic, free of Streamlit."""

"""Widgets, figures and background jobs. With app.py and pages/, all that imports Streamlit."""

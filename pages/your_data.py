from oamrf_core.ui.your_data import your_data_page

your_data_page()

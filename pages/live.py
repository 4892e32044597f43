from oamrf_core.ui.live import live_page

live_page()

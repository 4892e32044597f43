from oamrf_core.ui.lessons import lessons_page

lessons_page()

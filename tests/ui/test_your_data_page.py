"""The Your data page, without a browser."""

import io

import numpy as np
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from oamrf_core import Problem
from oamrf_core._support.paths import APP_ROOT
from oamrf_core.files.saved import problem_bytes
from oamrf_core.gallery import gallery_image
from oamrf_core.ui.pages.your_data.uploads import example_file
from tests.files.test_images import encoded

IMAGE = gallery_image("small-camera", 20)[:16]
A = np.random.default_rng(0).integers(2, size=(150, IMAGE.size), dtype=np.uint8)
Y = A @ IMAGE.ravel()


def npz(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


@pytest.fixture
def app():
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=120).switch_page("pages/your_data.py")
    app.query_params["rivals"] = ""
    return app.run()


def upload(app, name, content, slot=0):
    app.file_uploader[slot].upload(name, content).run()
    assert not app.exception


def answer(app, index):
    app.button(f"data.answer.{index}").click().run()


def text(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def test_the_page_asks_what_it_cannot_tell_and_then_checks_the_answer(app):
    upload(app, "bench.npz", npz(A=A, lit=Y, **{"**dark**": Y[::-1]}))
    assert "More than one variable could be y" in text(app.info)
    app.session_state["How to read the files"] = True
    assert app.button("data.answer.1").label == r"\*\*dark\*\*"
    answer(app, 0)
    assert "320 pixels, which is no square" in text(app.info)
    answer(app, 0)
    assert app.text_input("data.shape").value == "16x20"
    assert "A and y belong together" in text(app.success)
    app.selectbox("data.y_name").set_value("**dark**").run()
    assert "do not seem to belong together" in text(app.error)


def test_a_bad_file_or_shape_gets_a_message_and_loses_nothing(app):
    upload(app, "y.csv", "\n".join(map(str, Y)).encode())
    assert "both A and y are needed" in text(app.info)
    upload(app, "A.npz", npz(patterns=A), slot=1)
    app.text_input("data.shape").set_value("9x9").run()
    assert "the patterns have 320" in text(app.error)
    app.text_input("data.shape").set_value("16 x 20").run()
    upload(app, "[cut](off).npz", npz(y=Y)[:-20])
    assert app.error[0].value.startswith(r"\[cut\]\(off\)\.npz is damaged or cut off")
    assert app.text_input("data.shape").value == "16 x 20"
    assert "A and y belong together" in text(app.success)


def test_patterns_serve_only_the_readings_that_they_came_with(app):
    upload(app, "first.npz", npz(patterns=A[::-1]), slot=1)
    upload(app, "own.npz", npz(A=A, y=Y, shape=IMAGE.shape))
    assert "A and y belong together" in text(app.success)
    upload(app, "y.npz", npz(y=Y[::-1], shape=IMAGE.shape))
    assert not app.success
    app.button("data.restore_patterns").click().run()
    assert "A and y belong together" in text(app.success)


def test_pictures_dropped_together_are_patterns_and_no_file_is_passed_over(app):
    for number, pattern in enumerate(A, 1):
        app.file_uploader[0].upload(f"{number}.png", encoded(Image.fromarray(pattern.reshape(IMAGE.shape) > 0), "PNG"))
    upload(app, "y.npz", npz(y=Y))
    assert "A and y belong together" in text(app.success)
    app.file_uploader[0].upload("1.npz", npz(y=Y)).upload("2.npz", npz(y=Y))
    upload(app, "3.npz", npz(y=Y))
    assert "3 files were dropped together" in text(app.error)


def test_a_reload_brings_back_the_example_but_not_for_a_file_of_its_name(app):
    def reloaded():
        fresh = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=120).switch_page("pages/your_data.py")
        fresh.query_params.update(app.session_state["address"].published)
        return fresh.run()

    upload(app, "example.mat", problem_bytes(Problem(A, Y, IMAGE.shape), ".mat"))
    assert "example.mat did not outlast" in text(reloaded().info)
    app.button("data.remove.y").click().run()
    next(button for button in app.button if button.label == "Try an example").click().run()
    example_file.cache_clear()  # as when the app starts again, and the file gets another date
    assert reloaded().session_state["address"].published["files"] == "example.mat"


def test_a_shared_app_refuses_what_would_fill_its_memory(app, monkeypatch):
    monkeypatch.setenv("OAMRF_SHARE", "1")
    upload(app.run(), "big.npz", npz(A=np.zeros((5000, 5000), bool), y=np.ones(5000)))
    assert "over the limit of 20,000,000 entries" in text(app.error)


def test_a_change_whose_callback_a_rerun_cut_short_is_not_lost(app):
    upload(app, "bench.npz", npz(A=A, y=Y, shape=IMAGE.shape))
    app.session_state["data.maps"] = True  # the widget's new value, with no call to its callback
    app.run()
    assert app.session_state["data.settings"].shows_maps
    assert app.toggle("data.maps").value

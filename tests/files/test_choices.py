"""What the arrays' shapes leave open: orderings, pairs, masks and directions."""

import numpy as np
import pytest
import scipy.linalg

import oamrf_core as oa
from oamrf_core.files.layout.load_options import Ambiguous
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.orderings import ORDERINGS
from tests.files.test_problem_files import assert_measures, mat, npz, written

SCENE = gallery_image("camera", 32)


def scanned(name, image, pairs, count=400):
    pairs = pairs or ORDERINGS[name].needs_pairs(image.shape)
    return np.array([np.sum(pattern * image) for pattern in ORDERINGS[name].shown(image.shape, count, pairs)])


def text(values, **how):
    return written(np.savetxt, values, delimiter=",", comments="", **how)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("name", ORDERINGS)
def test_readings_alone_are_read_by_the_name_of_their_ordering(name, pairs):
    problem = oa.load_problem(text(scanned(name, SCENE, pairs)), (32, 32), sensing=name)
    assert_measures(problem, SCENE)


@pytest.mark.parametrize("name", ORDERINGS)
def test_an_unknown_ordering_is_found_or_asked_about(name, rng):
    y = scanned(name, SCENE, pairs=True, count=1024)
    try:
        problem = oa.load_problem(text(y + 5 + 0.05 * rng.normal(size=y.shape)), (32, 32))
    except Ambiguous as doubt:
        assert (name, doubt.choices[0]) == ("haar", "haar")  # no other wavelet predicts one that is held out
    else:
        assert f"held-out error: {name} " in problem.notes[0]


def test_a_workspace_of_vectors_holds_no_patterns():
    y = scanned("hadamard-cake", SCENE, pairs=True)
    assert_measures(oa.load_problem(mat(y=y, t=np.arange(len(y)), rate=1000, shape=[32, 32])), SCENE)


def test_a_whole_scan_in_pairs_may_have_a_column_for_each_pattern():
    image, shown = SCENE[:8, :8], np.reshape(list(ORDERINGS["hadamard"].shown((8, 8), 64, True)), (128, 64))
    assert_measures(oa.load_problem(npz(A=shown.T, y=shown @ image.ravel())), image)


def test_readings_of_other_patterns_are_given_no_ordering(rng):
    with pytest.raises(oa.InputError, match="None of the usual orderings"):
        oa.load_problem(text(rng.integers(2, size=(400, 1024)) @ SCENE.ravel()), (32, 32))


def test_named_patterns_may_be_folded_by_columns_and_phases_saved_in_columns():
    image = SCENE[:16]
    y = scipy.linalg.hadamard(512) @ image.ravel("F") / 512**0.5
    assert_measures(oa.load_problem(text(y), (16, 32), sensing="hadamard-natural", order="F"), image)
    y = scanned("fourier-3step", image, False).reshape(-1, 3)
    assert_measures(oa.load_problem(text(y + 9), (16, 32), sensing="fourier-3step"), image)


@pytest.mark.parametrize("form", ["two columns", "headed columns", "in turn", "one scan after the other"])
@pytest.mark.parametrize("stored", ["signed", "on/off"])
def test_pairs_become_differences_which_hold_no_dark_level(form, stored, rng):
    lit = rng.integers(2, size=(512, 1024))
    both = np.stack([lit @ SCENE.ravel(), (1 - lit) @ SCENE.ravel()], axis=1) + 70
    content = {
        "two columns": text(both),
        "headed columns": text(both, header="plus,minus"),
        "in turn": text(both.ravel()),
        "one scan after the other": text(both.T.ravel()),
    }[form]
    problem = oa.load_problem(content, matrix=written(np.save, 2 * lit - 1 if stored == "signed" else lit))
    assert_measures(problem, SCENE)
    assert any("pairs" in note for note in problem.notes)


def test_a_glitch_does_not_hide_the_pairs(rng):
    lit = rng.integers(2, size=(400, 1024))
    both = np.stack([lit, 1 - lit], axis=1) @ SCENE.ravel()
    both[7, 0] = 0
    assert oa.load_problem(npz(A=lit, y=both)).image_shape == (32, 32)


def test_pairs_are_told_from_frames_and_can_be_set(rng):
    lit, frames = rng.integers(2, size=(60, 64)), rng.random((2, 8, 8))
    assert_measures(oa.load_problem(npz(A=lit, y=frames.reshape(2, -1) @ lit.T)), frames)
    both = np.stack([lit, 1 - lit], axis=1)
    y = both @ frames[0].ravel()
    assert_measures(oa.load_problem(npz(A=both.reshape(120, 64), y=y)), frames[0])
    assert oa.load_problem(npz(A=lit, y=y), pairs=False).image_shape == (2, 8, 8)


@pytest.mark.parametrize("form", ["zeros", "NaN", "by rows", "by columns", "whole"])
def test_a_mask_of_pixels_with_its_samples(form, rng):
    mask = rng.random(SCENE.shape) < 0.4
    y = {
        "zeros": mask * SCENE,
        "NaN": np.where(mask, SCENE, np.nan),
        "by rows": SCENE[mask],
        "by columns": SCENE.T[mask.T],
    }
    problem = oa.load_problem(npz(A=mask, y=y.get(form, SCENE)), sensing="pixels" if form == "whole" else None)
    assert_measures(problem, SCENE)
    assert len(problem.y) == mask.sum()


@pytest.mark.parametrize(("name", "norm"), [("camera", "ortho"), ("shepp-logan", "backward")])
@pytest.mark.parametrize("convention", ["plain", "centred", "centred twice"])
def test_a_mask_of_k_space_with_its_samples(convention, name, norm, rng):
    image = gallery_image(name, 64)
    spectrum = np.fft.fft2(np.fft.ifftshift(image) if convention == "centred twice" else image, norm=norm)
    mask = rng.random(image.shape) < 0.15 + 0.1 / (0.01 + 10 * np.hypot(*np.ix_(*[np.fft.fftfreq(64)] * 2)))
    spectrum, mask = (part if convention == "plain" else np.fft.fftshift(part) for part in (spectrum, mask))
    assert_measures(oa.load_problem(mat(mask=mask, kspace=mask * spectrum)), image)
    with pytest.raises(oa.InputError, match="not that of a real image"):
        oa.load_problem(npz(A=mask, y=1j * spectrum[mask]))


@pytest.mark.parametrize("saved", "CF")
@pytest.mark.parametrize("save", [npz, mat])
def test_the_pixel_order_is_settled_by_the_readings_unless_it_is_given(save, saved, rng):
    image, patterns = SCENE[:24], rng.integers(2, size=(250, 768))
    content = save(A=patterns, y=patterns @ image.ravel(saved), shape=image.shape)
    assert_measures(problem := oa.load_problem(content), image)
    assert "Going by held-out error" in problem.notes[0]
    assert np.array_equal(oa.load_problem(content, order="C").A, patterns)


@pytest.mark.parametrize("seed", range(6))
def test_a_scene_that_is_smooth_in_neither_order_keeps_the_usual_one(seed):
    rng = np.random.default_rng(seed)
    stars, patterns = rng.random((12, 20)) * (rng.random((12, 20)) < 0.06), rng.normal(size=(600, 240))
    assert_measures(oa.load_problem(npz(A=patterns, y=patterns @ stars.ravel()), stars.shape), stars)


def test_a_choice_that_the_readings_cannot_settle_is_called_an_assumption(rng):
    patterns = rng.normal(size=(100, 768))
    problem = oa.load_problem(npz(A=patterns, y=rng.normal(size=100)), (24, 32))
    assert problem.notes[0].startswith("It is assumed that a pattern's pixels run row by row")


@pytest.mark.parametrize("axis", [0, 1])
def test_a_square_matrix_is_read_either_way_round(axis, rng):
    image, patterns = gallery_image("camera", 16), rng.normal(size=(256, 256))
    assert_measures(oa.load_problem(npz(A=np.moveaxis(patterns, 0, axis), y=patterns @ image.ravel())), image)


@pytest.mark.parametrize("block_order", "CF")
def test_blocks_at_4_percent_run_the_right_way_or_are_asked_about(block_order, rng):
    image = 0.6 + 0.4 * gallery_image("camera", 198)
    patterns = np.linalg.qr(rng.normal(size=(33 * 33, 43)))[0].T
    y = image.reshape(6, 33, 6, 33).transpose(0, 2, 3, 1).reshape(6, 6, -1) @ patterns.T
    y = (y if block_order == "C" else y.swapaxes(0, 1)).reshape(36, 43)
    assert_measures(oa.load_problem(mat(A=patterns, y=y), image.shape), image)
    noise = mat(A=patterns, y=rng.normal(size=y.shape))
    with pytest.raises(Ambiguous, match="block_order"):
        oa.load_problem(noise, image.shape)
    assert oa.load_problem(noise, image.shape, block_order=block_order).shape == image.shape

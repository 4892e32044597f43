"""MRI, CT and camera sensing against other libraries, and how their parameters, masks and pictures behave."""

import io
import re

import numpy as np
import pylops
import pytest
import scipy.ndimage
import skimage.measure
import skimage.transform
from PIL import Image

import oamrf_core as oa
from oamrf_core.cli.app import app
from oamrf_core.files.saved import problem_bytes
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.camera import motion_kernel
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.sensing.masks import kspace_samples, mask_text, read_mask
from oamrf_core.sensing.pictures import measured_picture, naive_picture
from oamrf_core.sensing.tomography import Radon
from oamrf_core.simulation import Acquisition

HEAD = gallery_image("shepp-logan", 65)


def clean(image, sensing, **settings):
    return oa.simulate(image, snr_db=None, sensing=sensing, **settings)


def measured(problem):
    return measured_picture(problem.A, problem.y, problem.shape).values


def naive(problem):
    return naive_picture(problem.A, problem.y, problem.shape).values


@pytest.mark.parametrize("sensing", ["radial", "lines"])
@pytest.mark.parametrize("shape", [(24, 24), (21, 14)])
def test_mri_zero_fills_as_pylops_does(sensing, shape, rng):
    image = rng.random(shape)
    problem = clean(image, sensing)
    mask = np.isfinite(measured(problem))
    fft = pylops.signalprocessing.FFT2D(shape, norm="ortho", fftshift_after=True)
    peer = pylops.Restriction(image.size, np.flatnonzero(mask), dtype=complex) @ fft
    np.testing.assert_allclose(naive(problem).ravel(), (peer.H @ (peer @ image.ravel())).ravel(), atol=1e-12)
    np.testing.assert_allclose(measured(problem)[mask], np.log10(np.abs(fft @ image))[mask])


def test_four_spokes_are_the_axes_and_the_diagonals():
    i, j = np.indices((9, 9)) - 4
    mask = np.isfinite(measured(clean(HEAD[:9, :9] + 1, "radial", spokes=4)))
    np.testing.assert_array_equal(mask, (i == 0) | (j == 0) | (abs(i) == abs(j)))


def test_regular_lines_fold_the_image_onto_itself(rng):
    image = rng.random((32, 10))
    ghosts = np.mean([np.roll(image, shift, axis=0) for shift in (0, 8, 16, 24)], axis=0)
    np.testing.assert_allclose(naive(clean(image, "lines", rate=0.25, spacing="regular", centre=0)), ghosts)


@pytest.mark.parametrize("arc", [180, 70])
def test_the_sinogram_is_scikit_image_s(arc):
    image = scipy.ndimage.gaussian_filter(HEAD[:, 8:-8], 1) * np.hanning(49)
    problem = clean(image, "tomography", views=14, arc=arc)
    peer = skimage.transform.radon(np.pad(image, ((14, 14), (22, 22))), np.arange(14) * arc / 14).T
    ours = measured(problem)
    margin = (peer.shape[1] - ours.shape[1]) // 2
    assert oa.nmse(ours, peer[:, margin:-margin]) < -40
    np.testing.assert_allclose(ours.sum(axis=1), image.sum())


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 1), (5, 8), (9, 9)])
def test_each_ray_takes_the_share_of_a_pixel_s_shadow_that_falls_on_its_bin(shape, rng):
    angles = np.array([0, 45, 90, 135, 180, 270, *rng.uniform(-400, 400, 9)])
    down, across = np.indices(shape).reshape(2, -1) - (np.array(shape)[:, None] - 1) / 2
    views = []
    for cos, sin in zip(np.cos(np.radians(angles)), np.sin(np.radians(angles)), strict=True):
        centres, width = across * cos - down * sin + shape[1] / 2, max(abs(cos), abs(sin))
        shares = np.diff(np.clip((np.arange(-20, 20)[:, None] - centres) / width, -0.5, 0.5), axis=0)
        views.append(shares[shares.max(axis=1) > 1e-9])
    A = Radon(shape, angles)
    np.testing.assert_allclose(A @ np.eye(A.shape[1]), np.vstack(views), atol=1e-12)
    np.testing.assert_allclose(A.dense(), np.vstack(views), atol=1e-12)
    np.testing.assert_allclose(A.column_energies, np.sum(np.vstack(views) ** 2, axis=0))


def test_filtered_back_projection_is_scikit_image_s():
    problem = clean(HEAD, "tomography", views=90)
    peer = skimage.transform.iradon(measured(problem).T, problem.A.angles, 65, circle=False)
    assert oa.nmse(naive(problem), peer) < -20
    assert oa.psnr(naive(problem), HEAD) > oa.psnr(peer, HEAD) - 0.5


@pytest.mark.parametrize("shape", [(20, 31), (3, 2)])
def test_camera_sensing_is_scipy_s_and_scikit_image_s(shape, rng):
    image = rng.random(shape)
    for problem, peer in [
        (clean(image, "blur", sigma=1.7), scipy.ndimage.gaussian_filter(image, 1.7, mode="wrap")),
        (clean(image, "motion", length=5, angle=0), scipy.ndimage.uniform_filter1d(image, 5, axis=1, mode="wrap")),
        (clean(image, "motion", length=3, angle=90), scipy.ndimage.uniform_filter1d(image, 3, axis=0, mode="wrap")),
        (clean(image, "downsample", factor=3), skimage.measure.block_reduce(image, 3, np.nanmean, np.nan)),
    ]:
        np.testing.assert_allclose(measured(problem), peer)


def test_motion_at_45_degrees_rises_to_the_right():
    np.testing.assert_allclose(motion_kernel(3 * 2**0.5, 45)[1:-1, 1:-1], np.eye(3)[::-1] / 3, atol=0.01)


def test_the_inverse_filter_undoes_a_blur_with_no_noise():
    np.testing.assert_allclose(naive(clean(HEAD, "blur", sigma=1)), HEAD, atol=1e-8)


@pytest.mark.parametrize("sensing", ["radial", "lines", "tomography", "downsample"])
@pytest.mark.parametrize("rate", [1 / 9, 0.25, 1])
def test_the_rate_sets_a_kind_s_own_size(sensing, rate):
    assert Acquisition(rate, sensing=sensing).measurements((96, 120)) / (96 * 120) == pytest.approx(rate, abs=0.015)


@pytest.mark.parametrize("sensing", SENSING)
@pytest.mark.parametrize("shape", [(9, 14), (9, 14, 3), (1, 1)])
def test_an_opened_file_is_drawn_as_the_simulation_was(sensing, shape, rng):
    made = oa.simulate(rng.random(shape), sensing=sensing)
    opened = oa.load_problem(problem_bytes(made, ".npz"))
    np.testing.assert_array_equal(measured(opened), measured(made))
    assert np.isfinite(measured(made)).any()
    picture = naive_picture(opened.A, opened.y, opened.shape)
    assert picture is None or picture.values.shape == shape


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("sensing", ["binary", "pixels", "tomography"])
def test_a_file_keeps_the_weights_and_the_lack_of_a_dark_level(sensing, suffix):
    made = oa.simulate(HEAD[::4, ::3], sensing=sensing, photons=1e5)
    opened = oa.load_problem(problem_bytes(made, suffix))
    np.testing.assert_array_equal(opened.weights, made.weights)
    np.testing.assert_allclose(opened.conditioned.y, made.conditioned.y)
    assert opened.dark_level is None


def test_only_files_that_the_first_release_would_misread_have_a_new_version():
    def version(**settings):
        return np.load(io.BytesIO(problem_bytes(oa.simulate(HEAD, **settings), ".npz")))["oamrf_format"]

    assert [version(sensing="radial"), version(sensing="blur"), version(sensing="pixels", photons=1e5)] == [1, 2, 2]


def test_an_acquisition_is_plain_values_with_one_spelling():
    how = Acquisition.of(sensing="tomography", arc=180, views=20.0, photons=1e6)
    assert how.parameters == (("views", 20),)
    assert {how} == {Acquisition.of(**how.settings())}
    assert list(Acquisition().settings()) == ["rate", "snr_db", "sensing", "seed"]
    assert (how.uses_rate, how.with_sensing("lines")) == (False, Acquisition(sensing="lines"))


def test_a_painted_mask_is_what_is_measured_and_fits_a_link():
    mask = np.hypot(*(np.indices((128, 128)) - 64)) < 20
    text = mask_text(mask)
    assert re.fullmatch(r"[\w-]{,300}", text)
    for sensing in ("pixels", "radial"):
        np.testing.assert_array_equal(np.isfinite(measured(clean(np.ones((128, 128)), sensing, mask=text))), mask)
    np.testing.assert_array_equal(read_mask(text, (32, 32)), mask[::4, ::4])


@pytest.mark.parametrize("shape", [(8, 6), (7, 9)])
def test_complex_samples_under_any_mask_become_real_measurements(shape, rng):
    image, mask = rng.random(shape), rng.random(shape) < 0.5
    A, y = kspace_samples(mask, np.fft.fftshift(np.fft.fft2(image, norm="ortho"))[mask])
    np.testing.assert_allclose(y, A @ image.ravel())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sensing": "tomography", "arc": 200}, "arc cannot be .*; give a number from 1 to 180"),
        ({"sensing": "radial", "spokes": 2.5}, "spokes cannot be .*; give a whole number"),
        ({"sensing": "blur", "views": 3}, "no parameter 'views'; choose from sigma"),
        ({"sensing": "tomography", "views": 720, "image": np.ones((1, 9000))}, "too many; use at most 666"),
        ({"sensing": "lines", "photons": 1e6}, "counts no photons"),
        ({"photons": 0}, "photons cannot be"),
        ({"photons": 1e6, "image": -HEAD[:8, 28:36]}, "negative pixels"),
        ({"read_noise": 2}, "give photons too"),
        ({"bits": 1.5}, "bits cannot be"),
        ({"mask": np.ones((4, 4))}, "takes no mask"),
        ({"sensing": "pixels", "mask": np.zeros((4, 4))}, "mask is empty"),
        ({"sensing": "pixels", "mask": np.ones((4, 5))}, "mask has shape"),
        ({"sensing": "pixels", "mask": mask_text(np.eye(40))[:30]}, "cut short"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(settings, cause):
    with pytest.raises(oa.InputError, match=cause):
        oa.simulate(**{"image": np.ones((4, 4))} | settings)


def test_the_command_takes_parameters_and_a_mask(tmp_path):
    Image.fromarray(np.eye(16, dtype=bool)).save(tmp_path / "mask.png")
    for flags, settings in [
        (["--sensing", "tomography", "--views", "5", "--photons", "1e5"], {"views": 5, "photons": 1e5}),
        (
            ["--sensing", "pixels", "--mask", str(tmp_path / "mask.png"), "--snr", "9"],
            {"mask": np.eye(16), "snr_db": 9},
        ),
    ]:
        app(["simulate", "shepp-logan", "--size", "16", "-o", str(tmp_path / "p.npz"), *flags], standalone_mode=False)
        saved = oa.load_problem(tmp_path / "p.npz")
        np.testing.assert_array_equal(saved.y, oa.simulate(saved.truth, sensing=flags[1], **settings).y)

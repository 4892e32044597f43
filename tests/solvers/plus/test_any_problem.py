"""oamrf-plus away from the problems that it was first made for."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg

import oamrf_core as oa
from benchmarks.chance import draws, lead_and_coverage
from benchmarks.fit import changed, fitted, leaves
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.plus.constants import FITTED
from oamrf_core.solvers.plus.spectrum import Diagonal, spectrum_of

PICTURE = gallery_image("camera", 24)
BEAM = np.exp(-np.add.outer(*[np.linspace(-1.5, 1.2, 32) ** 2] * 2))


def quality(problem, *arguments):
    return oa.psnr(oa.recover(problem, *arguments).image, problem.truth)


def test_on_problems_drawn_by_chance_it_holds_its_own_against_tv_with_honest_error_bars():
    found = {label: lead_and_coverage(problem) for label, problem in draws(40, seed=2, side=24)}
    leads, coverages = np.transpose(list(found.values()))
    assert leads.mean() > 1
    assert np.sum(leads < -1) <= 3, found
    assert leads.min() > -4, found
    assert np.sum(coverages < 0.6) <= 2, found


def test_more_readings_than_pixels_keep_helping():
    whole = oa.simulate(PICTURE, 4, 30, "binary")
    scores = [quality(oa.Problem(whole.A[:m], whole.y[:m], (24, 24), truth=PICTURE)) for m in (288, 576, 1152, 2304)]
    assert np.diff(scores).min() > 0.3


@pytest.mark.parametrize("sensing", ["motion", "tomography", "bernoulli"])
def test_cleaner_readings_keep_helping(sensing):
    scores = [quality(oa.simulate(gallery_image("camera", 40), 0.5, snr, sensing)) for snr in (15, 30, 45, 70)]
    assert np.diff(scores).min() > -0.1
    assert scores[-1] > scores[0] + 5


def test_a_thin_noisy_signal_is_denoised():
    place = np.linspace(0, 1, 512)
    problem = oa.simulate((0.3 + 0.2 * np.sin(9 * place) + 0.4 * (abs(place - 0.6) < 0.1))[None], 0.6, 10, "fast")
    result = oa.recover(problem)
    assert oa.psnr(result.image, problem.truth) > quality(problem, "tv") - 1
    assert result.noise_std == pytest.approx(problem.noise_std, rel=0.25)


@pytest.mark.parametrize("sensing", ["fast", "hadamard", "tomography"])
def test_a_beam_profile_gains_from_the_stationary_prior(sensing):
    problem = oa.simulate(BEAM, 0.3, 25, sensing)
    assert quality(problem) > max(quality(problem, "oamrf-plus", "patches"), quality(problem, "tv")) + 1


def test_when_the_stationary_prior_wins_the_coefficients_are_cosines_as_its_maps_are():
    result = oa.recover(oa.simulate(BEAM, 0.3, 25, "fast"))
    assert result.transform == "dct"
    np.testing.assert_allclose(result.coefficients, scipy.fft.dctn(result.image, norm="ortho"), atol=1e-9)


def test_error_bars_hold_a_brightness_that_no_pattern_sees(rng):
    A = rng.permuted(np.tile([-1.0, 1.0], (250, 288)), axis=1)
    result = oa.recover(oa.Problem(A, A @ PICTURE.ravel(), PICTURE.shape))
    assert np.mean(np.abs(result.image - PICTURE) < 1.645 * result.std) > 0.8


@pytest.mark.parametrize("snr_db", [10, 30])
def test_error_bars_do_not_collapse_on_a_full_scan_with_no_flat_area(snr_db):
    bars = np.add.outer(np.arange(32) // 3, np.arange(32) // 5) % 2.0
    result = oa.recover(oa.simulate(bars, 1, snr_db, "hadamard"))
    assert np.mean(np.abs(result.image - bars) < 1.645 * result.std) > 0.7


@pytest.mark.parametrize("value", [5.8, 41])
def test_a_hot_pixel_that_every_pattern_lights_is_not_taken_for_noise(value):
    A, image = 1.0 * (scipy.linalg.hadamard(256) > 0), gallery_image("camera", 16).copy()
    image[0, 0] = value
    result = oa.recover(oa.Problem(A, A @ image.ravel(), image.shape, dark_level=None))
    np.testing.assert_allclose(result.image, image, atol=0.02)


@pytest.mark.parametrize(("photons", "read_noise"), [(1e9, 0), (1e9, 30), (3e7, 0)])
def test_bright_points_survive_the_small_weights_that_shot_noise_gives_them(photons, read_noise):
    stars = gallery_image("stars", 64)
    problem = oa.simulate(stars, 1, sensing="pixels", photons=photons, budget="lamp", read_noise=read_noise)
    raw = problem.A.T @ problem.y / (problem.A.T @ (problem.A @ np.ones(stars.size)))
    result = oa.recover(problem)
    assert not result.status.is_trouble
    assert np.mean((result.image - stars) ** 2) < 1.2 * np.mean((raw - stars.ravel()) ** 2)


def test_orthogonal_rows_of_any_lengths_are_solved_directly(rng):
    A = np.geomspace(1e-2, 1, 30)[:, None] * np.linalg.qr(rng.standard_normal((50, 30)))[0].T
    spectrum, residual = spectrum_of(Matrix(A)), rng.standard_normal(30)
    exact = A.T @ np.linalg.solve(A @ A.T + 1e-3 * np.eye(30), residual)
    assert isinstance(spectrum, Diagonal)
    np.testing.assert_allclose(spectrum.correction(residual, 1e-3).pixels, exact)
    np.testing.assert_allclose(spectrum.split(residual).solved(1e-3), exact)


def test_a_signed_image_is_not_lifted():
    signed = gallery_image("camera", 32) - 0.5
    result = oa.recover(oa.simulate(signed, 0.5, 20, "fast"))
    assert result.image[signed < -0.3].mean() == pytest.approx(signed[signed < -0.3].mean(), abs=0.03)


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.choice([-1.0, 1.0], (300, 1024)), lambda rng: rng.standard_normal((300, 1024))]
)
def test_patterns_from_seed_zero_are_as_good_as_any(draw):
    image, scores = gallery_image("small-astronaut"), []
    for seed in range(4):
        A = draw(np.random.default_rng(seed))
        scores.append(quality(oa.Problem(A, A @ image.ravel(), image.shape, truth=image)))
    assert scores[0] > np.mean(scores[1:]) - 1


def test_the_fit_finds_the_peak_of_a_known_objective():
    def score(constants):
        return -(np.log(constants.tv.strength / 2) ** 2) - 10 * (constants.plug_and_play.cooling - 0.6) ** 2

    found = fitted(score, ["tv.strength", "plug_and_play.cooling"], sweeps=8)
    assert (found.tv.strength, found.plug_and_play.cooling) == pytest.approx((2, 0.6), rel=0.1)
    assert changed(found, dict(leaves(FITTED))) == FITTED

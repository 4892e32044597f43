"""The denoisers behind oamrf-plus, each against a slow, plain statement of the same thing."""

from itertools import product

import numpy as np
import pytest
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit
from scipy.stats import norm
from skimage.restoration import denoise_tv_chambolle
from sklearn.linear_model import LogisticRegression

from oamrf_core.denoisers.band_mixture import BandMixture
from oamrf_core.denoisers.floor import floored
from oamrf_core.denoisers.noise_level import noise_variance
from oamrf_core.denoisers.patches import field, group_wiener
from oamrf_core.denoisers.patches.block_matching import similar_patches
from oamrf_core.denoisers.patches.denoiser import Patches
from oamrf_core.denoisers.patches.pyramid import Scale
from oamrf_core.denoisers.patches.tiles import tiled
from oamrf_core.denoisers.regression import Logistic, ridge_solution
from oamrf_core.denoisers.sparse_pixels import SparsePixels
from oamrf_core.denoisers.stationary import Stationary
from oamrf_core.denoisers.total_variation import TVDenoiser
from oamrf_core.gallery import gallery_image
from oamrf_core.solvers.plus.constants import FITTED
from oamrf_core.transforms.catalogue import make_basis

PATCHES, BLANK = Patches(FITTED.patches), SparsePixels.blank((28, 28), 0.2, FITTED.sparse)


def noisy_copy(image, std, rng):
    return image + std * rng.standard_normal(image.shape)


def test_the_fields_maps_are_the_ones_that_make_its_estimate(rng):
    image = (8 * gallery_image("camera", 24) + rng.standard_normal((24, 24))).astype(np.float32)
    data, unary, pairwise, slab = field.terms(image, FITTED.patches.field)
    gains = np.concatenate([np.ones((1, 24, 24)), expit(data + unary + pairwise) * slab / (1 + slab)])
    total, cover = np.zeros((2, 24, 24))
    for top, left in np.ndindex(21, 21):
        gain, patch = gains[:, top + 1, left + 1].reshape(4, 4), np.s_[top : top + 4, left : left + 4]
        total[patch] += scipy.fft.idctn(gain * scipy.fft.dctn(image[patch])) / np.sum(gain**2)
        cover[patch] += 1 / np.sum(gain**2)
    assert np.abs(field.shrink(image, FITTED.patches.field)[0] - total / cover)[3:-3, 3:-3].max() < 0.01


@pytest.mark.parametrize("phase", [0, 1])
def test_matching_finds_nearly_what_a_full_search_does(phase):
    image = (40 * gallery_image("astronaut", 48)[:, :41]).astype(np.float32)
    patches, shared = sliding_window_view(image, (4, 4)), []
    lattice = product(*(np.unique([0, *range(phase, side - 4, 3), side - 4]) for side in image.shape))
    for (top, left), corners in zip(lattice, similar_patches(image, 3, phase), strict=True):
        tops, lefts = np.divmod(corners.astype(int), 41)
        exact = np.sum((patches - patches[top, left]) ** 2, axis=(2, 3))
        assert 41 * top + left in corners
        assert len(set(corners)) == 16
        window = exact[max(top - 8, 0) : top + 9, max(left - 7, 0) : left + 9]
        shared.append(np.mean(exact[tops, lefts] <= np.sort(window, axis=None)[15]))
    assert np.mean(shared) > 0.9


def test_the_group_filter_is_the_gaussian_posterior_mean_of_each_group(rng):
    guide = (12 * gallery_image("camera", 24)[:, :19]).astype(np.float32)
    noisy = guide + rng.standard_normal(guide.shape, np.float32)
    wiener = group_wiener.Wiener(boost=1.5, pull=0.4, rim=0.5)
    offsets, window = np.add.outer(19 * np.arange(4), range(4)).ravel(), np.outer(*[[0.5, 1, 1, 0.5]] * 2).ravel()
    total, cover = np.zeros((2, guide.size))
    for corners in similar_patches(guide, 2, 0):
        places = corners[:, None] + offsets
        mean, covariance = guide.flat[places].mean(axis=0), 1.5 * np.cov(guide.flat[places].T, bias=True)
        centred = noisy.flat[places] - mean
        filtered = mean + (centred + 0.4 * centred.mean(axis=0)) @ np.linalg.solve(covariance + np.eye(16), covariance)
        weights = np.tile(window, (16, 1))
        np.add.at(total, places, weights * filtered)
        np.add.at(cover, places, weights)
    np.testing.assert_allclose(group_wiener.refine(noisy, guide, wiener, 2)[0].ravel(), total / cover, atol=3e-3)


def test_a_smaller_copy_keeps_noise_white_and_slow_changes_whole(rng):
    scale = Scale(0.75, fade=0.2)
    small = scale.smaller(rng.standard_normal((200, 160)))
    assert (small.shape, small.std()) == ((150, 120), pytest.approx(1, abs=0.02))
    wave = scipy.fft.idctn(np.pad(rng.standard_normal((5, 5)), ((0, 35), (0, 25))), norm="ortho")
    np.testing.assert_allclose(scale.added(np.zeros_like(wave), scale.smaller(wave)), wave, atol=1e-5)


def test_the_field_removes_noise_and_the_groups_remove_more(rng):
    image = gallery_image("astronaut", 96)
    noisy = noisy_copy(image, 0.06, rng)
    priors = PATCHES.suited_to("outline"), PATCHES
    estimates = [noisy] + [prior(noisy, 0.06) for prior in priors]
    errors = [np.mean((estimate - image) ** 2) for estimate in estimates]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.45 * errors[0]


@pytest.mark.parametrize("task", ["outline", "noise"])
def test_the_patch_priors_divergence_matches_a_random_probe(task, rng):
    image = gallery_image("coffee", 128)
    prior, noisy, probe = (
        PATCHES.suited_to(task),
        noisy_copy(image, 0.07, rng),
        rng.choice([-1, 1], (128, 128)),
    )
    pixels, slope, _ = prior.denoise(noisy, 0.07)
    moved = prior.denoise(noisy + 0.005 * probe, 0.07).image
    assert slope == pytest.approx(np.mean(probe * (moved - pixels)) / 0.005, rel=0.15)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (3, 40), (6, 7), (13, 5), (65, 67), (3, 400)])
@pytest.mark.parametrize("contrast", [0, 1, 1e6])
def test_every_pixel_of_any_shape_is_filtered(shape, contrast, rng):
    noisy = 3 + contrast * rng.standard_normal(shape)
    pixels = PATCHES.denoise(noisy, 0.01).image
    assert np.abs(pixels - noisy).max() < 0.1 + 1e-3 * contrast


def test_tiles_cover_a_large_image_exactly_once(rng):
    image = rng.random((200, 531))
    np.testing.assert_array_equal(tiled(lambda tile: np.array([tile, -tile]), image), [image, -image])


def test_noise_is_read_from_a_photograph_but_texture_is_not(rng):
    image = gallery_image("camera", 128)
    assert noise_variance(noisy_copy(image, 0.05, rng).reshape(image.shape)) == pytest.approx(0.05**2, rel=0.2)
    assert noise_variance(image) < 0.003**2


def fitted_to_a_digit(prior, rng, std=0.1):
    digit = 3 * gallery_image("digit-8")
    noisy = noisy_copy(digit, std, rng)
    for _ in range(8):
        prior = prior.denoise(noisy, std).refitted
    return prior, noisy


def test_sparse_posterior_matches_numerical_integration(rng):
    prior, noisy = fitted_to_a_digit(BLANK, rng)
    estimate, variance, noisy = prior(noisy, 0.1).ravel(), prior.pixel_variance(noisy, 0.1).ravel(), noisy.ravel()
    grid, step = np.linspace(-4, 8, 6001, retstep=True)
    on, top, level = expit(prior.unary + prior.pairwise), expit(prior.ceiling.log_odds), prior.ceiling.level
    density = (1 - top) * norm.pdf(grid[:, None], prior.mean, np.sqrt(prior.variance))
    density += top * norm.pdf(grid[:, None], level, 0.01 * level)
    mass = on * density * norm.pdf(noisy, grid[:, None], 0.1) * step
    evidence = mass.sum(axis=0) + (1 - on) * norm.pdf(noisy, 0, 0.1)
    mean = grid @ mass / evidence
    np.testing.assert_allclose(estimate, mean, atol=1e-6)
    np.testing.assert_allclose(variance, grid**2 @ mass / evidence - mean**2, atol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_ceiling_is_learned_from_the_image(sign, rng):
    noisy = sign * noisy_copy(2.5 * (gallery_image("digit-8") > 0.4), 0.1, rng)
    prior = BLANK
    for _ in range(8):
        prior = prior.denoise(noisy, 0.1).refitted
    assert prior.ceiling.level == pytest.approx(sign * 2.5, abs=0.04)


@pytest.mark.parametrize("blank", [BLANK, BandMixture.blank(make_basis("db2", (28, 28)))], ids=["pixels", "db2"])
def test_divergences_are_exact_in_a_basis(blank, rng):
    prior, noisy = fitted_to_a_digit(blank, rng)
    pixels, slope, _ = prior.denoise(noisy, 0.1)
    diagonal = [
        np.vdot(prior(noisy + 1e-6 * unit, 0.1) - pixels, unit) / 1e-6 for unit in np.eye(784).reshape(-1, 28, 28)
    ]
    assert slope == pytest.approx(np.mean(diagonal), rel=1e-3)


def test_the_tv_denoiser_converges_to_scikit_images(rng):
    noisy, denoiser = 1 + noisy_copy(gallery_image("camera", 24), 0.1, rng), TVDenoiser(FITTED.tv)
    for _ in range(30):
        estimate, denoiser = denoiser.step(noisy, 0.1)
    expected = denoise_tv_chambolle(noisy, 0.1 * FITTED.tv.strength, eps=1e-9, max_num_iter=2000)
    np.testing.assert_allclose(estimate, expected, atol=2e-3)


@pytest.mark.parametrize("decay", [1.2, 3])
def test_the_stationary_filter_comes_near_the_wiener_filter_that_knows_the_spectrum(decay, rng):
    variances = 300 * (1 + np.add.outer(np.arange(40) ** 2, (2 * np.arange(20)) ** 2) / 16) ** -decay
    coefficients = np.sqrt(variances) * rng.standard_normal((40, 20))
    noisy, gains = noisy_copy(coefficients, 1, rng), variances / (1 + variances)
    estimate, divergence, _ = Stationary().denoise(scipy.fft.idctn(noisy, norm="ortho"), 1)
    error = scipy.fft.dctn(estimate, norm="ortho") - coefficients
    assert np.sum(error**2) < 1.05 * np.sum((gains * noisy - coefficients) ** 2)
    assert divergence == pytest.approx(gains.mean(), rel=0.15)


def test_the_floor_lifts_stray_pixels_but_spares_a_signed_image():
    light = np.array([[5, 4, -0.1, -1]])
    np.testing.assert_allclose(floored(light, 0.3), [[5, 4, 0, -0.7]])
    np.testing.assert_allclose(floored(-light, 0.3), [[-5, -4, 0, 0.7]])
    np.testing.assert_array_equal(floored(light - 1.5, 0.3), light - 1.5)


def test_regressions_match_other_libraries(rng):
    features, counts = rng.standard_normal((3, 400)), rng.random(400)
    targets = (rng.random(400) < expit([0.5, -1, 2] @ features)).astype(float)
    expected = np.linalg.solve(features * counts @ features.T + np.eye(3), features @ targets)
    np.testing.assert_allclose(ridge_solution(features, counts, features @ targets, np.ones(3)), expected)

    model = Logistic(np.zeros(3), np.ones(3), np.full(3, -9.0), np.full(3, 9.0))
    for _ in range(12):
        model = model.refitted(features, targets, counts)
    peer = LogisticRegression(fit_intercept=False, tol=1e-9).fit(features.T, targets, counts)
    np.testing.assert_allclose(model.weights, peer.coef_[0], atol=1e-4)

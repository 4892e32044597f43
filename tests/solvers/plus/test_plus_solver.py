"""oamrf-plus as a whole: its linear algebra, its choices, its safety and its error bars."""

import numpy as np
import pytest
import scipy.sparse
from scipy.ndimage import gaussian_filter
from scipy.sparse.linalg import LinearOperator
from scipy.special import expit
from threadpoolctl import threadpool_info, threadpool_limits

import oamrf_core as oa
from oamrf_core._support.blas_threads import one_thread
from oamrf_core.gallery import gallery_image
from oamrf_core.metrics import psnr
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.plus import spectrum
from oamrf_core.solvers.plus.plug_and_play import PlugAndPlay
from oamrf_core.solvers.plus.sensor import Sensor

PICTURE, DIGIT = gallery_image("small-astronaut"), gallery_image("digit-3")


def quality(problem, **options):
    return psnr(oa.recover(problem, **options).image, problem.truth)


@pytest.mark.parametrize("route", [spectrum.Factorised, spectrum.Krylov])
@pytest.mark.parametrize(("rows", "rank"), [(30, 30), (30, 12), (90, 60)])
def test_every_route_solves_the_same_ridge_problem(route, rows, rank, rng):
    A = np.linalg.qr(rng.standard_normal((rows, rank)))[0] @ rng.standard_normal((rank, 60))
    y = A @ rng.standard_normal(60)
    found = route(Matrix(A))
    expected = A.T @ np.linalg.solve(A @ A.T + 0.1 * found.typical * np.eye(rows), y)
    assert np.linalg.norm(found.split(y).solved(0.1 * found.typical) - expected) < 0.02 * np.linalg.norm(expected)
    near = None
    for _ in range(30):
        near = found.correction(y, 0.1 * found.typical, near)
    assert np.linalg.norm(near.pixels - expected) < 0.02 * np.linalg.norm(expected)
    np.testing.assert_allclose(near.measurements, A @ near.pixels, atol=1e-8)


@pytest.mark.parametrize("kind", SENSING)
def test_only_random_patterns_count_as_mixing(kind):
    problem = oa.simulate(PICTURE, 0.3, 30, kind)
    assert Sensor(problem.conditioned.A, problem.grid).is_mixing == (
        kind in ("bernoulli", "gaussian", "binary", "fast")
    )


@pytest.mark.parametrize(("image", "transform"), [(DIGIT, "identity"), (-DIGIT, "identity"), (PICTURE, "patches")])
def test_auto_chooses_the_prior_that_suits(image, transform):
    result = oa.recover(oa.simulate(image))
    assert (result.transform, result.status) == (transform, "converged")


@pytest.mark.parametrize(
    ("image", "kind", "lead"),
    [
        (PICTURE, "bernoulli", 1),
        (PICTURE, "fast", 1),
        (PICTURE, "pixels", 0.5),
        (DIGIT, "bernoulli", 5),
        (DIGIT, "blocks", 2),
    ],
)
def test_beats_total_variation(image, kind, lead):
    problem = oa.simulate(image, 0.3, 30, kind)
    assert quality(problem) > quality(problem, solver="tv") + lead


@pytest.mark.parametrize("kind", SENSING)
@pytest.mark.parametrize("rate", [0.02, 0.3, 1])
def test_no_step_is_blown_up(kind, rate):
    for step in oa.iterate(oa.simulate(PICTURE, rate, 40, kind)):
        assert np.abs(step.image - 0.5).max() < 1.5
    assert step.status == "converged"


def test_a_run_that_diverges_moves_to_plug_and_play(monkeypatch):
    problem = oa.simulate(gallery_image("camera", 64), 0.2, 40, "hadamard")
    expected = quality(problem)
    monkeypatch.setattr(Sensor, "is_mixing", True)
    result = oa.recover(problem)
    assert isinstance(result.channels[0].state.runs[0], PlugAndPlay)
    assert psnr(result.image, problem.truth) == pytest.approx(expected, abs=0.3)


def test_lanczos_gives_the_picture_that_factorising_does(monkeypatch):
    problem = oa.simulate(PICTURE, 0.3, 20, "gaussian")
    expected = quality(problem)
    monkeypatch.setattr(spectrum, "_LARGEST_FACTORISED", 0)
    assert quality(problem) == pytest.approx(expected, abs=0.2)


def test_sparse_and_matrix_free_operators_with_uneven_rows(rng):
    image = gallery_image("camera", 64)
    A = scipy.sparse.random_array((1600, 4096), density=0.02, rng=rng, data_sampler=rng.standard_normal).tocsr()
    for given in (A, LinearOperator(A.shape, A.dot, A.T.dot, dtype=float)):
        assert quality(oa.Problem(given, A @ image.ravel(), image.shape, truth=image)) > 29


@pytest.mark.parametrize(
    ("image", "kind", "snr_db"), [(DIGIT, "bernoulli", 25), (gallery_image("camera", 64), "fast", 15)]
)
def test_learns_the_noise(image, kind, snr_db):
    problem = oa.simulate(image, 0.4, snr_db, kind)
    assert oa.recover(problem).noise_std == pytest.approx(problem.noise_std, rel=0.3)


@pytest.mark.parametrize(("transform", "band"), [("patches", 0), ("patches", 5), ("identity", 0), ("db2", 0)])
def test_the_maps_add_up_to_the_support(transform, band):
    maps = oa.recover(oa.simulate(DIGIT), transform=transform, band=band).maps
    np.testing.assert_allclose(expit(maps["data"] + maps["unary"] + maps["pairwise"]), maps["support"], atol=1e-6)
    assert np.ptp(maps["unary"]) > 0
    assert np.ptp(maps["pairwise"]) > 0


def test_a_band_shows_its_own_direction():
    stripes = np.tile(np.arange(32) // 4 % 2, (32, 1)) + 0.5
    across, down = (
        oa.recover(oa.simulate(stripes, 0.5), transform="patches", band=band).maps["support"] for band in (1, 4)
    )
    assert np.mean(across > 0.5) > 10 * np.mean(down > 0.5)


@pytest.mark.parametrize(
    ("kind", "transform"), [("fast", "auto"), ("fast", "db2"), ("pixels", "auto"), ("hadamard", "auto")]
)
def test_ninety_percent_intervals_hold_about_that_share(kind, transform):
    shares = []
    for key in ("camera", "chelsea", "coins"):
        problem = oa.simulate(gallery_image(key, 64), 0.3, 30, kind)
        result = oa.recover(problem, transform=transform)
        shares.append(np.mean(np.abs(result.image - problem.truth) < 1.645 * result.std))
    assert 0.8 < np.mean(shares) < 0.97


def test_colour_differences_do_not_drag_a_run_out():
    result = oa.recover(oa.simulate(gallery_image("astronaut", 64, colour=True), 0.3, 30, "fast"))
    assert result.iterations < 50
    assert psnr(result.image, result.problem.truth) > 22


def test_a_line_is_recovered():
    line = (np.sin(np.linspace(0, 9, 400)) / 4 + 0.3 + 0.3 * (np.arange(400) > 250))[None]
    assert quality(oa.simulate(line, 0.3, 30)) > 32


@pytest.mark.parametrize("noise", [0.003, 0.05])
def test_noise_is_not_amplified_where_blur_leaves_little_signal(noise, rng):
    image = gallery_image("small-astronaut", 20)
    A = gaussian_filter(np.eye(400).reshape(400, 20, 20), 1.2, axes=(1, 2)).reshape(400, 400)
    y = A @ image.ravel() + noise * rng.standard_normal(400)
    assert quality(oa.Problem(A, y, image.shape, truth=image)) > psnr(y.reshape(20, 20), image)


def test_an_unlit_part_is_filled_in_at_the_pictures_brightness(rng):
    A = rng.standard_normal((300, 1024)) * (np.arange(1024) >= 400)
    image = oa.recover(oa.Problem(A, A @ PICTURE.ravel(), PICTURE.shape)).image
    assert PICTURE.min() < image[:8].mean() < PICTURE.max()


def test_overlapping_runs_restore_the_thread_limit():
    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = limits(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert limits() == {1}
        second.__exit__(None, None, None)
        assert limits() == before


def test_a_drowned_photograph_is_no_worse_than_with_total_variation():
    problems = [oa.simulate(gallery_image(key, 128), 0.3, 0, "fast") for key in ("camera", "chelsea", "coins")]
    assert np.mean([quality(problem) - quality(problem, solver="tv") for problem in problems]) > -0.3

from dataclasses import dataclass
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator

import oamrf_core as oa
from oamrf_core import recovery
from oamrf_core._support import stopwatch
from oamrf_core.gallery import gallery_image
from oamrf_core.options import option
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.convex.tv import TotalVariation
from oamrf_core.solvers.registry import make_solver


@pytest.fixture
def problem():
    return oa.simulate(gallery_image("digit-7", 12), rate=0.7)


def test_each_way_of_stopping_has_its_status(problem):
    assert oa.recover(problem, "oamrf").status == "converged"
    assert [step.status for step in oa.iterate(problem, "oamrf", max_iter=2)] == ["running", "iteration limit"]
    cancelled = oa.recover(problem, "oamrf", cancel=iter([False, False, True]).__next__)
    assert (cancelled.status, cancelled.iterations) == ("cancelled", 3)


@pytest.mark.parametrize("factor", [np.nan, 1e3])
def test_divergence_keeps_the_last_sound_estimate(factor, problem, monkeypatch):
    @dataclass(frozen=True)
    class State:
        x: np.ndarray

    class Exploding(Solver):
        def init(self, system):
            return State(np.zeros(system.basis.size))

        def step(self, system, state):
            return State(state.x * factor if state.x.any() else system.D.backward(system.y) / 2)

    monkeypatch.setattr(recovery, "make_solver", lambda name: Exploding())
    sound, last = oa.iterate(problem, "oamrf", "identity")
    assert last.status == "diverged"
    np.testing.assert_array_equal(last.image, sound.image)


def test_the_clock_stops_while_kernels_compile(problem, monkeypatch):
    now, onlooker = np.zeros(2), stopwatch.Stopwatch()
    monkeypatch.setattr(stopwatch, "_clocks", now.copy)

    def slow_to_compile():
        pass

    @numba.extending.overload(slow_to_compile)
    def _():
        now[:] += 100 * onlooker.paused
        return lambda: 1

    class Compiling(TotalVariation):
        def step(self, system, state):
            now[:] += (3, 2)
            numba.njit(lambda: slow_to_compile())()
            return state

    monkeypatch.setattr(recovery, "make_solver", lambda name: Compiling(max_iter=1))
    with onlooker:
        result = oa.recover(problem, "tv")
    assert now[0] > 100
    assert (result.seconds, result.cpu_seconds) == pytest.approx((3, 2))
    assert not onlooker.paused


@pytest.mark.parametrize("solver", ["lasso", "tv", "omp", "cosamp", "turbo-amp", "oamrf-plus"])
def test_products_are_those_that_the_users_operator_saw(solver):
    simulated, calls = oa.simulate(gallery_image("face-1", 16), sensing="fast"), []
    A = LinearOperator(
        simulated.A.shape,
        lambda x: calls.append(1) or simulated.A.forward(x),
        lambda y: calls.append(1) or simulated.A.backward(y),
    )
    problem = oa.Problem(A, simulated.y, (16, 16))
    assert problem.conditioned
    calls.clear()
    products = oa.recover(problem, solver, max_iter=5).products
    assert products == len(calls) > 0
    looked_at = [(step.products, step.residual, step.std) for step in oa.iterate(problem, solver, max_iter=5)]
    assert looked_at[-1][0] == products


@pytest.mark.parametrize("solver", ["oamrf", "omp", "oamrf-plus"])
def test_work_on_the_matrix_has_no_count_of_products(solver, problem):
    assert oa.recover(problem, solver, max_iter=2).products is None


def test_frames_are_recovered_one_by_one(problem):
    frames = np.array([problem.y, 0 * problem.y, 5 * problem.y])
    single = oa.recover(problem, "oamrf", "identity").image
    for y in (frames, frames.T):
        movie = oa.recover(oa.Problem(problem.A, y, problem.shape), "oamrf", "identity").image
        np.testing.assert_allclose(movie, [single, 0 * single, 5 * single], atol=1e-8)


def test_colour_is_as_good_as_its_channels_recovered_apart():
    truth = gallery_image("astronaut", 16, colour=True)
    problem = oa.simulate(truth, rate=0.5)
    together = oa.recover(problem, "oamrf", "dct")
    apart = oa.recover(oa.Problem(problem.A, problem.y, (16, 16)), "oamrf", "dct").image.transpose(1, 2, 0)
    assert together.image.shape == together.std.shape == truth.shape
    assert oa.psnr(together.image, truth) > oa.psnr(apart, truth) - 0.5


@pytest.mark.parametrize(("key", "expected"), [("digit-2", {"identity"}), ("face-3", {"dct", "db2"})])
def test_auto_picks_a_basis_from_the_measurements(key, expected):
    assert oa.recover(oa.simulate(gallery_image(key)), "oamrf", max_iter=1).transform in expected


@pytest.mark.parametrize(("key", "rate"), [("digit-3", 0.3), ("digit-3", 0.7), ("small-cell", 0.5), ("face-1", 0.3)])
def test_auto_is_near_the_best_basis_for_a_solver_without_neighbours(key, rate):
    problem = oa.simulate(gallery_image(key, 28), rate)
    scores = {
        name: oa.psnr(oa.recover(problem, "omp", name).image, problem.truth) for name in ("identity", "dct", "db2")
    }
    assert scores[oa.recover(problem, "omp", max_iter=1).transform] > max(scores.values()) - 1


def test_noise_and_residual_are_in_the_users_units():
    problem = oa.simulate(gallery_image("digit-4"), rate=0.6, snr_db=20)
    result = oa.recover(oa.Problem(255 * problem.A, 1e3 * problem.y, problem.shape), "oamrf", "identity")
    assert result.noise_std == pytest.approx(1e3 * problem.noise_std, rel=0.3)
    misfit = 1e3 * problem.y - 255 * problem.A @ result.image.ravel()
    assert result.residual == pytest.approx(np.linalg.norm(misfit) / np.linalg.norm(1e3 * problem.y))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"solver": "magic"}, "Unknown solver 'magic'"),
        ({"solver": "oamrf", "max_iter": 0}, "max_iter cannot be .*; give a whole number"),
        ({"solver": "oamrf", "tol": "small"}, "tol cannot be .*; give a number"),
        ({"solver": "oamrf", "colour": 1}, "no option 'colour'"),
        ({"solver": "oamrf", "transform": "patches"}, "use OA-MRF\\+"),
        ({"transform": "pca"}, "training images"),
        ({"solver": "gibbs"}, "training images"),
        ({"training": np.ones((4, 5, 5))}, r"\(count, 12, 12\)"),
        ({"solver": "oracle"}, "needs the true image"),
    ],
)
def test_bad_requests_are_refused_before_the_first_step(request_, cause, problem):
    with pytest.raises(ValueError, match=cause):
        oa.iterate(oa.Problem(problem.A, problem.y, problem.shape), **request_)


def test_a_dense_solver_refuses_a_large_problem_and_names_another():
    with pytest.raises(oa.UnsuitableSolver, match="use OA-MRF\\+"):
        oa.iterate(oa.simulate(gallery_image("camera"), sensing="fast"), "oamrf")


@pytest.mark.parametrize("solver", ["oamrf", "oamrf-plus"])
def test_heavy_noise_does_not_pass_a_picture_off_as_sparse_pixels(solver):
    for seed, key in enumerate(["small-chelsea", "small-coins", "small-coffee", "face-1"]):
        result = oa.recover(oa.simulate(gallery_image(key), 0.3, 0, seed=seed), solver, max_iter=40)
        assert result.transform != "identity"


@pytest.mark.parametrize(("key", "rate"), [("camera", 0.05), ("camera", 0.1), ("digit-3", 0.3)])
def test_a_mask_does_not_pass_a_picture_off_as_sparse_pixels(key, rate):
    problem = oa.simulate(gallery_image(key, 32), rate, sensing="pixels", seed=1)
    assert oa.recover(problem, "oamrf", max_iter=1).transform != "identity"


@dataclass(frozen=True)
class Gradient(Solver):
    """Plain gradient steps.

    From outside the registry.
    """

    step_size: float = option(1.0, "As a share of the largest safe step.", 0.0, 1.0)

    def init(self, system):
        return SimpleNamespace(x=np.zeros(system.D.shape[1]))

    def step(self, system, state):
        D = system.D
        return SimpleNamespace(x=state.x + self.step_size * D.backward(system.y - D.forward(state.x)) / D.norm**2)


@pytest.mark.parametrize(
    ("solver", "options", "share"),
    [(Gradient, {}, 1), (Gradient(step_size=0.25), {}, 0.25), (Gradient(step_size=0.25), {"step_size": 0.5}, 0.5)],
)
def test_a_solver_may_be_a_class_or_an_instance(solver, options, share, rng):
    image = rng.random((8, 8))
    result = oa.recover(oa.simulate(image, 1, None, "fast"), solver, "identity", max_iter=1, **options)
    np.testing.assert_allclose(result.image, share * image, atol=1e-6)
    assert (result.solver, result.method.title, result.method.summary) == ("Gradient",) * 2 + ("Plain gradient steps.",)


def test_an_instance_of_one_of_ours_keeps_its_name():
    assert oa.recover(oa.simulate(np.eye(8)), make_solver("tv", max_iter=2)).solver == "tv"


def test_a_function_given_as_a_solver_is_pointed_to_the_denoiser():
    with pytest.raises(oa.InputError) as refusal:
        oa.recover(oa.simulate(np.eye(8)), lambda image, sigma: image)
    assert "denoiser=" in refusal.value.cure
    assert str(refusal.value) == f"{refusal.value.cause}; {refusal.value.cure}."

"""A run with no picture to show says so, whatever the solver; a sound one does not."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.fft

import oamrf_core as oa
from oamrf_core.gallery import gallery_image
from oamrf_core.solvers.base import Solver

IMAGE = gallery_image("camera", 24)
A = np.random.default_rng(0).choice([-1.0, 1.0], (240, 576))


@dataclass(frozen=True)
class Scaled(Solver):
    """A share of the back-projection."""

    share = 0.0

    def init(self, system):
        return SimpleNamespace(x=self.share * system.D.backward(system.y))

    def step(self, system, state):
        return state


class Timid(Scaled):
    share = 0.05


@pytest.mark.parametrize(("solver", "status"), [(Scaled, "blank"), (Timid, "unexplained")])
def test_a_picture_that_does_not_fit_is_not_called_converged(solver, status):
    result = oa.recover(oa.Problem(A, A @ IMAGE.ravel(), IMAGE.shape), solver, "identity")
    assert (result.status, result.status.is_trouble) == (status, True)


def test_a_negative_picture_is_remarked_on():
    right, inverted = (oa.recover(oa.Problem(sign * A, A @ IMAGE.ravel(), IMAGE.shape)) for sign in (1, -1))
    assert right.notes == ()
    assert "inverted" in inverted.notes[0]


def test_no_light_gives_a_black_picture_that_is_right():
    assert oa.recover(oa.Problem(A, np.zeros(240), IMAGE.shape), Scaled, "identity").status == "converged"


@pytest.mark.parametrize("solver", ["oamrf-plus", "tv", "lasso", "omp", "oamrf", "least-squares", "turbo-amp"])
def test_readings_that_are_nearly_all_noise_are_called_so(solver, rng):
    y = A @ IMAGE.ravel()
    result = oa.recover(oa.Problem(A, y + 10 * y.std() * rng.standard_normal(240), IMAGE.shape), solver)
    assert result.status is oa.Status.NOISE


def test_a_frame_of_noise_is_named_unless_it_is_dark(rng):
    y, noise = A @ IMAGE.ravel(), rng.standard_normal(240)
    assert oa.recover(oa.Problem(A, [y, 0.01 * noise], IMAGE.shape)).status == "converged"
    result = oa.recover(oa.Problem(A, [y, 10 * noise], IMAGE.shape))
    assert (result.status, result.notes[-1][:8]) == (oa.Status.NOISE, "Frame 2:")


@pytest.mark.parametrize(("phase", "status"), [(0, "converged"), (1.5, "unexplained")])
def test_a_scene_with_a_phase_is_told_from_noise(phase, status, rng):
    patterns = rng.standard_normal((450, 576)) + 1j * rng.standard_normal((450, 576))
    y = patterns @ (IMAGE * np.exp(1j * phase * gallery_image("coins", 24))).ravel()
    y += 0.3 * y.std() * ([1, 1j] @ rng.standard_normal((2, 450)))
    assert oa.recover(oa.Problem(patterns, y, IMAGE.shape)).status == status


@pytest.mark.parametrize("scene", ["stars", "signed spikes", "cosines", "no mean", "plain", "digit"])
def test_sound_runs_on_unusual_scenes_raise_no_alarm(scene, rng):
    spikes = (rng.random(IMAGE.shape) < 0.04) * rng.choice([-1, 1], IMAGE.shape)
    image, transform = {
        "stars": (abs(spikes), "identity"),
        "signed spikes": (spikes, "identity"),
        "cosines": (scipy.fft.idctn(spikes, norm="ortho"), "dct"),
        "no mean": (IMAGE - IMAGE.mean(), "dct"),
        "plain": (0 * IMAGE + 0.5, "dct"),
        "digit": (gallery_image("digit-3", 24), "identity"),
    }[scene]
    y = A @ image.ravel()
    problem = oa.Problem(A, y + 0.1 * y.std() * rng.standard_normal(240), IMAGE.shape)
    for solver in ("oamrf-plus", "lasso", "omp"):
        assert not oa.recover(problem, solver, transform).status.is_trouble


def test_a_prior_that_can_spare_only_a_few_readings_is_believed(rng):
    textures, patterns = rng.standard_normal((576, 94)), A[:100]

    class Informed(Scaled):
        def init(self, system):
            return SimpleNamespace(x=textures @ np.linalg.lstsq(system.A @ textures, system.y)[0])

    problem = oa.Problem(patterns, patterns @ textures.sum(axis=1), IMAGE.shape)
    assert oa.recover(problem, Informed, "identity").status == "converged"
    assert oa.recover(problem.replace(y=rng.permutation(problem.y)), Informed, "identity").status is oa.Status.NOISE


def test_a_prior_that_knows_more_than_the_simple_ones_is_believed(rng):
    textures = rng.standard_normal((576, 5))

    class Informed(Scaled):
        def init(self, system):
            return SimpleNamespace(x=textures @ np.linalg.lstsq(system.A @ textures, system.y)[0])

    y = A @ textures.sum(axis=1)
    assert oa.recover(oa.Problem(A, y, IMAGE.shape), Informed, "identity").status == "converged"
    assert oa.recover(oa.Problem(A, y, IMAGE.shape), "lasso").status is oa.Status.NOISE

"""Faulty readings are mended and named for every solver, and sound ones are left exactly as they are."""

import numpy as np
import pytest
import scipy.linalg

import oamrf_core as oa
from oamrf_core.conditioning.faults import MendingSetup, mend
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.orthogonal import Hadamard

IMAGE = gallery_image("camera", 32)
RNG = np.random.default_rng(0)
ON_OFF = RNG.integers(2, size=(400, 1024)).astype(float)
WALSH = Hadamard.draw((32, 32), 300, RNG).dense() > 0
PATTERNS = {
    "on/off": ON_OFF,
    "±1": 2 * ON_OFF - 1,
    "Hadamard": WALSH,
    "Hadamard pairs": np.stack([WALSH, ~WALSH], axis=1).reshape(600, -1),
    "blocks": Blocks.tiled(ON_OFF[:100, :256], (16, 16), (32, 32)),
    "complex": np.exp(2j * np.pi * RNG.random((200, 1024))),
}
SPOTS = [70, 131, 190]


def measured(A, image=IMAGE):
    y = A @ image.ravel()
    return y + 0.01 * np.median(abs(y - np.median(y.real))) * np.random.default_rng(1).standard_normal(len(y))


def damaged(y, fault):
    y, time = y.copy(), np.linspace(0, 1, len(y))
    if fault == "clipped":
        return np.minimum(y, np.quantile(y, 0.9))
    if fault == "drift":
        return y * (1 + 0.2 * np.cos(3 * np.pi * time))
    y[SPOTS] = {"dropped": 0, "far": y[SPOTS] + 8 * y.std(), "overload": 9.9e37}[fault]
    return y


@pytest.mark.parametrize(
    ("kind", "fault", "solver"),
    [
        *[(kind, "far", "oamrf-plus") for kind in PATTERNS],
        *[
            (kind, fault, "oamrf-plus")
            for kind in ("on/off", "Hadamard pairs")
            for fault in ("dropped", "clipped", "drift")
        ],
        ("Hadamard", "drift", "oamrf-plus"),
        ("±1", "overload", "oamrf-plus"),
        *[("on/off", "dropped", solver) for solver in ("tv", "omp", "least-squares")],
        ("on/off", "drift", "lasso"),
    ],
)
def test_a_fault_is_named_and_costs_little(kind, fault, solver):
    A = PATTERNS[kind]
    y = measured(A)
    clean, mended = (oa.recover(oa.Problem(A, values, IMAGE.shape), solver) for values in (y, damaged(y, fault)))
    assert clean.mending == ()
    assert oa.psnr(mended.image, IMAGE) > oa.psnr(clean.image, IMAGE) - 1.5
    assert fault.replace("overload", "far") in mended.mending[0]
    assert fault in ("clipped", "drift") or "3 readings (71, 132, 191)" in mended.mending[0]


@pytest.mark.parametrize("sensing", ["hadamard", "fourier", "motion", "tomography"])
def test_spikes_are_found_under_structured_sensing(sensing):
    simulated = oa.simulate(IMAGE, 0.4, 45, sensing)
    result = oa.recover(oa.Problem(simulated.A, damaged(simulated.y, "far"), IMAGE.shape))
    assert oa.psnr(result.image, IMAGE) > oa.psnr(oa.recover(simulated).image, IMAGE) - 1.5


def test_faults_that_come_together_cost_little():
    y = measured(ON_OFF)
    faulty = y * np.linspace(0.98, 1.02, len(y)) * (np.arange(len(y)) % 40 > 0)
    faulty = np.minimum(faulty, np.quantile(faulty, 0.95))
    clean, mended = (oa.recover(oa.Problem(ON_OFF, values, IMAGE.shape)) for values in (y, faulty))
    assert oa.psnr(mended.image, IMAGE) > oa.psnr(clean.image, IMAGE) - 2.5


def test_a_fault_is_mended_in_its_own_frame_and_the_run_goes_on_counting():
    y = measured(ON_OFF) + 5
    problem = oa.Problem(ON_OFF, [y, damaged(y, "far")], IMAGE.shape, dark_level=5)
    *earlier, last = oa.iterate(problem, "tv", max_iter=30, tol=0)
    assert [step.iterations for step in earlier] == list(range(1, 60))
    assert {step.status for step in earlier} == {"running"}
    assert last.notes[-1].startswith("Frame 2: 3 readings")
    assert np.flatnonzero(abs(last.problem.y - problem.y) > 1e-9).tolist() == [400 + spot for spot in SPOTS]
    assert oa.recover(problem.replace(mend=False), "tv", max_iter=30).mending == ()


ROWS, COLUMNS = np.indices((32, 32))
STARS = 0.02 + (RNG.random((32, 32)) < 0.01)
TARGETS = {
    "checkerboard": 1.0 * ((ROWS // 2 + COLUMNS // 2) % 2),
    "bars": 1.0 * (COLUMNS % 6 < 3),
    "grating": 0.5 + 0.4 * np.cos(2 * np.pi * (5 * ROWS + 3 * COLUMNS) / 32),
    "bars over an edge": 0.3 + 0.3 * (ROWS % 4 < 2) + 0.3 * (COLUMNS > 12),
    "stars": STARS,
    "bright wire": IMAGE / 3 + (ROWS == COLUMNS),
    "shading": IMAGE * np.linspace(0.3, 1, 32)[:, None],
    "burnt out": np.minimum(IMAGE, 0.7),
}


@pytest.mark.parametrize(
    ("sensing", "rate"), [("hadamard", 1), ("hadamard-zigzag", 0.4), ("fourier", 1), ("pixels", 1)]
)
@pytest.mark.parametrize("target", TARGETS)
def test_real_detail_that_looks_like_a_fault_is_kept(target, sensing, rate):
    simulated = oa.simulate(TARGETS[target], rate, None if sensing == "pixels" else 50, sensing)
    result = oa.recover(oa.Problem(simulated.A, simulated.y, (32, 32), dark_level=None))
    np.testing.assert_array_equal(result.problem.y, simulated.y)
    assert not result.status.is_trouble


@pytest.mark.parametrize("sensing", ["pixels", "downsample"])
@pytest.mark.parametrize("fault", ["far", "dropped"])
def test_a_photograph_tells_faulty_pixels_from_stars(sensing, fault):
    simulated = oa.simulate(IMAGE, 0.3, 45, sensing)
    y = damaged(simulated.y, "far") if fault == "far" else simulated.y * (np.arange(len(simulated.y)) % 23 > 0)
    result = oa.recover(oa.Problem(simulated.A, y, IMAGE.shape))
    np.testing.assert_array_equal(result.problem.y != y, simulated.y != y)
    assert oa.psnr(result.image, IMAGE) > oa.psnr(oa.recover(simulated).image, IMAGE) - 1

    sky = simulated.A @ (STARS + 0.05 * ROWS / 32).ravel()
    assert oa.recover(oa.Problem(simulated.A, sky, IMAGE.shape)).mending == ()


@pytest.mark.parametrize("sensing", ["hadamard-zigzag", "fourier"])
def test_one_pure_grating_over_a_photograph_is_a_spike(sensing):
    simulated = oa.simulate(IMAGE + 0.5, 0.4, 50, sensing)
    y = simulated.y + 14 * (np.arange(len(simulated.y)) == 300)
    assert oa.recover(oa.Problem(simulated.A, y, IMAGE.shape)).mending[0].startswith("Reading 301 is far from")


@pytest.mark.parametrize("patterns", ["Hadamard", "sparse", "blur"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_counts_of_zero_in_a_dark_scene_are_no_fault(patterns, is_weighted, rng):
    A = {"Hadamard": WALSH, "sparse": rng.random((900, 1024)) < 0.03}.get(patterns)
    A = oa.simulate(IMAGE, sensing="blur").A if A is None else A
    counts = rng.poisson(np.maximum(A @ np.isin(np.arange(1024), [333, 700]).astype(float) * 60, 0))
    weights = 1 / np.maximum(counts, 1) if is_weighted else None
    assert oa.recover(oa.Problem(A, counts, (32, 32), weights)).mending == ()


@pytest.mark.parametrize("sensing", ["hadamard", "tomography"])
def test_coarse_rounding_is_no_fault(sensing):
    simulated = oa.simulate(TARGETS["shading"], 1, None, sensing)
    assert oa.recover(oa.Problem(simulated.A, np.round(simulated.y / simulated.y.std()), (32, 32))).mending == ()


@pytest.mark.parametrize("sensing", ["hadamard", "radial", "blocks"])
def test_clipping_that_no_other_reading_can_make_good_is_trouble(sensing):
    simulated = oa.simulate(IMAGE, 0.5, 45, sensing)
    result = oa.recover(oa.Problem(simulated.A, damaged(simulated.y, "clipped"), IMAGE.shape))
    assert (result.status, result.status.is_trouble) == ("clipped", True)


def test_drift_is_found_under_patterns_of_a_few_scattered_pixels(rng):
    A = 1.0 * (rng.random((400, 1024)) < 0.03)
    clean, mended = (oa.recover(oa.Problem(A, y, IMAGE.shape)) for y in (measured(A), damaged(measured(A), "drift")))
    assert oa.psnr(mended.image, IMAGE) > oa.psnr(clean.image, IMAGE) - 1.5


@pytest.mark.parametrize("sensing", ["pixels", "radial", "hadamard", "blur", "tomography"])
def test_a_clean_photograph_pays_for_no_further_recovery(sensing):
    problem = oa.simulate(gallery_image("coins", 64), 0.25, 40, sensing)
    setup = MendingSetup(problem.readings.A, len(problem.y), False, lambda *_: pytest.fail("It was recovered again"))
    assert mend(setup, problem.y, np.ones(len(problem.y)), oa.recover(problem).image).notes == []


def test_the_one_reading_of_the_brightness_is_never_replaced(rng):
    A = Hadamard.draw((32, 32), 400, rng, "random")
    y = damaged(measured(A), "far")
    bench = MendingSetup(
        A, 400, False, lambda A, y, weights, _: oa.recover(oa.Problem(A, y, (32, 32), weights, None, mend=False)).image
    )
    mended = mend(bench, y, np.ones(400), IMAGE + 8 * y.std() / 32).y
    assert mended[0] == y[0]
    assert (mended != y)[SPOTS].all()


@pytest.mark.parametrize("solver", ["oamrf-plus", "tv"])
@pytest.mark.parametrize("glare", [10, 40, 400])
def test_a_glaring_corner_is_no_drift_where_there_is_no_dark_level(glare, solver):
    A = scipy.linalg.hadamard(256) > 0
    y = A @ gallery_image("camera", 16).ravel() + glare
    result = oa.recover(oa.Problem(A, y, (16, 16), dark_level=None), solver)
    np.testing.assert_array_equal(result.problem.y, y)
    assert solver != "tv" or result.image[0, 0] == pytest.approx(glare, abs=1.5)

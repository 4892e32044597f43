"""The held-out check tells matching A and y from mismatched ones, whatever the patterns have in common."""

import math

import numpy as np
import pytest

import oamrf_core as oa
from oamrf_core.gallery import gallery_image
from oamrf_core.holdout import Split, Verdict, held_out, rank_candidates, rank_solvers
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.orderings import ORDERINGS
from oamrf_core.sensing.orthogonal import Hadamard

IMAGE = gallery_image("small-camera", 32)


def on_off(rng):
    return rng.integers(2, size=(300, 1024)).astype(float)


def ordered_hadamard(rng):
    """The first draw is in sequency order; any other is out of step by one pattern, after the constant one."""
    rows = Hadamard.draw((32, 32), 300, rng).dense() > 0
    return rows if rng is FIRST else np.vstack([rows[:1], np.roll(rows[1:], 1, axis=0)])


FIRST = np.random.default_rng(0)
SENSING = {
    "±1": lambda rng: 2 * on_off(rng) - 1,
    "0/255": lambda rng: 255 * on_off(rng),
    "shown twice": lambda rng: np.repeat(on_off(rng), 2, axis=0),
    "with complements": lambda rng: np.vstack([(A := on_off(rng)), 1 - A]),
    "complex": lambda rng: np.exp(2j * np.pi * rng.random((150, 1024))),
    "ordered Hadamard": ordered_hadamard,
    "matrix-free": lambda rng: oa.simulate(IMAGE, sensing="fast", seed=int(rng.integers(99))).A,
    "on/off blocks": lambda rng: Blocks.tiled(rng.integers(2, size=(100, 256)).astype(float), (16, 16), (32, 32)),
}


@pytest.mark.parametrize("kind", SENSING)
def test_the_right_patterns_agree_and_the_wrong_ones_are_called_out(kind):
    right, wrong = SENSING[kind](FIRST), SENSING[kind](np.random.default_rng(1))
    y = right @ IMAGE.ravel()
    good, bad = (held_out(oa.Problem(A, y, IMAGE.shape)) for A in (right, wrong))
    assert (good.verdict, bad.verdict) == (Verdict.AGREE, Verdict.MISMATCH)
    assert good.error < 0.5 < 0.9 < bad.error
    assert "do not seem to belong together" in str(bad)


@pytest.mark.parametrize("seed", range(4))
def test_scrambled_pixels_predict_only_the_brightness(seed, rng):
    A = on_off(rng)
    scrambled = oa.Problem(A[:, rng.permutation(1024)], A @ IMAGE.ravel(), IMAGE.shape)
    assert Split(scrambled, seed).check().verdict is Verdict.BRIGHTNESS_ONLY


def test_the_error_is_that_of_measurements_the_solver_never_saw(rng):
    A = rng.standard_normal((300, 1024))
    y = A @ IMAGE.ravel()
    split = Split(oa.Problem(A, y, IMAGE.shape))
    held = ~np.isin(y, split.fitted.y)
    result = oa.recover(split.fitted, "lasso", "dct")
    misfit = A[held] @ result.image.ravel() - y[held]
    check = split.judge(result)
    assert check.held == held.sum() == 48
    assert check.error == pytest.approx(np.linalg.norm(misfit) / np.linalg.norm(y[held] - np.median(y[~held])))
    assert np.sqrt(np.mean(split.misfits(result) ** 2)) == pytest.approx(check.error)
    assert held_out(oa.Problem(A, 1e9 * y, IMAGE.shape), "lasso", "dct").error == pytest.approx(check.error, rel=1e-3)


def test_the_ranking_follows_the_true_quality_and_says_who_was_left_out():
    simulated = oa.simulate(gallery_image("digit-3"))
    problem, reasons = oa.Problem(simulated.A, simulated.y, simulated.shape), []
    ranking = [check.solver for check in rank_solvers(problem, ["lasso", "oracle", "oamrf-plus"], reasons.append)]
    quality = [oa.psnr(oa.recover(problem, solver).image, simulated.truth) for solver in ranking]
    assert len(quality) == 2
    assert quality[0] > quality[1]
    assert reasons[0].startswith("Oracle needs the true image")


def test_colour_is_checked_in_every_channel():
    check = held_out(oa.simulate(gallery_image("astronaut", 24, colour=True), 0.5))
    assert (check.verdict, check.held) == (Verdict.AGREE, 3 * 48)


@pytest.mark.parametrize(("count", "level"), [(1, 1.0), (2, 1.0), (20, 1.0), (200, 0.0)])
def test_too_little_to_predict_is_not_called_a_mismatch(count, level, rng):
    A = rng.standard_normal((count, 64))
    check = held_out(oa.Problem(A, level * A @ rng.random(64), (8, 8)))
    assert check.verdict is Verdict.UNDECIDED
    assert math.isnan(check.error) == (count < 5 or not level)


def test_a_plain_scene_agrees(rng):
    A = on_off(rng)
    assert held_out(oa.Problem(A, A.sum(axis=1), (32, 32))).verdict is Verdict.AGREE


def test_each_frame_is_judged_and_the_worst_decides(rng):
    A, other = on_off(rng) - 0.5, on_off(rng) - 0.5
    y = np.array([A, A, other, 0 * A, A]) @ IMAGE.ravel()
    check = held_out(oa.Problem(A, y, IMAGE.shape), "tv")
    assert [frame.verdict for frame in check.frames] == ["agree", "agree", "mismatch", "undecided", "agree"]
    assert check.verdict is Verdict.MISMATCH
    assert "1 of 5 frames (3)" in str(check)


def test_a_slip_in_one_frame_is_mended_in_that_frame_alone(rng):
    A = on_off(rng) - 0.5
    y = A @ IMAGE.ravel()
    slip = held_out(oa.Problem(A, [2 * y, np.roll(y, 1)], IMAGE.shape, mend=False), "tv").slip
    assert slip.description.startswith("In frame 2 alone")
    np.testing.assert_array_equal(slip.problem.y, [2 * y, y])


def test_faulty_readings_are_mended_first_and_named(rng):
    A = on_off(rng)
    y = A @ IMAGE.ravel()
    y[::30] = 0
    check = held_out(oa.Problem(A, y, IMAGE.shape))
    assert (check.verdict, check.error < 0.3) == (Verdict.AGREE, True)
    assert "10 readings (1, 31," in str(check)


def test_readings_of_no_weight_are_neither_fitted_nor_judged(rng):
    A, weights = on_off(rng), rng.random(300) > 0.2
    y = np.where(weights, A @ IMAGE.ravel() + 7, 1e30)
    assert held_out(oa.Problem(A, y, IMAGE.shape, weights, dark_level=7), "tv").error < 0.3


@pytest.mark.parametrize("scene", ["noisy photograph", "texture", "smooth, partly scanned"])
def test_a_good_hadamard_scan_that_cannot_be_predicted_is_not_rejected(scene, rng):
    image, count, noise = {
        "noisy photograph": (IMAGE, 1024, 0.08),
        "texture": (rng.random((32, 32)), 1024, 0.0),
        "smooth, partly scanned": (np.add.outer(*[np.linspace(0, 0.5, 32)] * 2), 500, 0.03),
    }[scene]
    A = Hadamard.draw((32, 32), count, rng)
    y = A @ image.ravel() + noise * rng.standard_normal(count)
    assert held_out(oa.Problem(A, y, (32, 32))).verdict in (Verdict.AGREE, Verdict.UNDECIDED)
    shuffled = held_out(oa.Problem(A, rng.permutation(y), (32, 32), mend=False), "tv")
    assert shuffled.verdict is not Verdict.AGREE


@pytest.mark.parametrize("sensing", ["hadamard", "fourier"])
def test_a_noisy_full_scan_agrees_on_the_patterns_that_stand_above_its_noise(sensing, rng):
    scan = oa.simulate(gallery_image("camera", 32), 1, 14, sensing)
    assert held_out(scan).verdict is Verdict.AGREE
    assert held_out(scan.replace(y=scan.y * rng.choice([-1, 1], 1024))).verdict is not Verdict.AGREE


def slipped(slip, rng):
    """A misread problem, and the image that it should give."""
    wide, A = gallery_image("camera", 40)[8:32], rng.integers(2, size=(300, 960)).astype(float)
    if slip in ("the next pattern", "the pattern before"):
        y = np.roll(A @ wide.ravel(), -1 if "next" in slip else 1)
        return oa.Problem(A, y, wide.shape), wide
    if slip == "inverted":
        return oa.Problem(1 - A, A @ wide.ravel(), wide.shape), wide
    if slip == "by columns":
        return oa.Problem(A, A @ wide.ravel("F"), wide.shape), wide
    if slip == "by rows":
        read_by_columns = A.reshape(-1, 40, 24).swapaxes(1, 2).reshape(A.shape)
        return oa.Problem(read_by_columns, A @ wide.ravel(), wide.shape), wide
    if slip == "other direction":
        image, blocks = gallery_image("astronaut", 48), Blocks.tiled(A[:20, :64] - 0.5, (8, 8), (48, 48))
        return oa.Problem(blocks, (blocks @ image.ravel()).reshape(6, 6, -1).swapaxes(0, 1).ravel(), (48, 48)), image
    shown, assumed = (ORDERINGS[name].operator((32, 32), 300) for name in (slip, "hadamard"))
    return oa.Problem(assumed, shown @ IMAGE.ravel(), IMAGE.shape), IMAGE


@pytest.mark.parametrize(
    "slip",
    [
        "the next pattern",
        "the pattern before",
        "by columns",
        "by rows",
        "other direction",
        "hadamard-zigzag",
        "inverted",
    ],
)
def test_a_slip_is_named_and_its_mending_gives_the_picture(slip, rng):
    problem, image = slipped(slip, rng)
    check = held_out(problem.replace(mend=False), "tv")
    assert check.verdict is Verdict.MISMATCH
    assert slip in str(check)
    assert oa.psnr(oa.recover(check.slip.problem, "tv").image, image) > 18


@pytest.mark.parametrize("sensing", ["pixels", "blur", "tomography", "hadamard", "blocks"])
def test_no_slip_is_found_in_sound_readings(sensing):
    check = held_out(oa.simulate(gallery_image("coins", 48)[:32], snr_db=15, sensing=sensing), "tv")
    assert check.slip is None


def test_a_ranking_is_clear_only_where_the_readings_tell(rng):
    A, other = on_off(rng) - 0.5, on_off(rng) - 0.5
    stars = 1.0 * (rng.random(1024) < 0.02)
    for y, is_clear in ((A @ IMAGE.ravel(), True), (A @ stars, True), (rng.standard_normal(300), False)):
        ranking = rank_candidates({"other": oa.Problem(other, y, (32, 32)), "shown": oa.Problem(A, y, (32, 32))})
        assert ranking.is_clear == is_clear
        assert ranking.best == "shown" or not is_clear

"""A and y as benches save them. A file is read right when its A takes the true image to its y."""

import io
import pickle
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import tifffile
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import oamrf_core as oa
from oamrf_core.files.formats.variables import read_variables
from oamrf_core.files.layout.load_options import Ambiguous
from oamrf_core.files.saved import problem_bytes
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.kinds import SENSING

RNG = np.random.default_rng(1)
IMAGE = RNG.random((4, 6))
A = RNG.standard_normal((10, 24))
Y = A @ IMAGE.ravel()


def written(write, *arguments, **named):
    stream = io.BytesIO()
    write(stream, *arguments, **named)
    return stream.getvalue()


def npz(**arrays):
    return written(np.savez_compressed, **arrays)


def mat(**arrays):
    return written(scipy.io.savemat, arrays, do_compression=True)


def cells(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def mat73(**arrays):
    """MATLAB's HDF5 layout: axes reversed, complex numbers as pairs, sparse matrices by column, structs as groups."""

    def store(group, name, value):
        if isinstance(value, dict):
            fields = group.create_group(name)
            for field in value.items():
                store(fields, *field)
        elif scipy.sparse.issparse(value):
            value = scipy.sparse.csc_array(value)
            store(group, name, {"data": value.data, "ir": np.uint64(value.indices), "jc": np.uint64(value.indptr)})
            group[name].attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, str):
            group[name] = np.uint16([[ord(letter)] for letter in value])
            group[name].attrs["MATLAB_class"] = np.bytes_("char")
        elif np.asarray(value).dtype == object:
            kept = group.file.require_group("#refs#")
            links = np.empty((value.size, 1), h5py.ref_dtype)
            for index, cell in enumerate(value.flat):
                store(kept, key := str(len(kept)), cell)
                links[index] = kept[key].ref
            group[name] = links
        else:
            value = np.atleast_2d(value).T
            pairs = np.rec.fromarrays([value.real, value.imag], names="real,imag")
            group[name] = pairs if np.iscomplexobj(value) else np.uint8(value) if value.dtype == bool else value

    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=512) as file:
        for item in arrays.items():
            store(file, *item)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + stream.getvalue()[128:]


def assert_measures(problem, image):
    assert problem.image_shape == image.shape
    predicted = np.array([problem.A @ frame for frame in image.reshape(-1, np.prod(problem.grid))])
    assert np.abs(predicted - problem.y).max() <= 1e-9 * np.abs(problem.y).max()


PATTERNS = {
    "bool": lambda signs: signs > 0,
    "0/255": lambda signs: np.uint8(signs > 0) * 255,
    "±1": lambda signs: np.sign(signs).astype(np.int8),
    "single": np.float32,
    "complex": lambda signs: np.exp(3j * signs),
}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    shape=st.sampled_from([(4, 6), (7, 2), (5, 5), (9, 3)]),
    count=st.sampled_from([1, 8, 11, 40]),
    frames=st.sampled_from([(), (), (3,)]),
    kind=st.sampled_from(list(PATTERNS)),
    form=st.sampled_from(["matrix", "transposed", "sparse", "patterns first", "patterns last"]),
    save=st.sampled_from([npz, mat, mat73]),
    names=st.sampled_from([("A", "y"), ("Phi", "b")]),
    y_as_columns=st.booleans(),
    decade=st.integers(-9, 9),
)
def test_any_way_of_saving_gives_the_same_problem(shape, count, frames, kind, form, save, names, y_as_columns, decade):
    assume(not (count == 1 and frames and 3 in shape))  # one pattern and three frames look like the converse
    rng = np.random.default_rng(count)
    image = rng.random(frames + shape) * 10.0**decade
    stack = PATTERNS[kind](rng.standard_normal((count, *shape)))
    y = np.atleast_2d(np.einsum("mij,...ij->...m", stack, image))
    matrix = np.array([pattern.ravel("C" if save is npz else "F") for pattern in stack])
    stored = {"transposed": matrix.T, "patterns first": stack, "patterns last": np.moveaxis(stack, 0, 2)}
    stored["sparse"] = matrix if save is npz else scipy.sparse.csc_array(matrix)
    content = save(**{names[0]: stored.get(form, matrix), names[1]: y.T if y_as_columns else y})
    assert_measures(oa.load_problem(content, None if "patterns" in form else shape), image)


@pytest.mark.parametrize("save", [mat, mat73])
def test_a_matlab_workspace_is_searched_by_shape(save):
    columns = A[:, np.arange(24).reshape(4, 6).ravel("F")]
    clutter = {"N": 24, "note": "ten letter", "x": IMAGE, "xv": IMAGE.ravel()}
    problem = oa.load_problem(save(run={"Phi": columns, "volts": Y}, **clutter), (4, 6))
    assert_measures(problem, IMAGE)
    assert "A is 'run.Phi' and y is 'run.volts'" in problem.notes[0]
    assert_measures(oa.load_problem(save(A=A, y=Y, shape=[4.0, 6.0]), order="C"), IMAGE)


STACK = A.reshape(10, 4, 6)


@pytest.mark.parametrize("save", [mat, mat73])
@pytest.mark.parametrize(
    ("patterns", "shape"),
    [
        (list(STACK), None),
        ([scipy.sparse.csc_array(pattern) for pattern in STACK], None),
        ([pattern.reshape(-1, 1, order="F") for pattern in STACK], (4, 6)),
        ([np.moveaxis(STACK, 0, 2)], None),
    ],
)
def test_cell_arrays_of_patterns_and_of_readings(patterns, shape, save):
    clutter = cells(["first", "second"])
    assert_measures(oa.load_problem(save(masks=cells(patterns), volts=cells(Y), files=clutter), shape), IMAGE)


def test_an_odd_variable_spoils_no_other():
    with h5py.File(stream := io.BytesIO(mat73(A=np.moveaxis(STACK, 0, 2), y=Y)), "r+") as file:
        file.update({"zeros/jc": np.zeros(4, np.uint64), "torn/ir": np.ones(4, np.uint64)})
        file["zeros"].attrs["MATLAB_sparse"] = file["torn"].attrs["MATLAB_sparse"] = np.uint64(2)
    variables = read_variables(stream)
    assert (variables.arrays["zeros"].shape, list(variables.skipped)) == ((2, 3), ["torn"])
    assert_measures(oa.load_problem(stream), IMAGE)


def test_a_struct_array_with_a_pattern_and_a_reading_in_each_element():
    shots = np.empty(10, [("mask", object), ("volts", object)])
    shots["mask"], shots["volts"] = cells(STACK), cells(Y)
    for content in (mat(shots=shots), mat73(shots={field: shots[field] for field in shots.dtype.names})):
        assert_measures(oa.load_problem(content), IMAGE)


@pytest.mark.parametrize("save", [mat, mat73])
def test_sparse_cells_count_towards_the_limit_at_their_full_size(save):
    with pytest.raises(oa.InputError, match="over the limit"):
        read_variables(save(A=cells([scipy.sparse.eye_array(60)] * 3)), max_entries=10_000)


@pytest.mark.parametrize("stored", [STACK > 0, np.uint8(255 * np.stack([STACK > 0] * 3, axis=-1))])
def test_patterns_on_the_pages_of_a_tiff(stored):
    pages = written(tifffile.imwrite, stored, photometric="rgb" if stored.ndim > 3 else "minisblack")
    y = stored.max() * (A > 0) @ IMAGE.ravel()
    assert_measures(oa.load_problem(written(np.save, y), matrix=pages), IMAGE)


def test_the_oldest_matlab_files_and_plain_hdf5_are_read():
    assert_measures(oa.load_problem(written(scipy.io.savemat, {"A": A, "y": Y}, format="4"), (4, 6), order="C"), IMAGE)
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.update({"scan/A": A, "scan/y": Y, "elsewhere": h5py.ExternalLink("other.h5", "/A")})
    assert_measures(oa.load_problem(stream, (4, 6)), IMAGE)


@pytest.mark.parametrize("kind", ["dense", "csr", "csc", "coo"])
def test_the_matrix_can_be_in_a_file_of_its_own(kind):
    sparse = scipy.sparse.csr_array(A)
    matrix = written(np.save, A) if kind == "dense" else written(scipy.sparse.save_npz, sparse.asformat(kind))
    assert_measures(oa.load_problem(written(np.save, Y), (4, 6), matrix=matrix), IMAGE)


def test_a_file_is_known_by_its_contents_not_its_name(tmp_path):
    (tmp_path / "data.mat").write_bytes(npz(A=A, y=Y))
    assert_measures(oa.load_problem(tmp_path / "data.mat", (4, 6)), IMAGE)


@pytest.mark.parametrize(
    ("arrays", "argument", "choices"),
    [
        ({"A": A, "dark": Y, "lit": Y, "spare": A, "shape": (4, 6)}, "y_name", ("dark", "lit")),
        ({"old": A, "new": A, "y": Y, "shape": (4, 6)}, "a_name", ("old", "new")),
        ({"A": A, "y": np.arange(4), "volts": Y, "shape": (4, 6)}, "y_name", ("volts",)),
        ({"A": IMAGE, "Phi": A, "y": Y, "shape": (4, 6)}, "a_name", ("Phi",)),
        ({"A": A, "y": Y}, "shape", ((4, 6), (6, 4), (3, 8), (8, 3))),
        ({"A": A[:, :16], "y": [Y] * 4}, "shape", ((8, 8), (4, 4))),
    ],
)
def test_an_ambiguous_file_lists_its_readings_and_any_of_them_loads(arrays, argument, choices):
    with pytest.raises(Ambiguous) as raised:
        oa.load_problem(npz(**arrays))
    doubt = pickle.loads(pickle.dumps(raised.value))
    assert (doubt.argument, doubt.choices) == (argument, choices)
    for choice in choices:
        assert repr(choice) in str(doubt)
        oa.load_problem(npz(**arrays), block_order="C", **{argument: choice})


@pytest.mark.parametrize("block_order", "CF")
@pytest.mark.parametrize(("save", "pixel_order"), [(npz, "C"), (mat, "F")])
def test_a_row_of_y_for_each_block_makes_one_picture(save, pixel_order, block_order, rng):
    image = gallery_image("camera", 48)[:32]
    blocks = image.reshape(4, 8, 6, 8).swapaxes(1, 2)
    blocks = (blocks if block_order == "C" else blocks.swapaxes(0, 1)).reshape(24, 8, 8)
    patterns = rng.integers(2, size=(20, 64))
    y = np.array([patterns @ block.ravel(pixel_order) for block in blocks])
    assert_measures(oa.load_problem(save(A=patterns, y=y), (32, 48)), image)


@pytest.mark.parametrize("as_columns", [False, True])
@pytest.mark.parametrize(("save", "order"), [(npz, "C"), (mat, "F")])
def test_as_many_blocks_as_patterns_are_read_either_way_round(save, order, as_columns, rng):
    image, patterns = gallery_image("camera", 32), rng.standard_normal((16, 64))
    y = np.array(
        [patterns @ block.ravel(order) for block in image.reshape(4, 8, 4, 8).swapaxes(1, 2).reshape(-1, 8, 8)]
    )
    assert_measures(oa.load_problem(save(A=patterns, y=y.T if as_columns else y), (32, 32)), image)


def test_as_many_frames_as_patterns_are_columns_from_matlab_and_rows_from_python(rng):
    frames = rng.random((10, 4, 6))
    y = frames.reshape(10, -1) @ A.T
    assert_measures(oa.load_problem(npz(A=A, y=y), (4, 6)), frames)
    assert_measures(oa.load_problem(mat(A=A, y=y.T), (4, 6), order="C"), frames)


@pytest.mark.parametrize("header", [b"", bytes(512)])
def test_hdf5_called_mat_is_version_7_3_without_its_header_too(header, tmp_path):
    with h5py.File(tmp_path / "bench.mat", "w", userblock_size=len(header)) as file:
        file.update({"A": A.reshape(10, 4, 6).swapaxes(1, 2).reshape(10, 24).T, "y": Y, "shape": [4.0, 6.0]})
    assert_measures(oa.load_problem(tmp_path / "bench.mat"), IMAGE)


@pytest.mark.parametrize(
    "clue", [{"imsize": [2.0, 8.0]}, {"run": {"shape": [2, 8]}}, {"H": 2, "W": 8}, {"truth": np.ones((2, 8))}]
)
def test_a_shape_under_another_name_comes_before_a_square(clue):
    problem = oa.load_problem(mat(A=A[:, :16], y=Y, range=[8, 2], **clue))
    assert problem.shape == (2, 8)
    assert "going by" in problem.notes[0]


def test_a_stack_may_have_an_axis_for_its_one_colour():
    assert_measures(oa.load_problem(npz(A=A.reshape(10, 4, 6, 1), y=Y)), IMAGE)
    assert_measures(oa.load_problem(mat(A=A.T.reshape(4, 6, 1, 10), y=Y)), IMAGE)
    assert_measures(oa.load_problem(npz(A=A.reshape(10, 4, 6, 1).repeat(3, axis=3), y=Y)), IMAGE)
    assert_measures(oa.load_problem(mat(A=A.T.reshape(4, 6, 1, 10).repeat(3, axis=2), y=Y)), IMAGE)


@pytest.mark.parametrize("save", [npz, mat])
def test_times_beside_the_readings_are_no_frame(save):
    patterns = np.vstack([STACK, 2 * STACK])
    recording = np.array([np.arange(20) / 1000, [*Y, *2 * Y]])
    for y in (recording, recording.T):
        assert_measures(oa.load_problem(save(A=patterns, y=y)), IMAGE)


def test_a_record_array_has_a_variable_for_each_field():
    log = np.rec.fromarrays([np.ones(10), Y], names="gain,y")
    assert_measures(oa.load_problem(written(np.save, log), matrix=written(np.save, STACK)), IMAGE)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("sensing", SENSING)
@pytest.mark.parametrize(("shape", "rate"), [((18, 21), 0.3), ((17, 4, 3), 0.5), ((17, 17), 0.004)])
def test_a_simulation_comes_back_as_it_was_saved(sensing, suffix, shape, rate, rng):
    problem = oa.simulate(rng.random(shape), rate, sensing=sensing)
    loaded = oa.load_problem(problem_bytes(problem, suffix))
    probe = rng.random(shape[0] * shape[1])
    assert type(loaded.A) is type(problem.A)
    assert loaded.A @ probe == pytest.approx(problem.A @ probe, rel=1e-12)
    assert np.array_equal(loaded.y, problem.y)
    assert np.array_equal(loaded.truth, problem.truth)
    assert (loaded.shape, loaded.noise_std) == (shape, problem.noise_std)


def test_a_saved_matrix_is_plain_and_in_each_language_s_own_order():
    problem = oa.Problem(A, Y, (4, 6))
    python, matlab = np.load(io.BytesIO(problem_bytes(problem, ".npz"))), problem_bytes(problem, ".mat")
    assert python["A"] @ IMAGE.ravel() == pytest.approx(python["y"])
    variables = scipy.io.loadmat(io.BytesIO(matlab))
    assert variables["A"] @ IMAGE.reshape(-1, 1, order="F") == pytest.approx(variables["y"])


def header_only(shape, dtype="<f8"):
    return written(np.lib.format.write_array_header_1_0, {"descr": dtype, "fortran_order": False, "shape": shape})


def archive(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return stream.getvalue()


def huge_hdf5():
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset("A", (10**5, 10**5), "f8", chunks=(64, 64))
    return stream.getvalue()


SAVED = dict(np.load(io.BytesIO(problem_bytes(oa.simulate(IMAGE, sensing="fast"), ".npz"))))
STRAY_INDEX = {"format": "csr", "shape": (1, 24), "data": [1.0], "indices": [10**6], "indptr": [0, 1]}


@pytest.mark.parametrize(
    ("content", "how", "message"),
    [
        (b"", {}, "is empty"),
        *[(save(A=A, y=Y)[:-30], {}, "cut off") for save in (npz, mat, mat73)],
        (header_only((10**4, 10**4)), {}, "cut off"),
        (header_only((10**5, 10**5)), {}, "over the limit"),
        (archive(**{"A.npy": header_only((30_000, 30_000), "|u1")}), {}, "over the limit"),
        (archive(**{f"{i}.npy": header_only((20_000, 20_000)) for i in range(2)}), {}, "unpacks to"),
        (huge_hdf5(), {}, "over the limit"),
        (archive(mimetype="", **{"content.xml": ""}), {}, "kind of workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), {}, "save it as .xlsx"),
        (b"TDSm" + bytes(99), {}, "LabVIEW"),
        (b"\7" + bytes(99), {}, "not in a format"),
        (written(tifffile.imwrite, A), {"shape": None}, "single picture"),
        (npz(y=Y), {"matrix": written(tifffile.imwrite, A.reshape(10, 4, 2, 3), photometric="rgb")}, "as grey"),
        (npz(A=A * np.nan, y=Y), {}, "A holds NaN"),
        (npz(A=A, y=Y * np.inf), {}, "y holds NaN or infinite"),
        (npz(A=A, y=Y[:9]), {}, "A is 10 x 24 but y is 9"),
        (npz(A=A, y=np.repeat(Y, 5)), {}, "if each has 5, average them"),
        (npz(A=A, y=np.where(np.arange(10) == 3, 9.9e37, Y)), {}, "Reading 4 .* overload"),
        (b'{"y": [1, 2, 3]}', {}, "is JSON"),
        (npz(A=A, y=[]), {}, "y is empty"),
        (npz(A=0 * A, y=Y), {}, "all zeros"),
        (npz(A=A, y=Y * 1j), {}, "y is complex"),
        (npz(A=A + 1j * A[::-1], y=abs(Y)), {}, "phase is missing"),
        (npz(A=A[:, :4] * (1 + 1j), y=[Y] * 6), {}, "phase is missing"),
        (npz(A=Y, y=A), {}, "swapped"),
        (npz(A=A), {}, "both A and y are needed"),
        (npz(b=Y), {"shape": None}, "both A and y are needed"),
        (npz(p=A, q=Y[:9], r=Y[:8]), {}, r"No two of 'p' \(10 x 24\), 'q' \(9\)"),
        (npz(A=A, y=Y), {"shape": (5, 5)}, "25 pixels, but the patterns have 24"),
        (npz(A=A, y=Y), {"shape": (10**5, 10**5)}, "over the limit"),
        (npz(A=A, y=np.ones((20_000, 10))), {}, "over the limit of 10,000 frames"),
        (npz(A=A.reshape(10, 4, 6), y=Y), {"shape": (6, 4)}, "the patterns are 4 x 6"),
        (npz(A=A, y=Y), {"order": "Z"}, "Unknown order"),
        (npz(A=A, y=Y), {"y_name": "b"}, "no variable 'b'"),
        *[(save(A=cells([A, A[:3]]), y=Y), {}, "'A' .* not all numeric arrays of one size") for save in (mat, mat73)],
        (mat(note="run 7", masks=cells([A, "text"]), volts=Y), {}, "'masks' was not read: it has cells"),
        (mat(masks=cells([A, A[:3]]), volts=Y, gain=2, N=24), {}, "'masks' was not read"),
        (mat(A=cells(A).reshape(5, 2), y=Y), {}, r"make it a list, in y's order, with \(:\)"),
        (npz(y=[1.0]), {"matrix": npz(**STRAY_INDEX)}, "damaged"),
        (npz(**SAVED | {"oamrf_format": 99}), {}, "newer version"),
        (npz(**SAVED | {"fast_rows": SAVED["fast_rows"] + 99}), {}, "damaged"),
        (npz(**SAVED), {"shape": (6, 4)}, "only the shape that was saved"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_cause(content, how, message):
    with pytest.raises(oa.InputError, match=message):
        oa.load_problem(content, **{"shape": (4, 6)} | how)


def test_what_is_packed_inside_a_struct_counts_towards_the_limit():
    with pytest.raises(oa.InputError, match="unpacks to"):
        read_variables(mat(run={"A": np.zeros((300, 300))}), max_entries=10_000)


@pytest.mark.parametrize("change", [0x08, 0x41])
def test_no_wrong_byte_in_a_matlab_file_does_worse_than_a_refusal(change):
    content = written(scipy.io.savemat, {"run": {"A": scipy.sparse.eye_array(1), "by": "me"}, "y": [1.0]})
    refused = 0
    for position in range(128, len(content)):
        damaged = bytearray(content)
        damaged[position] ^= change
        try:
            read_variables(bytes(damaged))
        except oa.InputError:
            refused += 1
    assert 0 < refused < len(content) - 128


def test_nothing_is_unpickled(tmp_path):
    class Tell:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    objects = np.array([Tell()])
    for content in (written(np.save, objects), npz(A=objects, y=Y), pickle.dumps(Tell())):
        with pytest.raises(oa.InputError):
            oa.load_problem(content)
    assert_measures(oa.load_problem(npz(A=A, y=Y, settings=objects), (4, 6)), IMAGE)
    assert not list(tmp_path.iterdir())

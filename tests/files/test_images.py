"""Pictures as cameras, phones and drawing programs save them."""

import io
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from oamrf_core import InputError, load_image
from oamrf_core.experiments.datasets import load_images
from oamrf_core.files.images import read_picture

RAMP = np.add.outer(np.linspace(0, 0.3, 24), np.linspace(0, 0.7, 36))
GREY = Image.fromarray(np.uint8(np.rint(255 * RAMP)))


def encoded(picture, format, **how):
    stream = io.BytesIO()
    picture.save(stream, format, **how)
    return stream.getvalue()


def written(write, array, **how):
    stream = io.BytesIO()
    write(stream, array, **how)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *[("PNG", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")],
        *[("JPEG", mode) for mode in ("L", "RGB", "CMYK")],
        *[(format, "RGB") for format in ("TIFF", "BMP", "GIF", "WEBP", "HEIF", "PPM")],
    ],
)
def test_every_format_gives_the_same_picture(format, mode):
    pillow_heif.register_heif_opener()
    assert np.abs(load_image(encoded(GREY.convert(mode), format, quality=95)) - RAMP).max() < 0.03


def test_one_bit_pictures_are_black_and_white():
    assert np.array_equal(load_image(encoded(Image.fromarray(RAMP > 0.5), "PNG")), RAMP > 0.5)


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_deep_pictures_keep_their_levels_and_say_how_they_were_scaled(format, bits):
    levels = np.uint16(np.rint(RAMP * (2**bits - 1)))
    picture = read_picture(encoded(Image.fromarray(levels), format))
    assert picture.pixels == pytest.approx(levels / (2**bits - 1))
    assert f"{2**bits - 1} is white" in picture.notes[0]


TWELVE_BITS = np.uint16(np.rint(4095 * np.dstack([RAMP, 1 - RAMP, RAMP / 2])))
OPAQUE = np.full(RAMP.shape, 65535, np.uint16)


@pytest.mark.parametrize(
    "content",
    [
        imagecodecs.png_encode(TWELVE_BITS),
        imagecodecs.png_encode(np.dstack([TWELVE_BITS, OPAQUE])),
        written(tifffile.imwrite, TWELVE_BITS, compression="lzw"),
        written(tifffile.imwrite, TWELVE_BITS, bitspersample=12),
        written(tifffile.imwrite, np.dstack([TWELVE_BITS, TWELVE_BITS[..., 1]]), photometric="rgb", extrasamples=[0]),
        b"P6 36 24 65535\n" + TWELVE_BITS.astype(">u2").tobytes(),
    ],
    ids=["PNG", "PNG with alpha", "LZW TIFF", "packed TIFF", "TIFF with infrared", "PPM"],
)
def test_deep_colour_keeps_every_level(content):
    assert load_image(content, colour=True) == pytest.approx(TWELVE_BITS / 4095)


def test_a_deep_grey_png_with_alpha_keeps_every_level_and_is_turned_upright():
    grey = TWELVE_BITS[..., 0]
    plain = imagecodecs.png_encode(np.rot90(np.dstack([grey, OPAQUE * (RAMP < 0.5)])).copy())
    exif = Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes()[6:]
    content = plain[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + plain[33:]
    assert load_image(content) == pytest.approx(np.where(RAMP < 0.5, grey / 4095, 1))


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_half_transparent_black_is_grey_at_any_depth(depth):
    pixels = np.full((8, 8, 2), [0, np.iinfo(depth).max // 2], depth)
    assert load_image(imagecodecs.png_encode(pixels)) == pytest.approx(0.5, abs=0.005)


def test_only_rare_tiffs_need_imagecodecs(tmp_path):
    grey = TWELVE_BITS[..., 0].copy()
    files = {
        "grey.png": imagecodecs.png_encode(grey),
        "grey.tif": written(tifffile.imwrite, grey, compression="lzw"),
        "packbits.tif": written(tifffile.imwrite, grey, compression="packbits"),
        "colour.png": imagecodecs.png_encode(np.dstack([grey] * 3)),
        "colour.tif": written(tifffile.imwrite, TWELVE_BITS, compression="lzw"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    script = """import sys; sys.modules["imagecodecs"] = None; import oamrf_core as oa
for path in sys.argv[1:]:
    try: print(round(4095 * oa.load_image(path).sum()))
    except oa.InputError as error: print(error.cure)"""
    said = subprocess.check_output([sys.executable, "-c", script, *(tmp_path / name for name in files)], text=True)
    assert said.splitlines() == [str(grey.sum())] * 4 + ["run 'pip install imagecodecs'"]


def test_a_ten_bit_heic_keeps_its_levels():
    stream = io.BytesIO()
    pillow_heif.from_bytes("RGB;16", (36, 24), (16 * TWELVE_BITS).tobytes()).save(
        stream, quality=-1, chroma=444, matrix_coefficients=0
    )
    assert np.abs(load_image(stream, colour=True) - TWELVE_BITS / 4095).max() < 0.0011


@pytest.mark.parametrize(
    ("stored", "how"),
    [
        (RAMP, {}),
        (RAMP.astype("f4") * 900, {"compression": "zlib"}),
        (np.int16(RAMP * 30000 - 10000), {}),
        (np.uint16(RAMP * 65535), {"byteorder": ">"}),
        (np.float32(RAMP), {"byteorder": ">", "compression": "zlib"}),
        (np.float32(RAMP), {"byteorder": ">", "compression": "lzw", "predictor": True}),
        (np.uint16((1 - RAMP) * 65535), {"photometric": "miniswhite"}),
        (np.uint16(np.dstack([RAMP] * 3) * 65535), {"photometric": "rgb"}),
        (np.float32([RAMP] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_scientific_tiffs(stored, how):
    assert np.abs(load_image(written(tifffile.imwrite, stored, **how)) - RAMP).max() < 1e-4


def test_a_tiff_of_signed_bytes_does_not_wrap_round():
    assert np.abs(load_image(written(tifffile.imwrite, np.int8(np.rint(200 * RAMP - 100)))) - RAMP).max() < 0.003


@pytest.mark.parametrize(("ink", "paper"), [(0, 1), (255, 0)])
def test_a_drawing_on_a_transparent_ground_shows_and_hidden_colours_do_not(ink, paper, rng):
    drawn = RAMP > 0.8
    pixels = np.dstack([rng.integers(256, size=(*RAMP.shape, 3)), 255 * drawn]).astype(np.uint8)
    pixels[drawn, :3] = ink
    assert np.array_equal(load_image(encoded(Image.fromarray(pixels), "PNG")), np.where(drawn, 1 - paper, paper))


@pytest.mark.parametrize(
    "content",
    [
        encoded(Image.fromarray(np.uint8(RAMP > 0.5)), "PNG"),
        encoded(Image.fromarray(np.uint8(np.dstack([255 * (RAMP > 0.5), 0 * RAMP]))), "PNG"),
        written(np.save, 1e-9 * (RAMP > 0.5)),
        written(np.save, (RAMP > 0.5)[None, None]),
    ],
    ids=["levels 0 and 1", "unused alpha", "nanowatts", "batch of one"],
)
def test_a_picture_in_an_odd_form_is_not_lost(content):
    assert np.array_equal(load_image(content), RAMP > 0.5)


def test_a_palette_entry_can_be_transparent():
    picture = Image.fromarray(np.uint8(RAMP > 0.8)).convert("P")
    picture.putpalette([255, 0, 0, 0, 0, 0])
    assert np.array_equal(load_image(encoded(picture, "PNG", transparency=0)), RAMP <= 0.8)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("size", [None, (12, 18)])
def test_a_photo_is_turned_upright_before_it_is_cropped(format, size):
    upright = GREY.resize((360, 240))
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = encoded(upright.transpose(Image.Transpose.ROTATE_90), format, exif=exif, quality=95)
    crop = (0, 0, 0.5, 0.5)
    assert np.abs(load_image(sideways, size, crop=crop) - load_image(np.array(upright), size, crop=crop)).max() < 0.03


def test_a_size_cuts_the_centre_and_colour_is_kept_only_where_there_is_some():
    assert load_image(RAMP, 24) == pytest.approx(RAMP[:, 6:30])
    assert load_image(RAMP, invert=True) == pytest.approx(1 - RAMP)
    colours = np.dstack([RAMP, 1 - RAMP, 0 * RAMP])
    assert load_image(colours, colour=True) == pytest.approx(colours)
    assert load_image(colours) == pytest.approx(0.299 * RAMP + 0.587 * (1 - RAMP))
    assert load_image(encoded(GREY.convert("RGB"), "PNG"), colour=True).ndim == 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_photo_can_be_capped_and_keeps_its_proportions(format):
    content = encoded(GREY.resize((720, 480)), format)
    assert np.abs(read_picture(content, at_most=24).pixels - RAMP).max() < 0.02
    assert read_picture(content, at_most=1000).pixels.shape == (480, 720)


def test_ink_on_paper_and_flat_pictures_are_noticed():
    page = np.full((20, 20), 0.85)
    page[1:19, 9:11] = 0.1
    assert read_picture(page).is_ink_on_paper
    wall = np.full((300, 400, 3), 0.85)
    wall[np.hypot(*np.ogrid[-150:150, -200:200]) < 60] = 0.8, 0.1, 0.1
    assert not read_picture(wall).is_ink_on_paper
    assert not read_picture(RAMP).is_ink_on_paper
    for level in (0.0, 0.5, 300.0, -2.0):
        assert "one flat shade" in read_picture(np.full((4, 4), level)).notes[-1]


def test_an_upload_reads_the_same_twice():
    upload = io.BytesIO(encoded(GREY, "PNG"))
    assert np.array_equal(load_image(upload), load_image(upload))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.sampled_from([(), (1,), (3,), (4,)]),
    st.sampled_from(["?", "u1", "u2", ">u2", "i4", "f2", "f4", "f8"]),
    st.integers(-4, 4),
    st.none() | st.integers(1, 50) | st.tuples(st.integers(1, 50), st.integers(1, 50)),
)
def test_any_array_becomes_floats_from_zero_to_one(shape, planes, dtype, decade, size):
    values = np.random.default_rng(0).random(shape + planes) * 10.0**decade
    image = load_image(written(np.save, (values - values.mean() * (dtype in "i4 f4")).astype(dtype)), size)
    assert image.shape == (shape if size is None else (size, size) if isinstance(size, int) else size)
    assert image.dtype == np.float64
    assert 0 <= image.min() <= image.max() <= 1


def png_header_claiming(side):
    real = encoded(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + real[24:29]
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


@pytest.mark.parametrize(
    ("content", "how", "message"),
    [
        (b"", {}, "is empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", {}, "not a picture"),
        (encoded(GREY.resize((300, 200)), "JPEG")[:-900], {}, "cut off"),
        (encoded(GREY, "PNG")[:-40], {}, "cut off"),
        (imagecodecs.png_encode(TWELVE_BITS)[:-40], {}, "cut off"),
        (written(np.save, RAMP)[:-8], {}, "cut off"),
        (png_header_claiming(13_000), {}, "over the limit"),
        (png_header_claiming(100_000), {}, "over the limit"),
        (written(np.save, np.array([[{}]])), {}, "pickled"),
        (written(np.save, RAMP * np.nan), {}, "NaN"),
        (written(np.save, RAMP * 1j), {}, "complex"),
        (written(np.save, np.ones(9)), {}, "give one image"),
        (written(np.save, np.ones((9, 9, 9))), {}, "give one image"),
        ("nowhere.png", {}, "Cannot open nowhere.png"),
        (None, {}, "give a path"),
        (RAMP, {"size": 0}, "size cannot be"),
        (RAMP, {"size": 10**6}, "over the limit"),
        (RAMP, {"crop": (0.5, 0, 0.5, 1)}, "crop cannot be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_pictures_are_refused_by_cause(content, how, message):
    with pytest.raises(InputError, match=message):
        load_image(content, **how)


def test_many_images_come_from_a_folder_or_a_stack(tmp_path):
    import scipy.io

    stack = np.array([RAMP, RAMP / 2, 1 - RAMP])
    np.savez(tmp_path / "stack.npz", images=np.uint8(np.rint(255 * stack)), labels=np.arange(3))
    scipy.io.savemat(tmp_path / "stack.mat", {"faces": np.moveaxis(stack, 0, 2)})
    for index, image in enumerate(stack):
        Image.fromarray(np.uint8(np.rint(255 * image))).save(tmp_path / f"{index}.png")
    for path in (tmp_path, tmp_path / "stack.npz", tmp_path / "stack.mat"):
        assert np.abs(load_images(path) - stack).max() < 0.003
    GREY.resize((9, 9)).save(tmp_path / "small.png")
    assert load_images(tmp_path, 8).shape == (4, 8, 8)
    with pytest.raises(InputError, match="differ in size"):
        load_images(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_tiff_is_turned_as_a_shallow_one_is(orientation):
    shallow, tag = np.array(GREY), [(0x0112, "H", 1, orientation, True)]
    deep = written(tifffile.imwrite, np.dstack([shallow] * 3) * np.uint16(257), extratags=tag)
    assert load_image(deep) == pytest.approx(load_image(written(tifffile.imwrite, shallow, extratags=tag)))


def test_a_deep_tiff_of_inks_is_not_taken_for_a_transparent_one():
    inks = np.uint16(np.dstack([0 * RAMP] * 3 + [1 - RAMP]) * 65535)
    assert np.abs(load_image(written(tifffile.imwrite, inks, photometric="separated")) - RAMP).max() < 0.01


@pytest.mark.parametrize("stored", [np.uint16(RAMP * 65535), np.float32(RAMP)])
def test_deep_tiffs_with_lzw_compression(stored):
    assert np.abs(load_image(encoded(Image.fromarray(stored), "TIFF", compression="tiff_lzw")) - RAMP).max() < 1e-4


def test_an_open_file_can_be_read_twice(tmp_path):
    GREY.save(tmp_path / "ramp.png")
    with (tmp_path / "ramp.png").open("rb") as stream:
        assert np.array_equal(load_image(stream), load_image(stream))

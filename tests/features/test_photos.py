import numpy as np
import pytest
from PIL import ExifTags, Image

from tfpivot.data import photos
from tfpivot.data.photos import open_photo
from tfpivot.errors import UserError


@pytest.mark.parametrize(
    ("name", "mode", "stored", "shown"),
    [
        ("rgb.jpg", "RGB", (200, 40, 10), (200, 40, 10)),
        ("rgb.webp", "RGB", (200, 40, 10), (200, 40, 10)),
        ("grey.jpg", "L", 90, (90, 90, 90)),
        ("cmyk.jpg", "CMYK", (255, 0, 0, 0), (0, 255, 255)),
        ("deep.png", "I;16", 0x5A00, (90, 90, 90)),
        ("bits.png", "1", 1, (255, 255, 255)),
        ("clear.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("veiled.png", "LA", (0, 128), (127, 127, 127)),
    ],
)
def test_every_kind_of_photo_becomes_the_rgb_that_a_viewer_shows(
    tmp_path, name, mode, stored, shown
):
    Image.new(mode, (16, 8), stored).save(tmp_path / name)
    photo = open_photo(tmp_path / name)
    assert (photo.mode, photo.size) == ("RGB", (16, 8))
    np.testing.assert_allclose(photo.getpixel((4, 4)), shown, atol=3)


def test_a_transparent_palette_entry_is_white(tmp_path):
    Image.new("P", (4, 4), 0).save(tmp_path / "p.png", transparency=0)
    assert open_photo(tmp_path / "p.png").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_a_photo_is_turned_as_its_exif_says(tmp_path, name):
    stored = Image.new("RGB", (64, 32))
    stored.paste("white", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # the left edge is the top
    stored.save(tmp_path / name, exif=exif)
    photo = open_photo(tmp_path / name)
    assert photo.size == (32, 64)
    assert photo.getpixel((16, 8))[0] > 240 and photo.getpixel((16, 56))[0] < 15


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_truncated_photo_is_refused(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UserError, match=f"{name}: not a readable"):
        open_photo(path)


def test_other_formats_are_not_decoded(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.jpg", format="TIFF")
    with pytest.raises(UserError, match="not a readable"):
        open_photo(tmp_path / "a.jpg")


def test_the_pixel_limit_is_enforced(tmp_path, monkeypatch):
    Image.new("L", (11, 10)).save(tmp_path / "a.png")
    monkeypatch.setattr(photos, "MAX_PIXELS", 100)
    with pytest.raises(UserError, match="more than 100 pixels"):
        open_photo(tmp_path / "a.png")

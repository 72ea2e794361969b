import numpy as np
import pytest

from tfpivot.corpus.image_features import load_features, picture_names
from tfpivot.errors import UserError


def test_a_folder_is_searched_at_any_depth_for_visible_photos(tmp_path):
    for name in ("b.JPG", "a/z.webp", "a/deep/c.png", "notes.txt", "._b.JPG", ".cache/d.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "linked").symlink_to(tmp_path / "a/deep")
    assert picture_names(tmp_path) == ["a/deep/c.png", "a/z.webp", "b.JPG", "linked/c.png"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["é.jpg", "a.jpg"], None), ([b"b.jpg", b"a.jpg"], ["b.jpg", "a.jpg"]), ([7, 3], ["7", "3"])],
)
def test_a_users_own_file_of_any_width_is_read(tmp_path, names, expected):
    vectors = np.arange(2 * 4096).reshape(2, 4096).astype(np.float64)
    np.savez_compressed(tmp_path / "own.npz", names=names, features=vectors)
    features = load_features(tmp_path / "own.npz")
    assert features.names == picture_names(tmp_path / "own.npz") == (expected or names)
    assert features.vectors.dtype == np.float32
    np.testing.assert_array_equal(features.vectors, vectors)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"names": np.array(["a", "b"], dtype=object)}, "pickled"),
        ({"names": ["a", "b", "c"]}, "3 names but 2 rows"),
        ({"names": ["a", "a"]}, "'a' occurs 2 times"),
        ({"names": []}, "no pictures"),
        ({"names": [["a"], ["b"]]}, "list of strings"),
        ({"features": [[0.0], [np.nan]]}, "NaN or infinity.*'b'"),
        ({"features": [[1e300], [0.0]]}, "NaN or infinity.*'a'"),
        ({"features": [1.0, 2.0]}, "table of numbers"),
        ({"features": None}, "no `features` array; it holds names"),
        ({"tfpivot_format": 2}, "format 2"),
    ],
)
def test_bad_contents_are_refused_by_name(tmp_path, arrays, message):
    arrays = {"names": ["a", "b"], "features": np.ones((2, 3))} | arrays
    np.savez(tmp_path / "bad.npz", **{key: a for key, a in arrays.items() if a is not None})
    with pytest.raises(UserError, match=f"bad.npz.*{message}"):
        load_features(tmp_path / "bad.npz")


def test_missing_truncated_and_damaged_files_are_refused(tmp_path):
    path = tmp_path / "f.npz"
    with pytest.raises(UserError, match="no such"):
        picture_names(path)
    np.savez(path, names=["a"], features=np.ones((1, 1000)))
    whole = path.read_bytes()
    path.write_bytes(whole[:4000])
    with pytest.raises(UserError, match="not a complete"):
        load_features(path)
    path.write_bytes(whole[:4000] + b"flipped!" + whole[4008:])
    with pytest.raises(UserError, match="damaged"):
        load_features(path)

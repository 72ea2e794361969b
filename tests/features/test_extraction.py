import logging
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tfpivot import cli, runtime
from tfpivot.corpus.image_features import load_features, load_origin
from tfpivot.data import backbones, extraction
from tfpivot.data.extraction import extract_features
from tfpivot.errors import UserError

KILLED_AT_THE_THIRD_BATCH = """
import os, signal, sys
from pathlib import Path
from tfpivot.data import backbones, extraction

pixels, batches = backbones.load_backbone("pixels"), []

def encode(batch):
    batches.append(batch)
    if len(batches) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return pixels.encode(batch)

extraction.PHOTOS_PER_PART = 2
extraction.load_backbone = lambda name: backbones.Backbone(pixels.side, encode)
extraction.extract_features(Path(sys.argv[1]), Path(sys.argv[2]), "pixels")
"""


def paint(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (20, 30, 3), np.uint8)).save(path)


@pytest.fixture
def folder(tmp_path):
    for index in range(6):
        paint(tmp_path / f"photos/{index}.png", index)
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "features.npz"


@pytest.fixture
def loads(monkeypatch):
    """For each load of a backbone, the number of photos that it went on to encode."""
    counts = []

    def load(name):
        real = backbones.load_backbone(name)
        counts.append(0)

        def encode(batch):
            counts[-1] += len(batch)
            return real.encode(batch)

        return backbones.Backbone(real.side, encode)

    monkeypatch.setattr(extraction, "load_backbone", load)
    return counts


def assert_as_if_fresh(folder, out):
    fresh = extract_features(folder, out.with_name("fresh.npz"), "pixels")
    assert load_features(out).names == fresh.names
    np.testing.assert_array_equal(load_features(out).vectors, fresh.vectors)


def test_the_verb_writes_names_features_and_backbone(folder, out, capsys, monkeypatch):
    monkeypatch.setattr(cli, "show_progress", lambda: None)
    cli.main(["features", str(folder), "--out", str(out), "--backbone", "pixels"])
    assert "6 photos" in capsys.readouterr().out
    with np.load(out) as stored:
        assert stored["names"].tolist() == [f"{index}.png" for index in range(6)]
        assert len(np.unique(stored["features"], axis=0)) == 6
    assert load_origin(out).backbone == "pixels"


def test_unreadable_photos_are_named_and_an_unchanged_folder_costs_no_load(
    folder, out, loads, caplog, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("tfpivot"), "propagate", True)
    (folder / "2.png").write_bytes(b"not a picture")
    (folder / "gone.jpg").symlink_to(folder / "nowhere")
    assert extract_features(folder, out, "pixels").names == [f"{n}.png" for n in (0, 1, 3, 4, 5)]
    assert "2.png" in caplog.text and "gone.jpg" in caplog.text
    written = out.stat().st_ino
    extract_features(folder, out, "pixels")
    assert loads == [5] and out.stat().st_ino == written


def test_only_new_and_changed_photos_are_redone(folder, out, loads):
    extract_features(folder, out, "pixels")
    paint(folder / "1.png", 100)
    paint(folder / "more/new.png", 101)
    (folder / "3.png").rename(folder / "renamed.png")
    (folder / "4.png").unlink()
    extract_features(folder, out, "pixels")
    assert loads == [6, 2]
    assert_as_if_fresh(folder, out)


def test_a_killed_run_resumes(folder, out, loads):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_THIRD_BATCH, folder, out])
    assert killed.returncode == -signal.SIGKILL and not out.exists()
    extract_features(folder, out, "pixels")
    assert loads == [2] and not list(out.parent.glob("*.parts"))
    assert_as_if_fresh(folder, out)


def test_no_other_file_is_overwritten(folder, out, tmp_path):
    def refused(images, backbone, message):
        before = out.read_bytes()
        with pytest.raises(UserError, match=message):
            extract_features(images, out, backbone)
        assert out.read_bytes() == before

    extract_features(folder, out, "pixels")
    refused(folder, backbones.DEFAULT_BACKBONE, "holds features from pixels")
    paint(tmp_path / "others/x.png", 100)
    refused(tmp_path / "others", "pixels", "other photos")
    np.savez(out, names=["0.png"], features=np.ones((1, 3)))
    refused(folder, "pixels", "not written by tfpivot")
    out.write_text("notes")
    refused(folder, "pixels", "cannot be read as features")


def test_a_folder_without_photos_is_refused(tmp_path, out):
    with pytest.raises(UserError, match="no readable"):
        extract_features(tmp_path, out)
    assert not out.exists()


def test_an_unknown_preset_is_refused(folder, out):
    with pytest.raises(UserError, match="Cannot load the backbone 'no_such_preset'"):
        extract_features(folder, out, "no_such_preset")


def test_a_resnet_preset_gives_its_mean_activation(folder, out, tmp_path):
    runtime.start_tensorflow()
    import keras_hub

    network = keras_hub.models.ResNetBackbone([64], [3], [64], [1], [1], block_type="basic_block")
    network.save_to_preset(str(tmp_path / "preset"))
    features = extract_features(folder, out, str(tmp_path / "preset"))
    photo = Image.open(folder / "0.png").resize((224, 224), Image.Resampling.BILINEAR)
    scaled = (np.asarray(photo) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = network(scaled[None]).numpy().mean(axis=(0, 1, 2))
    np.testing.assert_allclose(features.vectors[0], expected, atol=1e-4)


def test_the_default_backbone_reproduces_the_reference_vectors(shared_data, out):
    reference = load_features(shared_data / "multi30k-images/dinov2-small.npz")
    ours = extract_features(shared_data / "multi30k-images/photos", out)
    theirs = reference.vectors[[reference.names.index(name) for name in ours.names]]
    lengths = np.linalg.norm(ours.vectors, axis=1) * np.linalg.norm(theirs, axis=1)
    cosines = (ours.vectors * theirs).sum(axis=1) / lengths
    print(f"minimum cosine {cosines.min():.6f}")
    assert len(cosines) == 100 and cosines.min() >= 0.99

import json
import shutil

import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tests.deploy.stand_in import DIRECTIONS, publish_stand_in
from tfpivot.deploy import exports
from tfpivot.deploy.translator import open_translator
from tfpivot.deploy.versions import MANIFEST, latest_version, read_manifest, resolve_version
from tfpivot.errors import UserError


def test_an_export_has_a_manifest_and_a_warmup_request_per_signature(stand_in_run):
    version = stand_in_run / "export" / "1"
    assert read_manifest(version) == (DIRECTIONS, {"method": "stand-in"})
    records = tf.data.TFRecordDataset(str(version / "assets.extra/tf_serving_warmup_requests"))
    logs = [PredictionLog.FromString(record.numpy()) for record in records]
    signatures = {log.predict_log.request.model_spec.signature_name for log in logs}
    assert signatures == {"de_to_en", "en_to_de", "serving_default"}


def test_versions_count_as_numbers(own_export):
    (own_export / "1").rename(own_export / "9")
    (own_export / "notes").mkdir()
    assert publish_stand_in(own_export) == own_export / "10" == latest_version(own_export)


def test_a_failed_export_is_never_seen_and_leaves_nothing(own_export, monkeypatch):
    def fail(path):
        assert latest_version(own_export).name == "1"
        raise OSError("No space left on device")

    monkeypatch.setattr(exports, "_sync", fail)
    with pytest.raises(OSError, match="No space"):
        publish_stand_in(own_export)
    assert [path.name for path in own_export.iterdir()] == ["1"]


def test_a_run_its_export_folder_and_a_version_all_resolve(stand_in_run):
    version = stand_in_run / "export" / "1"
    assert {resolve_version(path) for path in (stand_in_run, version.parent, version)} == {version}


def test_a_wrong_model_argument_names_the_cure(tmp_path):
    with pytest.raises(UserError, match="no such folder"):
        open_translator(tmp_path / "absent")
    with pytest.raises(UserError, match="holds no model"):
        open_translator(tmp_path)
    (tmp_path / "config.yaml").touch()
    with pytest.raises(UserError, match="tfpivot export"):
        open_translator(tmp_path)
    with pytest.raises(UserError, match="grpc://host:port/name"):
        open_translator("grpc://no-port")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (MANIFEST, json.dumps({"format": 2}), "Upgrade"),
        (MANIFEST, "{", "damaged"),
        ("saved_model.pb", "half a fi", "does not load"),
    ],
)
def test_a_damaged_or_newer_export_is_refused(own_export, file, content, message):
    (own_export / "1" / file).write_text(content)
    with pytest.raises(UserError, match=message):
        open_translator(own_export)


def test_one_changed_bit_in_any_file_is_refused(own_export):
    files = [path for path in own_export.rglob("*") if path.is_file()]
    files.remove(own_export / "1" / MANIFEST)
    assert len(files) >= 4
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(UserError, match=f"{path.name} is damaged"):
            open_translator(own_export)
        path.unlink()
        with pytest.raises(UserError, match="missing|holds no model"):
            open_translator(own_export)
        path.write_bytes(whole)


def test_an_export_without_checksums_loads_unless_tensorflow_cannot_read_it(own_export):
    path = own_export / "1" / MANIFEST
    manifest = json.loads(path.read_text())
    del manifest["sha256"]
    path.write_text(json.dumps(manifest))
    with open_translator(own_export) as translator:
        assert translator.translate(["a"], DIRECTIONS[0])[0].text == "A"
    (own_export / "1" / "saved_model.pb").write_text("half a fi")
    with pytest.raises(UserError, match="does not load"):
        open_translator(own_export)


def test_what_a_killed_export_left_is_cleared_and_one_under_way_is_not(own_export):
    with exports.partial_version(own_export) as under_way:
        (own_export / ".partial-killed" / "variables").mkdir(parents=True)
        (own_export / ".partial-killed.lock").touch()
        with exports.partial_version(own_export):
            assert under_way.is_dir()
    assert [path.name for path in own_export.iterdir()] == ["1"]


def test_a_saved_model_that_is_not_ours_is_refused(own_export):
    shutil.rmtree(own_export / "1" / "assets.extra")
    with pytest.raises(UserError, match="missing"):
        open_translator(own_export)

"""What a client may rely on under both the built-in server and TF Serving."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import tensorflow as tf
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest

from tests.deploy import servers
from tests.deploy.stand_in import DIRECTIONS, QUESTION_FLAGS, REFUSED_TEXTS, TOO_MANY_TOKENS
from tfpivot.deploy.tensors import predict_request
from tfpivot.deploy.translator import open_translator
from tfpivot.text import limits

needs_binary = pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH"
)


@pytest.fixture(scope="module", params=["built_in", pytest.param("tf_serving", marks=needs_binary)])
def serve(request):
    return getattr(servers, request.param)


@pytest.fixture(scope="module")
def server(serve, stand_in_run, tmp_path_factory):
    export = shutil.copytree(stand_in_run / "export", tmp_path_factory.mktemp("served") / "export")
    with serve(export) as caller:
        yield caller


def failure(method, request):
    with pytest.raises(grpc.RpcError) as caught:
        method(request, timeout=60)
    return caught.value


def test_predict_answers_in_order_and_names_what_answered(server):
    reply = server.prediction.Predict(predict_request("tfpivot", "", [b"ab", b"", "cü".encode()]))
    assert tf.make_ndarray(reply.outputs["translation"]).tolist() == [b"AB", b"", "Cü".encode()]
    assert reply.outputs["score"].float_val == [-2, 0, -3]
    spec = reply.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == ("tfpivot", 1, "serving_default")


def test_the_signature_picks_the_direction(server):
    assert server.translate(b"Ab", signature="en_to_de") == [b"ab"]


def test_output_filter_and_a_named_version(server):
    request = predict_request("tfpivot", "de_to_en", [b"a"])
    request.model_spec.version.value = 1
    request.output_filter.append("score")
    assert list(server.prediction.Predict(request).outputs) == ["score"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [({"string_val": [b"a"]}, [b"A", b"A"]), ({"tensor_content": b"\x01\x02abc"}, [b"A", b"BC"])],
)
def test_the_compact_forms_of_a_tensor(server, values, expected):
    request = predict_request("tfpivot", "", [])
    tensor = request.inputs["text"]
    tensor.MergeFrom(type(tensor)(**values))
    tensor.tensor_shape.dim[0].size = 2
    assert server.prediction.Predict(request).outputs["translation"].string_val == expected


def set_input(name, value):
    return lambda request: request.inputs[name].CopyFrom(tf.make_tensor_proto(value))


def set_spec(**fields):
    return lambda request: request.model_spec.CopyFrom(type(request.model_spec)(**fields))


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda request: request.ClearField("model_spec"), StatusCode.INVALID_ARGUMENT),
        (set_spec(name=""), StatusCode.INVALID_ARGUMENT),
        (set_spec(name="other"), StatusCode.NOT_FOUND),
        (set_spec(name="tfpivot", version={"value": 7}), StatusCode.NOT_FOUND),
        (set_spec(name="tfpivot", version_label="stable"), StatusCode.INVALID_ARGUMENT),
        (set_spec(name="tfpivot", signature_name="fr_to_en"), StatusCode.FAILED_PRECONDITION),
        (lambda request: request.ClearField("inputs"), StatusCode.INVALID_ARGUMENT),
        (set_input("extra", ["a"]), StatusCode.INVALID_ARGUMENT),
        (set_input("text", [1.5]), StatusCode.INVALID_ARGUMENT),
        (set_input("text", "a scalar"), StatusCode.INVALID_ARGUMENT),
        (lambda request: request.output_filter.append("other"), StatusCode.INVALID_ARGUMENT),
        (lambda request: request.output_filter.extend(["score"] * 2), StatusCode.INVALID_ARGUMENT),
        (set_input("text", ["a"] * (limits.MAX_BATCH_TEXTS + 1)), StatusCode.INVALID_ARGUMENT),
    ],
)
def test_predict_status_codes(server, spoil, code):
    request = predict_request("tfpivot", "de_to_en", [b"a"])
    spoil(request)
    assert failure(server.prediction.Predict, request).code() == code


@pytest.mark.parametrize(("text", "reason"), REFUSED_TEXTS)
def test_a_client_that_asks_for_flags_has_only_the_faulty_text_refused(server, text, reason):
    request = predict_request("tfpivot", "", [b"fine", text])
    request.output_filter.extend(["translation", "flags"])
    outputs = server.prediction.Predict(request).outputs
    assert outputs["translation"].string_val == [b"FINE", b""]
    assert outputs["flags"].string_val == [b"", f"refused,{reason}".encode()]


@pytest.mark.parametrize(
    "texts",
    [
        [b"a"] * (limits.MAX_BATCH_TEXTS + 1),
        [b"fine", TOO_MANY_TOKENS.encode()],
    ],
)
def test_input_past_a_limit_is_refused_with_the_reason(server, texts):
    error = failure(server.prediction.Predict, predict_request("tfpivot", "", texts))
    assert error.code() == StatusCode.INVALID_ARGUMENT
    assert "[tfpivot: " in error.details()


def test_input_at_the_limits_is_taken(server):
    assert len(server.translate(*[b"a"] * limits.MAX_BATCH_TEXTS)) == limits.MAX_BATCH_TEXTS
    count = limits.MAX_REQUEST_BYTES // limits.MAX_TEXT_BYTES
    assert len(server.translate(*[b"a" * limits.MAX_TEXT_BYTES] * count)) == count


def test_metadata(server):
    request = GetModelMetadataRequest(model_spec={"name": "tfpivot"})
    assert (
        failure(server.prediction.GetModelMetadata, request).code() == StatusCode.INVALID_ARGUMENT
    )
    request.metadata_field.append("signature_def")
    reply = server.prediction.GetModelMetadata(request)
    found = SignatureDefMap()
    assert reply.metadata["signature_def"].Unpack(found)
    assert {"de_to_en", "en_to_de", "serving_default"} <= set(found.signature_def)
    assert set(found.signature_def["de_to_en"].outputs) == {"translation", "score", "flags"}
    assert reply.model_spec.version.value == 1


def test_status(server):
    assert server.states() == {1: "AVAILABLE"}
    for spec in [{"name": "other"}, {"name": "tfpivot", "version": {"value": 7}}]:
        request = GetModelStatusRequest(model_spec=spec)
        assert failure(server.models.GetModelStatus, request).code() == StatusCode.NOT_FOUND


def test_health(server):
    check = health_pb2_grpc.HealthStub(server.channel).Check
    assert check(health_pb2.HealthCheckRequest()).status == health_pb2.HealthCheckResponse.SERVING
    unknown = health_pb2.HealthCheckRequest(service="other")
    assert failure(check, unknown).code() == StatusCode.NOT_FOUND


@pytest.mark.parametrize(
    "rows", [["a", "bü"], [{"text": "a"}, {"text": "bü"}], [{"b64": "YQ=="}, "bü"]]
)
def test_rest_rows(server, rows):
    expected = [
        {"translation": "A", "score": -1, "flags": ""},
        {"translation": "Bü", "score": -3, "flags": ""},
    ]
    assert server.rest("tfpivot:predict", {"instances": rows}) == (200, {"predictions": expected})


@pytest.mark.parametrize("column", [["Ab"], {"text": ["Ab"]}])
def test_rest_columns(server, column):
    body = {"signature_name": "en_to_de", "inputs": column}
    expected = {"outputs": {"translation": ["ab"], "score": [-2], "flags": [""]}}
    assert server.rest("tfpivot/versions/1:predict", body) == (200, expected)


def test_rest_status_and_metadata(server):
    ok = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    assert server.rest("tfpivot") == (200, {"model_version_status": [ok]})
    _, metadata = server.rest("tfpivot/metadata")
    assert metadata["model_spec"] == {"name": "tfpivot", "signature_name": "", "version": "1"}
    text = metadata["metadata"]["signature_def"]["signature_def"]["de_to_en"]["inputs"]["text"]
    assert text["dtype"] == "DT_STRING"
    assert text["tensor_shape"] == {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("other", None, 404),
        ("other/metadata", None, 404),
        ("other:predict", {"instances": ["a"]}, 404),
        ("tfpivot/versions/7:predict", {"instances": ["a"]}, 404),
        ("tfpivot/labels/stable:predict", {"instances": ["a"]}, 400),
        ("tfpivot:predict", None, 400),
        ("tfpivot:predict", "{", 400),
        ("tfpivot:predict", ["a"], 400),
        ("tfpivot:predict", {}, 400),
        ("tfpivot:predict", {"instances": []}, 400),
        ("tfpivot:predict", {"instances": [1]}, 400),
        ("tfpivot:predict", {"instances": ["\ud800"]}, 400),
        ("tfpivot:predict", {"instances": [{"words": "a"}]}, 400),
        ("tfpivot:predict", {"instances": ["a"], "inputs": ["a"]}, 400),
        ("tfpivot:predict", {"instances": ["a"], "signature_name": "fr_to_en"}, 400),
        ("tfpivot:predict", {"instances": [TOO_MANY_TOKENS]}, 400),
    ],
)
def test_rest_errors(server, path, body, status):
    code, reply = server.rest(path, body)
    assert (code, list(reply)) == (status, ["error"])


def test_flags_reach_every_client(server):
    _, reply = server.rest("tfpivot:predict", {"inputs": ["a", "b?"]})
    assert reply["outputs"]["flags"] == ["", ",".join(QUESTION_FLAGS)]
    with open_translator(server.url) as translator:
        found = translator.translate(["a", "b?"], ("de", "en"))
    assert [each.flags for each in found] == [(), QUESTION_FLAGS]


def test_our_client(server):
    with open_translator(server.url) as translator:
        found = translator.translate(["a"] * 300 + [TOO_MANY_TOKENS, "b"], ("de", "en"))
        assert translator.directions == DIRECTIONS
    assert [each.text for each in found] == ["A"] * 300 + ["", "B"]
    assert found[300].refusal == "a sentence's tokens are too many"


def test_a_new_version_takes_over_with_no_failed_or_crossed_reply(
    serve, own_export, second_version
):
    over = threading.Event()

    def keep_asking(client):
        signature, change = [("de_to_en", bytes.upper), ("en_to_de", bytes.lower)][client % 2]
        text = b"Client %d." % client
        while not over.wait(0.01):
            (translation,) = server.translate(text, signature=signature)
            assert translation.removesuffix(b"2") == change(text)

    with serve(own_export) as server, ThreadPoolExecutor(6) as pool:
        clients = pool.map(keep_asking, range(6))
        try:
            servers.add_version(own_export, second_version)
            servers.eventually(lambda: server.states() == {1: "END", 2: "AVAILABLE"})
        finally:
            over.set()
        list(clients)
        assert server.translate(b"a") == [b"A2"]

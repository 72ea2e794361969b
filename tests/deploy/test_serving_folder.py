import runpy
from importlib.metadata import version

import pytest
from google.protobuf import descriptor_pool, message_factory, text_format, wrappers_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from tests.deploy.servers import COMPOSED, SERVING
from tfpivot.deploy import client
from tfpivot.text import limits

FLAGS = dict(each.split("=") for each in COMPOSED["command"])
BATCHING_FIELDS = [
    "max_batch_size",
    "batch_timeout_micros",
    "max_enqueued_batches",
    "num_batch_threads",
    "max_execution_batch_size",
]


@pytest.fixture(scope="module")
def unshipped():
    """tensorflow-serving-api ships neither session_bundle_config.proto nor
    monitoring_config.proto, so the fields that we set are declared here as they are there."""

    def message(name, **fields):
        declared = [{"name": k, "number": n, **v} for n, (k, v) in enumerate(fields.items(), 1)]
        return {"name": name, "field": declared}

    integer = {"type_name": ".google.protobuf.Int64Value"}
    messages = [
        message(
            "BatchingParameters",
            enable_large_batch_splitting={"type_name": ".google.protobuf.BoolValue"},
            **dict.fromkeys(BATCHING_FIELDS, integer),
        ),
        message("PrometheusConfig", enable={"type": "TYPE_BOOL"}, path={"type": "TYPE_STRING"}),
        message("MonitoringConfig", prometheus_config={"type_name": ".PrometheusConfig"}),
    ]
    pool = descriptor_pool.DescriptorPool()
    wrappers = pool.AddSerializedFile(wrappers_pb2.DESCRIPTOR.serialized_pb)
    pool.Add(FileDescriptorProto(name="c.proto", dependency=[wrappers.name], message_type=messages))
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))()


def parse(flag, message):
    path = FLAGS[flag]
    return text_format.Parse((SERVING / path.removeprefix("/config/")).read_text(), message)


def test_the_model_config_serves_the_mounted_export():
    (model,) = parse("--model_config_file", ModelServerConfig()).model_config_list.config
    assert (model.name, model.base_path) == ("tfpivot", COMPOSED["volumes"][0]["target"])


def test_batching_takes_exactly_what_the_graph_takes(unshipped):
    batching = parse("--batching_parameters_file", unshipped("BatchingParameters"))
    assert batching.max_batch_size.value == limits.MAX_BATCH_TEXTS


def test_no_merged_batch_can_fail_over_a_limit_on_requests(unshipped):
    batching = parse("--batching_parameters_file", unshipped("BatchingParameters"))
    merged = batching.max_execution_batch_size.value
    assert batching.enable_large_batch_splitting.value
    assert merged * limits.MAX_TEXT_BYTES <= limits.MAX_REQUEST_BYTES
    assert merged * limits.MAX_TEXT_TOKENS <= limits.MAX_REQUEST_TOKENS
    assert merged * batching.max_enqueued_batches.value >= 32 * client.REQUEST_TEXTS


def test_32_clients_fit_and_tensorflow_is_set_up_as_ours_is():
    assert min(int(FLAGS["--grpc_max_threads"]), int(FLAGS["--rest_api_num_threads"])) > 32
    assert FLAGS["--tensorflow_intra_op_parallelism"] == "1"
    assert COMPOSED["environment"] == {"TF_ENABLE_ONEDNN_OPTS": "0"}


def test_prometheus_is_on(unshipped):
    assert parse("--monitoring_config_file", unshipped("MonitoringConfig")).prometheus_config.enable


def test_the_image_matches_our_pins_and_is_private():
    assert COMPOSED["image"] == f"tensorflow/serving:{version('tensorflow-serving-api')}"
    assert [port.split(":")[0] for port in COMPOSED["ports"]] == ["127.0.0.1"] * 2
    assert all(volume["read_only"] for volume in COMPOSED["volumes"])


def test_the_example_client(built_in_server):
    translate = runpy.run_path(str(SERVING / "client.py"))["translate"]
    address = f"127.0.0.1:{built_in_server.port}"
    assert translate(address, "tfpivot", "en_to_de", ["Aü", "B"]) == ["aü", "b"]

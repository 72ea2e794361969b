"""Starting either server, and calling it as any client would."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import grpc
import yaml
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, ModelVersionStatus

from tfpivot.deploy.exports import rename_to_next_version
from tfpivot.deploy.server import start_server
from tfpivot.deploy.tensors import predict_request

SERVING = Path(__file__).resolve().parents[2] / "serving"
COMPOSED = yaml.safe_load((SERVING / "compose.yaml").read_text())["services"]["tf-serving"]


class Caller:
    def __init__(self, port, rest_port):
        self.url = f"grpc://127.0.0.1:{port}/tfpivot"
        self.rest_port = rest_port
        self.channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
        self.prediction = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(self.channel)

    def translate(self, *texts, signature="de_to_en"):
        reply = self.prediction.Predict(predict_request("tfpivot", signature, texts), timeout=60)
        return reply.outputs["translation"].string_val[:]

    def states(self):
        request = GetModelStatusRequest(model_spec={"name": "tfpivot"})
        found = self.models.GetModelStatus(request, timeout=60).model_version_status
        return {each.version: ModelVersionStatus.State.Name(each.state) for each in found}

    def rest(self, path, body=None, headers=None):
        return self.json(f"/v1/models/{path}", body, headers)

    def json(self, path, body=None, headers=None):
        response, content = self.http(path, body, headers)
        assert response.getheader("Content-Type").startswith("application/json")
        return response.status, json.loads(content)

    def http(self, path, body=None, headers=None):
        headers = headers or {}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        with closing(http.client.HTTPConnection("127.0.0.1", self.rest_port, timeout=60)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            response = link.getresponse()
            return response, response.read()

    def close(self):
        self.channel.close()


@contextmanager
def built_in(export_root, **options):
    with (
        start_server(export_root, port=0, rest_port=0, **options) as server,
        closing(Caller(server.port, server.rest_port)) as caller,
    ):
        yield caller


@contextmanager
def tf_serving(export_root):
    """With the flags and configs of serving/. The binary listens on every interface."""
    configs = shutil.copytree(SERVING, export_root.parent / "config")
    models = configs / "models.config"
    models.write_text(models.read_text().replace("/models/tfpivot", str(export_root)))
    port, rest_port = free_ports(2)
    flags = [
        flag.replace("8500", "{0}").replace("8501", "{1}").replace("=/config", "={2}")
        for flag in COMPOSED["command"]
    ]
    command = [*COMPOSED["entrypoint"], *(f.format(port, rest_port, configs) for f in flags)]
    with (
        subprocess.Popen(command, env=os.environ | COMPOSED["environment"]) as process,
        closing(Caller(port, rest_port)) as caller,
    ):
        try:
            eventually(lambda: caller.states() and caller.rest("tfpivot")[0] == 200)
            yield caller
        finally:
            process.terminate()


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def add_version(export_root, version):
    return rename_to_next_version(shutil.copytree(version, export_root / ".next"))


def eventually(condition):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(grpc.RpcError, ConnectionError):
            if condition():
                return
        time.sleep(0.05)
    raise AssertionError("it never happened")

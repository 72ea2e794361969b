"""TF Serving's REST routes: predict, status and metadata."""

import base64
import functools
import re
from typing import Any

from aiohttp import web
from google.protobuf.json_format import MessageToDict
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from tfpivot.deploy.server.http import json_object
from tfpivot.deploy.server.service import (
    Service,
    invalid,
)
from tfpivot.deploy.tensors import string_tensor

_ROUTE = re.compile(
    r"/v1/models/(?P<name>[^/:]+)"
    r"(/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>:predict|/metadata|)",
    re.IGNORECASE,
)

_as_json = functools.partial(
    MessageToDict, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
)


def routes(service: Service) -> list[web.RouteDef]:
    async def handle(request: web.Request) -> web.Response:
        return web.json_response(await _route(service, request))

    return [web.route("*", "/v1/{path:.*}", handle)]


async def _route(service: Service, request: web.Request) -> dict[str, Any]:
    if route := _ROUTE.fullmatch(request.path):
        spec = ModelSpec(name=route["name"], version_label=route["label"])
        if route["version"]:
            spec.version.value = int(route["version"])
        match request.method, route["action"].lower():
            case "POST", ":predict":
                return await _predict(service, spec, await json_object(request))
            case "GET", "/metadata":
                return await _metadata(service, spec)
            case "GET", "":
                return _as_json(await service.status(GetModelStatusRequest(model_spec=spec)))
    raise invalid(f"Malformed request: {request.method} {request.path}")


async def _metadata(service: Service, spec: ModelSpec) -> dict[str, Any]:
    request = GetModelMetadataRequest(model_spec=spec, metadata_field=["signature_def"])
    response = await service.metadata(request)
    signatures = SignatureDefMap.FromString(response.metadata["signature_def"].value)
    return {
        "model_spec": _as_json(response.model_spec),
        "metadata": {"signature_def": _as_json(signatures)},
    }


async def _predict(service: Service, spec: ModelSpec, body: dict[str, Any]) -> dict[str, Any]:
    signature = body.get("signature_name", "")
    if not isinstance(signature, str):
        raise invalid("'signature_name' must be a string")
    model = service.find_model(spec)
    if signature and not model.translates(signature):
        raise invalid(f'Serving signature name: "{signature}" not found in signature def')
    spec.signature_name = signature
    texts = [_text(value) for value in _input_values(body)]
    request = PredictRequest(model_spec=spec, inputs={"text": string_tensor(texts)})
    outputs = (await service.predict(request)).outputs
    columns = {
        name: tensor.float_val[:] or [text.decode() for text in tensor.string_val]
        for name, tensor in outputs.items()
    }
    if "inputs" in body:
        return {"outputs": columns}
    rows = zip(*columns.values(), strict=True)
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}


def _input_values(body: dict[str, Any]) -> list[Any]:
    """From the row format, `instances`, or the column format, `inputs`."""
    if ("instances" in body) == ("inputs" in body):
        raise invalid("The body must have either 'instances' or 'inputs'")
    if "inputs" in body:
        column = body["inputs"]
        column = column.get("text") if isinstance(column, dict) else column
        if not isinstance(column, list):
            raise invalid("'inputs' must be a list, or an object with a list named text")
        return column
    rows = body["instances"]
    if not isinstance(rows, list) or not rows:
        raise invalid("'instances' must be a list that is not empty")
    if all(isinstance(row, dict) and list(row) == ["text"] for row in rows):
        return [row["text"] for row in rows]
    return rows


def _text(value: Any) -> bytes:
    try:
        match value:
            case str():
                return value.encode()
            case {"b64": str(encoded), **others} if not others:
                return base64.b64decode(encoded, validate=True)
    except ValueError as error:
        raise invalid(f"A text cannot be read: {error}") from None
    raise invalid('Each text must be a string or {"b64": ...}, and the input is named text')

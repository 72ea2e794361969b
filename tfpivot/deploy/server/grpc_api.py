"""PredictionService, ModelService and the standard health service."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from tfpivot.deploy.server.service import (
    MAX_MESSAGE_BYTES,
    Failure,
    Service,
    invalid,
    stalled_upload,
)
from tfpivot.errors import UserError

UPLOAD_SECONDS = 30.0


@asynccontextmanager
async def serving_grpc(
    service: Service, host: str, port: int, grace_seconds: float
) -> AsyncIterator[int]:
    """Yields the port in use."""
    server = grpc.aio.server(
        handlers=_handlers(service),
        options=[
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port's clients
        ],
    )
    checks = health.aio.HealthServicer()
    for name in ("", "PredictionService", "ModelService"):
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        raise UserError(f"Cannot listen on {host}:{port}. Choose another --port.") from None
    await server.start()
    try:
        yield port
    finally:
        await checks.enter_graceful_shutdown()
        await server.stop(grace_seconds)


def _handlers(service: Service) -> list[grpc.GenericRpcHandler]:
    services = {
        "tensorflow.serving.PredictionService": {
            "Predict": _method(PredictRequest, service.predict),
            "GetModelMetadata": _method(GetModelMetadataRequest, service.metadata),
        },
        "tensorflow.serving.ModelService": {
            "GetModelStatus": _method(GetModelStatusRequest, service.status)
        },
    }
    return [grpc.method_handlers_generic_handler(*each) for each in services.items()]


def _method(kind: type[Message], call: Callable[[Any], Awaitable[Any]]) -> grpc.RpcMethodHandler:
    """On the wire, a unary call is a stream of one message. Taken as such, the message is ours
    to wait for and to parse; the generated code would wait for ever, and answer UNKNOWN."""

    async def answer(_: object, context: grpc.aio.ServicerContext) -> bytes:
        try:
            return (await call(await _receive(kind, context))).SerializeToString()
        except Failure as failure:
            await context.abort(failure.code, str(failure))
            raise

    return grpc.stream_unary_rpc_method_handler(answer)


async def _receive(kind: type[Message], context: grpc.aio.ServicerContext) -> Message:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            raw = await context.read()
        if raw is grpc.aio.EOF:
            raise invalid("The call holds no request")
        return kind.FromString(raw)
    except TimeoutError:
        raise stalled_upload() from None
    except DecodeError:
        raise invalid(f"The message is no {kind.__name__}") from None

"""PredictionService, ModelService and the standard health service."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc

from tfpivot.deploy.server.service import MAX_MESSAGE_BYTES, STOP_GRACE_SECONDS, Failure, Service
from tfpivot.errors import UserError


@asynccontextmanager
async def serving_grpc(service: Service, host: str, port: int) -> AsyncIterator[int]:
    """Yields the port in use."""
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port's clients
        ]
    )
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(
        _Prediction(service), server
    )
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(_Models(service), server)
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
        await server.stop(STOP_GRACE_SECONDS)


class _Prediction(prediction_service_pb2_grpc.PredictionServiceServicer):
    def __init__(self, service: Service) -> None:
        self.Predict = _method(service.predict)
        self.GetModelMetadata = _method(service.metadata)


class _Models(model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, service: Service) -> None:
        self.GetModelStatus = _method(service.status)


def _method(call: Callable[[Any], Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    async def answer(request: Any, context: grpc.aio.ServicerContext) -> Any:
        try:
            return await call(request)
        except Failure as failure:
            await context.abort(failure.code, str(failure))

    return answer

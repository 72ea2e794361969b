"""TF Serving's calls, with its checks and status codes, whichever protocol brought them."""

import logging
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.types_pb2 import DT_STRING
from tensorflow_serving.apis.get_model_metadata_pb2 import (
    GetModelMetadataRequest,
    GetModelMetadataResponse,
    SignatureDefMap,
)
from tensorflow_serving.apis.get_model_status_pb2 import (
    GetModelStatusRequest,
    GetModelStatusResponse,
)
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

from tfpivot.deploy.model import Answer
from tfpivot.deploy.refusals import PREFIX, Refusal, check_text
from tfpivot.deploy.saved_model import DEFAULT_SIGNATURE, SavedModel
from tfpivot.deploy.server.batching import Batcher, Call, QueueFull, Stopping
from tfpivot.deploy.server.watcher import VersionWatcher
from tfpivot.deploy.tensors import output_tensors
from tfpivot.deploy.translation import Translation
from tfpivot.text import limits

log = logging.getLogger(__name__)

# Room for the largest request even when JSON spends six bytes on each of its bytes.
MAX_MESSAGE_BYTES = 8 * limits.MAX_REQUEST_BYTES
OUTPUTS = Answer._fields


class Failure(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        # Messages quote the request, and gRPC has little room for them; TF Serving cuts too.
        super().__init__(message[:1024])
        self.code = code


def invalid(message: str) -> Failure:
    return Failure(StatusCode.INVALID_ARGUMENT, message)


def stalled_upload() -> Failure:
    return Failure(StatusCode.DEADLINE_EXCEEDED, "The upload stalled.")


class Service:
    def __init__(self, name: str, versions: VersionWatcher, batcher: Batcher) -> None:
        self._name = name
        self.versions = versions
        self._batcher = batcher

    async def predict(self, request: PredictRequest) -> PredictResponse:
        model = self.find_model(_model_spec(request))
        signature = request.model_spec.signature_name or DEFAULT_SIGNATURE
        if not model.translates(signature):
            raise Failure(
                StatusCode.FAILED_PRECONDITION, f'Serving signature key "{signature}" not found.'
            )
        outputs = _outputs_wanted(request)
        response = PredictResponse(model_spec=self._served_spec(signature))
        try:
            texts = _texts(request)
            # Only a client that asks for the flags by name is known to read `refused` there.
            if "flags" in request.output_filter:
                results = await self.answer(Call(model, signature), texts)
            else:
                results = await self._all_or_refusal(Call(model, signature), texts)
        except Refusal as refusal:
            raise invalid(f"assertion failed: [{PREFIX}{refusal}]") from None
        except QueueFull:
            raise Failure(
                StatusCode.UNAVAILABLE, "The batch scheduling queue is full. Try again later."
            ) from None
        tensors = output_tensors(results)
        for name in outputs:
            response.outputs[name].CopyFrom(tensors[name])
        return response

    async def answer(self, call: Call, texts: Sequence[bytes]) -> list[Any]:
        """Raises `Failure`, but leaves `Refusal` and `QueueFull` to the caller."""
        try:
            return await self._batcher.answer(call, texts)
        except Stopping:
            raise Failure(StatusCode.UNAVAILABLE, "The server is stopping.") from None
        except tf.errors.OpError as error:
            log.error("The model failed on a request: %s", error.message)
            code = next(code for code in StatusCode if code.value[0] == error.error_code)
            raise Failure(code, "The model failed; see the server's log.") from None

    async def metadata(self, request: GetModelMetadataRequest) -> GetModelMetadataResponse:
        spec = _model_spec(request)
        if set(request.metadata_field) != {"signature_def"}:
            raise invalid("metadata_field must be given, and only signature_def is supported")
        signatures = SignatureDefMap(signature_def=self.find_model(spec).signatures)
        response = GetModelMetadataResponse(model_spec=self._served_spec())
        response.metadata["signature_def"].Pack(signatures)
        return response

    async def status(self, request: GetModelStatusRequest) -> GetModelStatusResponse:
        spec = _model_spec(request)
        known = self.versions.statuses if spec.name == self._name else {}
        numbers = sorted(known, reverse=True)
        which = "any versions"
        if spec.HasField("version"):
            numbers = [number for number in numbers if number == spec.version.value]
            which = f"version {spec.version.value}"
        if not numbers:
            raise Failure(StatusCode.NOT_FOUND, f"Could not find {which} of model {spec.name}")
        return GetModelStatusResponse(model_version_status=[known[number] for number in numbers])

    def find_model(self, spec: ModelSpec) -> SavedModel:
        if not spec.name:
            raise invalid("Missing model name")
        if spec.HasField("version_label"):
            raise invalid(f"Unrecognized servable version label: {spec.version_label}")
        specific = spec.HasField("version")
        if spec.name != self._name or (specific and spec.version.value != self.versions.number):
            wanted = (
                f"Specific({spec.name}, {spec.version.value})"
                if specific
                else f"Latest({spec.name})"
            )
            raise Failure(StatusCode.NOT_FOUND, f"Servable not found for request: {wanted}")
        return self.versions.model

    async def _all_or_refusal(self, call: Call, texts: list[bytes]) -> list[Answer]:
        for text in texts:
            check_text(text)
        answers = await self.answer(call, texts)
        for answer in answers:
            if reason := Translation.of(answer).refusal:
                raise Refusal(reason)
        return answers

    def _served_spec(self, signature: str = "") -> ModelSpec:
        version = {"value": self.versions.number}
        return ModelSpec(name=self._name, version=version, signature_name=signature)


def _model_spec(
    request: PredictRequest | GetModelMetadataRequest | GetModelStatusRequest,
) -> ModelSpec:
    if not request.HasField("model_spec"):
        raise invalid("Missing ModelSpec")
    return request.model_spec


def _outputs_wanted(request: PredictRequest) -> Sequence[str]:
    wanted = list(request.output_filter)
    if not set(wanted) <= set(OUTPUTS) or len(set(wanted)) < len(wanted):
        raise invalid(f"output_filter may name {', '.join(OUTPUTS)} once each, not {wanted}")
    return wanted or OUTPUTS


def _texts(request: PredictRequest) -> list[bytes]:
    """Sizes are checked here as well as in the graph, so that excess never takes up the queue."""
    if list(request.inputs) != ["text"]:
        raise invalid(f"The one input must be named text, but got {sorted(request.inputs)}")
    tensor = request.inputs["text"]
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if tensor.dtype != DT_STRING or len(shape) != 1 or shape[0] < 0:
        raise invalid("The input text must be a string tensor of shape [n]")
    if shape[0] > limits.MAX_BATCH_TEXTS:
        raise Refusal(f"a request may hold {limits.MAX_BATCH_TEXTS:,} texts, not {shape[0]:,}")
    texts = _strings(tensor, shape[0])
    if sum(map(len, texts)) > limits.MAX_REQUEST_BYTES:
        raise Refusal(f"a request may hold {limits.MAX_REQUEST_BYTES:,} bytes of text")
    return texts


def _strings(tensor: TensorProto, count: int) -> list[bytes]:
    if tensor.tensor_content:
        try:
            return tf.io.parse_tensor(tensor.SerializeToString(), tf.string).numpy().tolist()
        except tf.errors.InvalidArgumentError:
            raise invalid("tensor parsing error: text") from None
    values = tensor.string_val[:]
    if len(values) > count:
        raise invalid(f"The input text has shape [{count}] but holds {len(values)} strings")
    # In a TensorProto, the last value stands for all that are left out.
    return values + (values[-1:] or [b""]) * (count - len(values))

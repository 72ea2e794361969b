"""A model behind TF Serving's gRPC API, called with deadlines and bounded retries."""

import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import grpc

from tfpivot.corpus.contents import Direction
from tfpivot.deploy.client_messages import MESSAGES, method, text_input, values
from tfpivot.deploy.model import Answer, output_names
from tfpivot.deploy.refusals import Refusal, refusal_in
from tfpivot.errors import UserError
from tfpivot.text.limits import MAX_TEXT_BYTES

# Small requests end well inside the deadline and leave room for other clients.
REQUEST_TEXTS = 128
REQUEST_BYTES = MAX_TEXT_BYTES

PREDICT_DEADLINE_SECONDS = 120.0
METADATA_DEADLINE_SECONDS = 10.0
RETRY_PAUSES_SECONDS = (0.25, 0.5, 1.0, 2.0, 4.0)
# The server is restarting, its queue is full, or TF Serving has no thread to spare.
RETRIED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)


class RemoteModel:
    def __init__(self, address: str, name: str) -> None:
        self._url = f"grpc://{address}/{name}"
        self._name = name
        options = [
            ("grpc.enable_http_proxy", 0),  # texts go to the server named and nowhere else
            # gRPC's own pause before it reconnects would outlast our retries.
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 1000),
        ]
        self._channel = grpc.insecure_channel(address, options)
        self._predict = method(self._channel, "Predict")
        try:
            self._signatures = self._ask_signatures()
            self.directions = self._directions()
        except BaseException:
            self.close()
            raise

    def translate(self, signature: str, texts: Sequence[bytes]) -> list[Answer]:
        request = MESSAGES["PredictRequest"](
            model_spec={"name": self._name, "signature_name": signature},
            inputs=[text_input(list(texts))],
        )
        if "flags" in self._signatures[signature]:
            # Asked for them by name, the built-in server refuses a text and not the request.
            request.output_filter.extend(Answer._fields)
        try:
            outputs = self._call(self._predict, request, PREDICT_DEADLINE_SECONDS).outputs
        except Refusal:
            if len(texts) > 1:
                raise
            # TF Serving fails a whole batch at once, so the fault may be another client's.
            outputs = self._call(self._predict, request, PREDICT_DEADLINE_SECONDS).outputs
        named = {output.key: values(output.value) for output in outputs}
        columns = [named[name] for name in output_names(named)]
        return [Answer(*row) for row in zip(*columns, strict=True)]

    def alternatives(
        self, signature: str, texts: Sequence[bytes], count: int
    ) -> list[list[Answer]]:
        raise UserError("A server gives one translation only. For n-best, name the run or export.")

    def close(self) -> None:
        self._channel.close()

    def _ask_signatures(self) -> dict[str, list[str]]:
        """The names of each signature's outputs."""
        request = MESSAGES["GetModelMetadataRequest"](
            model_spec={"name": self._name}, metadata_field=["signature_def"]
        )
        ask = method(self._channel, "GetModelMetadata")
        return {
            signature.key: [output.key for output in signature.value.outputs]
            for packed in self._call(ask, request, METADATA_DEADLINE_SECONDS).metadata
            for signature in packed.value.value.signature_def
        }

    def _directions(self) -> list[Direction]:
        parts = [name.partition("_to_") for name in sorted(self._signatures)]
        directions = [(source, target) for source, _, target in parts if target]
        if not directions:
            raise UserError(f"{self._url} is not a tfpivot model: no signature is like de_to_en.")
        return directions

    def _call(self, ask: Callable[..., Any], request: Any, seconds: float) -> Any:
        pauses = iter(RETRY_PAUSES_SECONDS)
        while True:
            try:
                return ask(request, timeout=seconds)
            except grpc.RpcError as error:
                pause = next(pauses, None)
                if error.code() not in RETRIED or pause is None:
                    raise self._explain(error, seconds) from None
                time.sleep(pause * random.uniform(0.5, 1.0))

    def _explain(self, error: grpc.RpcError, seconds: float) -> Exception:
        code, details = error.code(), error.details() or ""
        if code == grpc.StatusCode.INVALID_ARGUMENT and (refusal := refusal_in(details)):
            return refusal
        cures = {
            grpc.StatusCode.UNAVAILABLE: "Is `tfpivot serve` running there, and not overloaded?",
            grpc.StatusCode.RESOURCE_EXHAUSTED: "The server is overloaded; try again later.",
            grpc.StatusCode.NOT_FOUND: "The last part of the address must be the server's --name.",
            grpc.StatusCode.DEADLINE_EXCEEDED: f"No answer came within {seconds:g} s.",
        }
        return UserError(f"{self._url}: {code.name} ({details}). {cures.get(code, '')}".strip())

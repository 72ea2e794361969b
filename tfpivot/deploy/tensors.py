"""Texts and scores as the messages of TF Serving's API."""

from collections.abc import Sequence

from tensorflow.core.framework import tensor_pb2, types_pb2
from tensorflow_serving.apis import predict_pb2

from tfpivot.deploy.model import Answer


def string_tensor(texts: Sequence[bytes]) -> tensor_pb2.TensorProto:
    return tensor_pb2.TensorProto(
        dtype=types_pb2.DT_STRING, tensor_shape={"dim": [{"size": len(texts)}]}, string_val=texts
    )


def float_tensor(values: Sequence[float]) -> tensor_pb2.TensorProto:
    return tensor_pb2.TensorProto(
        dtype=types_pb2.DT_FLOAT, tensor_shape={"dim": [{"size": len(values)}]}, float_val=values
    )


def output_tensors(answers: Sequence[Answer]) -> dict[str, tensor_pb2.TensorProto]:
    return {
        "translation": string_tensor([answer.translation for answer in answers]),
        "score": float_tensor([answer.score for answer in answers]),
        "flags": string_tensor([answer.flags for answer in answers]),
    }


def predict_request(
    model_name: str, signature: str, texts: Sequence[bytes]
) -> predict_pb2.PredictRequest:
    return predict_pb2.PredictRequest(
        model_spec={"name": model_name, "signature_name": signature},
        inputs={"text": string_tensor(texts)},
    )

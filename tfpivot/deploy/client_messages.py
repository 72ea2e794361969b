"""The fields of TF Serving's messages that our client uses, under their own names and numbers.

The generated classes import all of TensorFlow, which takes seconds that a client can be spared.
"""

import struct
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    "string": _Field.TYPE_STRING,
    "bytes": _Field.TYPE_BYTES,
    "float": _Field.TYPE_FLOAT,
    "int64": _Field.TYPE_INT64,
}
# On the wire, a map is a repeated message of a key and a value, and an enum is an integer.
FIELDS = {
    "ModelSpec": {1: "string name", 3: "string signature_name"},
    "Dim": {1: "int64 size"},
    "Shape": {2: "repeated Dim dim"},
    "Tensor": {
        1: "int64 dtype",
        2: "Shape tensor_shape",
        4: "bytes tensor_content",
        5: "repeated float float_val",
        8: "repeated bytes string_val",
    },
    "NamedTensor": {1: "string key", 2: "Tensor value"},
    "PredictRequest": {
        1: "ModelSpec model_spec",
        2: "repeated NamedTensor inputs",
        3: "repeated string output_filter",
    },
    "PredictResponse": {1: "repeated NamedTensor outputs"},
    "Name": {1: "string key"},
    "Signature": {2: "repeated Name outputs"},
    "NamedSignature": {1: "string key", 2: "Signature value"},
    "Signatures": {1: "repeated NamedSignature signature_def"},
    "PackedSignatures": {2: "Signatures value"},
    "Metadata": {1: "string key", 2: "PackedSignatures value"},
    "GetModelMetadataRequest": {1: "ModelSpec model_spec", 2: "repeated string metadata_field"},
    "GetModelMetadataResponse": {2: "repeated Metadata metadata"},
}
_DT_STRING = 7


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="client.proto", syntax="proto3")
    for name, fields in FIELDS.items():
        message = file.message_type.add(name=name)
        for number, declaration in fields.items():
            *repeated, kind, field_name = declaration.split()
            label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            field.type = _SCALARS.get(kind, _Field.TYPE_MESSAGE)
            if kind not in _SCALARS:
                field.type_name = f".{kind}"
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


MESSAGES = _message_classes()


def method(channel: Any, name: str) -> Any:
    return channel.unary_unary(
        f"/tensorflow.serving.PredictionService/{name}",
        request_serializer=MESSAGES[f"{name}Request"].SerializeToString,
        response_deserializer=MESSAGES[f"{name}Response"].FromString,
    )


def text_input(texts: list[bytes]) -> dict[str, Any]:
    shape = {"dim": [{"size": len(texts)}]}
    return {
        "key": "text",
        "value": {"dtype": _DT_STRING, "tensor_shape": shape, "string_val": texts},
    }


def values(tensor: Any) -> list[Any]:
    """Of a vector of strings or of floats, which TF Serving may be set to send packed."""
    packed = [value for (value,) in struct.iter_unpack("<f", tensor.tensor_content)]
    return [*tensor.string_val, *tensor.float_val, *packed]

"""Translate over gRPC with nothing but grpcio and tensorflow-serving-api."""

import argparse
import sys

import grpc
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub


def translate(address: str, name: str, signature: str, texts: list[str]) -> list[str]:
    request = PredictRequest(model_spec={"name": name, "signature_name": signature})
    tensor = request.inputs["text"]
    tensor.dtype = "DT_STRING"
    tensor.tensor_shape.dim.add(size=len(texts))
    tensor.string_val.extend(text.encode() for text in texts)
    with grpc.insecure_channel(address) as channel:
        reply = PredictionServiceStub(channel).Predict(request, timeout=30)
    # TF Serving answers a text past a limit with an empty translation and this flag.
    for number, flags in enumerate(reply.outputs["flags"].string_val, 1):
        if b"refused" in flags.split(b","):
            raise ValueError(f"text {number}: {flags.decode()}")
    return [text.decode() for text in reply.outputs["translation"].string_val]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", metavar="TEXT")
    parser.add_argument("--address", default="127.0.0.1:8500")
    parser.add_argument("--name", default="tfpivot")
    parser.add_argument("--signature", default="serving_default", help="such as de_to_en")
    arguments = parser.parse_args()
    try:
        found = translate(arguments.address, arguments.name, arguments.signature, arguments.texts)
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except ValueError as error:
        sys.exit(str(error))
    print(*found, sep="\n")


if __name__ == "__main__":
    main()

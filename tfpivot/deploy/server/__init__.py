"""The built-in server: TF Serving's gRPC and REST APIs with no Docker."""

from pathlib import Path
from typing import TYPE_CHECKING

from tfpivot import runtime
from tfpivot.deploy.versions import resolve_version

if TYPE_CHECKING:
    from tfpivot.deploy.server.lifecycle import Server


def start_server(
    model: Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8500,
    rest_port: int = 8501,
    name: str = "tfpivot",
) -> "Server":
    """Returns once the model is warm and both ports answer. Port 0 picks a free one."""
    resolve_version(model)  # a wrong path is answered before TensorFlow loads
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.deploy.server.lifecycle import Server

    return Server(Path(model), host, port, rest_port, name)

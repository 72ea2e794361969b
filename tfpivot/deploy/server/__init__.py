"""The built-in server: TF Serving's APIs with no Docker, LibreTranslate's, and a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfpivot import runtime
from tfpivot.deploy.server.corrections import check_corrections_file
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
    corrections: str | Path | None = None,
    allow_hosts: Sequence[str] = (),
) -> "Server":
    """Returns once the model is warm and both ports answer. Port 0 picks a free one."""
    resolve_version(model)  # a wrong path is answered before TensorFlow loads
    if corrections is not None:
        corrections = Path(corrections).absolute()
        check_corrections_file(corrections)
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.deploy.server.lifecycle import Options, Server

    return Server(Path(model), Options(host, port, rest_port, name, corrections, allow_hosts))

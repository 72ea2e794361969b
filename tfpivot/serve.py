"""Serve a model: a page for people, and the APIs of LibreTranslate and TF Serving."""

import argparse
import logging
import os
import re
import signal
import threading
from pathlib import Path

from tfpivot import cli

log = logging.getLogger("tfpivot.serve")

EXIT_SECONDS = 12.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="RUN_OR_EXPORT", type=Path, help="a run, its export/ folder or one version"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (%(default)s); there is no TLS and no authentication",
    )
    free = "(%(default)s); 0 picks a free one"
    parser.add_argument("--port", type=_port, default=8500, help=f"the gRPC port {free}")
    parser.add_argument("--rest-port", type=_port, default=8501, help=f"the REST port {free}")
    parser.add_argument(
        "--name", type=_name, default="tfpivot", help="the model's name in requests (%(default)s)"
    )
    parser.add_argument(
        "--corrections",
        metavar="FILE",
        type=Path,
        help="append the corrections that people send to this file, which data.memory can name",
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        dest="allow_hosts",
        help="a further name by which the REST port may be called, such as a proxy's",
    )


def run(arguments: argparse.Namespace) -> None:
    from tfpivot.deploy.server import start_server

    with start_server(
        arguments.model,
        host=arguments.host,
        port=arguments.port,
        rest_port=arguments.rest_port,
        name=arguments.name,
        corrections=arguments.corrections,
        allow_hosts=arguments.allow_hosts,
    ) as server:
        terminated = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: terminated.set())
        print(server.url, server.rest_url, sep="\n", flush=True)
        log.info("The page, and LibreTranslate's API: %s", server.page_url)
        try:
            # A signal that lands on one of TensorFlow's threads does not end an endless wait.
            while not terminated.wait(0.25):
                pass
        finally:
            _exit_within(EXIT_SECONDS)
    os._exit(0)  # all is closed, and unloading TensorFlow would take seconds more


def _exit_within(seconds: float) -> None:
    """Some work cannot be cancelled, and Python would wait for it."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", text):
        raise argparse.ArgumentTypeError("a name is made of letters, digits, '_', '.' and '-'")
    return text


if __name__ == "__main__":
    cli.run_verb("serve")

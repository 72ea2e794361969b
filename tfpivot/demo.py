"""Train on a generated world of captioned pictures, then translate over gRPC."""

import argparse
import logging
from pathlib import Path

from tfpivot import cli

log = logging.getLogger("tfpivot.demo")

# A small network for a small language; a budget in steps gives the same model on any machine.
SETTINGS = {
    "directions": [["xx", "en"], ["en", "xx"]],
    "network": {"width": 64, "hidden": 128, "encoder_layers": 2},
    "training": {
        "max_steps": 900,
        "batch_tokens": 800,
        "learning_rate": 0.006,
        "warmup_steps": 100,
        "validations": 6,
    },
    "recipe": {"word_by_word_share": 0.4},
}
SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("runs/demo"), metavar="RUN", help="default: runs/demo"
    )


def run(arguments: argparse.Namespace) -> None:
    from tfpivot import api
    from tfpivot.demo_world import draw_world
    from tfpivot.train import print_outcome

    print(
        "This demo's data is generated: drawn pictures, with captions in English or in an\n"
        "invented language, xx. No picture and no sentence is in both.\n"
        "Real languages are much harder.",
        flush=True,
    )
    log.info("Drawing the pictures.")
    world = draw_world(arguments.out / "world")
    metrics = api.train(api.Config.model_validate(SETTINGS | {"data": world.data}), arguments.out)
    print_outcome(metrics, arguments.out)

    pairs = world.test_pairs[:SHOWN]
    with (
        api.serve(arguments.out, port=0, rest_port=0) as server,
        api.open_translator(server.url) as client,
    ):
        print(f"\nHeld-out sentences, translated through {server.url}")
        translations = client.translate([source for source, _ in pairs], ("xx", "en"))
    for (source, reference), translation in zip(pairs, translations, strict=True):
        verdict = "correct" if translation.text == reference else f"should be: {reference}"
        print(f"  {source}\n  -> {translation.text} ({verdict})")


if __name__ == "__main__":
    cli.run_verb("demo")

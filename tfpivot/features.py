"""Turn a folder of photos into a file of feature vectors. Run again, it resumes."""

import argparse
from pathlib import Path

from tfpivot import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", type=Path, metavar="IMAGES", help="a folder of JPEG, PNG or WebP, at any depth"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz")
    parser.add_argument(
        "--backbone",
        metavar="PRESET",
        help="a keras-hub DINOv2 or ResNet preset, or `pixels` for colour and edge histograms "
        "(default: DINOv2 small, downloaded on first use)",
    )


def run(arguments: argparse.Namespace) -> None:
    from tfpivot.data.extraction import DEFAULT_BACKBONE, extract_features

    backbone = arguments.backbone or DEFAULT_BACKBONE
    count, width = extract_features(arguments.images, arguments.out, backbone).vectors.shape
    print(f"{arguments.out}: {count} photos, {width} features each, from {backbone}")


if __name__ == "__main__":
    cli.run_verb("features")

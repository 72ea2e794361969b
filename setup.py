import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "tfpivot/__init__.py").read_text("utf-8"))[0]
CTRANSLATE2 = "ctranslate2>=4.9,<5"
TENSORFLOW_VERSION = "~=2.20.0"

setup(
    name="tfpivot",
    version=VERSION,
    description="Translators for languages with little or no parallel text",
    python_requires=">=3.11,<3.14",
    packages=find_packages(include=["tfpivot", "tfpivot.*"]),
    package_data={"tfpivot.scoring": ["templates/*"], "tfpivot.deploy.server": ["page/*"]},
    entry_points={"console_scripts": ["tfpivot = tfpivot.cli:main"]},
    install_requires=[
        # These move together. Left open, pip backs into a tf-models-official that does not build.
        f"tensorflow{TENSORFLOW_VERSION}",
        "tensorflow-text~=2.20.1",
        "tensorflow-serving-api~=2.20.0",
        "tf-models-official~=2.20.0",
        "tf-keras~=2.20.0",
        "tensorboard~=2.20.0",
        "keras~=3.15.1",  # keras-hub 0.32 does not import under 3.16
        "keras-hub~=0.32.0",
        "kaggle==2.2.1",  # for tf-models-official; it accepts the kagglesdk that keras-hub pins
        "setuptools>=68,<80.9",  # TensorBoard imports pkg_resources; later ones warn, then drop it
        "huggingface-hub>=1",  # keras-hub needs these two for hf:// presets
        "safetensors>=0.4",
        "absl-py>=1.4",
        "aiohttp>=3.10,<4",
        "babel>=2.14",
        "confusable-homoglyphs>=3.3,<4",
        "filelock>=3.12",
        "grpcio>=1.60",
        "grpcio-health-checking>=1.60",
        "jinja2>=3.1",
        "lxml>=5",
        "markdown-it-py>=4,<5",
        "mdit-py-plugins>=0.5,<1",
        "numpy>=2,<3",
        "openpyxl>=3.1",
        "pillow>=11",
        "protobuf>=5.28",
        "pycld2>=0.42",
        "pydantic>=2.7,<3",
        "pysubs2>=1.8,<2",
        "PyYAML>=6.0.1",
        "regex>=2024.4",
        "sacrebleu~=2.6",
        "sacremoses>=0.1.1",
        "scikit-learn>=1.5",
        "scipy>=1.13",
        "sentencepiece>=0.2",
        "threadpoolctl>=3.1",
        "tqdm>=4.66",
        "translate-toolkit>=3.20,<4",
    ],
    extras_require={
        "ctranslate2": [CTRANSLATE2],
        "gpu": [f"tensorflow[and-cuda]{TENSORFLOW_VERSION}"],
        "benchmarks": [CTRANSLATE2, "psutil", "python-docx>=1.1", "torch>=2.13,<3"],
        # It needs an older urllib3 and charset-normalizer than constraints.txt pins.
        "pbsmt": ["sil-machine[thot]>=1.9,<2"],
        "dev": [
            CTRANSLATE2,
            "hypothesis",
            "import-linter",
            "libretranslatepy",
            "mypy",
            "nltk",
            "playwright",
            "psutil",
            "pytest",
            "pytest-xdist",
            "python-docx>=1.1",
            "ruff",
            "types-PyYAML",
        ],
    },
)

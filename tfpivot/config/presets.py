"""Where a method, a network or a preset departs from the schema's defaults."""

from typing import Any

Settings = dict[str, dict[str, Any]]

_RECURRENT: Settings = {
    "network": {"shared": False, "width": 128, "hidden": 256},
    "vocabulary": {"size": 2000},
    "training": {"learning_rate": 0.002, "warmup_steps": 0},
}
BY_NETWORK: dict[str, Settings] = {"lstm": _RECURRENT, "rnnsearch": _RECURRENT}

BY_METHOD: dict[str, Settings] = {
    "image_pivot": {
        "decoding": {"length_penalty": 2.0},  # its translations run short
        "training": {
            "max_minutes": 20,
            "max_epochs": 12,
            "batch_sentences": 32,
            "label_smoothing": 0.0,
        },
    },
}

RECIPE: Settings = {
    "vocabulary": {"fold_capitals": True},
    "training": {
        "optimiser": "muon",
        "cooldown": 0.9,
        "patience": 8,
        "max_epochs": 150,
        "warmup_steps": 30,
    },
}
PAPERS_TRIANGLE: Settings = {"network": {"shared": False}}

_GPU_RECURRENT: Settings = {
    "network": {"width": 512, "hidden": 1024},
    "vocabulary": {"size": 8000},
    "training": {"learning_rate": 0.001},
}
BY_PRESET_AND_NETWORK: dict[tuple[str, str], Settings] = {
    ("gpu", "transformer"): {
        "network": {
            "width": 256,
            "hidden": 1024,
            "encoder_layers": 6,
            "decoder_layers": 3,
            "dropout": 0.3,
        },
        "vocabulary": {"size": 8000},
        "training": {"batch_tokens": 8192, "learning_rate": 0.002, "warmup_steps": 1000},
        "recipe": {"round_sentences": 20000},
        "triangle": {"round_sentences": 20000},
    },
    ("gpu", "lstm"): _GPU_RECURRENT,
    ("gpu", "rnnsearch"): _GPU_RECURRENT,
    ("paper", "lstm"): {
        "network": {"width": 512, "hidden": 1024, "dropout": 0.0},
        "vocabulary": {"kind": "words", "size": 250_000},
        "training": {
            "max_minutes": None,
            "batch_sentences": 32,
            "learning_rate": 0.001,
            "label_smoothing": 0.0,
            "max_epochs": 40,
            "cooldown": 0.0,
            "clip_norm": None,
            "average": 1,
        },
        "image_pivot": {"unpictured_text": False},
    },
}


def uses_recipe(method: object, triangle_recipe: object, shared: object) -> bool:
    if method == "triangle":
        return triangle_recipe == "shared"
    return bool(shared) if method == "supervised" else method != "image_pivot"


def with_sections_renamed(given: dict[str, Any]) -> dict[str, Any]:
    """`grounded` is another name for the recipe, and so for its section."""
    if not isinstance(given.get("grounded") or {}, dict) or "grounded" not in given:
        return given
    rest = {name: section for name, section in given.items() if name != "grounded"}
    return rest | {"recipe": _section(given, "grounded") | _section(given, "recipe")}


def with_defaults(given: dict[str, Any]) -> dict[str, Any]:
    """`given`, with the unset keys that depend on other keys filled in."""
    given = with_sections_renamed(given)
    method, preset = str(given.get("method")), str(given.get("preset", "cpu"))
    kind = str(_section(given, "network").get("kind", _usual_network(given)))
    shared = _section(given, "network").get("shared", kind == "transformer")
    ours = uses_recipe(given.get("method"), _triangle_recipe(given), shared)
    layers = [
        {"network": {"kind": kind}},
        BY_NETWORK.get(kind, {}),
        BY_METHOD.get(method, {}),
        RECIPE if ours and kind == "transformer" else {},
        BY_PRESET_AND_NETWORK.get((preset, kind), {}),
    ]
    if _is_papers_triangle(given):
        layers.append(PAPERS_TRIANGLE)
    if _section(given, "training").get("max_steps") is not None:
        layers.append({"training": {"max_minutes": None}})
    if _section(given, "image_pivot").get("topology") == "two_way":
        layers.append({"image_pivot": {"decoder_inputs": "image"}})

    filled = dict(given)
    for layer in reversed(layers):
        for name, defaults in layer.items():
            # A section of the wrong type is left for the schema to complain of.
            if isinstance(filled.get(name) or {}, dict):
                filled[name] = defaults | _section(filled, name)
    return filled


def _usual_network(given: dict[str, Any]) -> str:
    if given.get("method") == "image_pivot":
        return "lstm"
    return "rnnsearch" if _is_papers_triangle(given) else "transformer"


def _is_papers_triangle(given: dict[str, Any]) -> bool:
    return given.get("method") == "triangle" and _triangle_recipe(given) != "shared"


def _triangle_recipe(given: dict[str, Any]) -> object:
    return _section(given, "triangle").get("recipe", "shared")


def _section(given: dict[str, Any], name: str) -> dict[str, Any]:
    section = given.get(name)
    return section if isinstance(section, dict) else {}

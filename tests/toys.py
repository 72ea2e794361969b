"""Tiny generated languages, and a config for each method that trains on them in seconds."""

import random

import numpy as np

from tfpivot.config import Config
from tfpivot.run import runner
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.clock import Clock

WORDS = {
    "en": [
        "red",
        "blue",
        "green",
        "black",
        "dog",
        "cat",
        "bird",
        "fish",
        "runs",
        "sits",
        "eats",
        "sleeps",
    ],
    "xx": ["zum", "kol", "vip", "dax", "moro", "tilu", "fepa", "gusi", "nek", "jaw", "yob", "qir"],
    "yy": ["ашт", "боль", "вик", "гум", "дора", "ежа", "зино", "кура", "лем", "мош", "нуп", "пыр"],
}
TINY = {"width": 16, "hidden": 32, "heads": 2, "encoder_layers": 1, "decoder_layers": 1}


def meanings(count, rng):
    """A colour, an animal, and up to two deeds."""
    return [
        [rng.randrange(4), 4 + rng.randrange(4), *rng.sample(range(8, 12), rng.randrange(3))]
        for _ in range(count)
    ]


def say(meaning, language):
    words = [WORDS[language][n] for n in meaning]
    if language == "xx":
        words[:2] = words[1::-1]
    return " ".join(words).capitalize() + "."


def write_rows(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return str(path)


def is_held_out(meaning):
    return len(meaning) == 4 and sum(meaning) % 3 == 0


def toy_data(method, folder):
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)

    def some(count, held_out=False):
        return [m for m in meanings(20 * count, rng) if is_held_out(m) == held_out][:count]

    def pairs(name, languages, chosen):
        rows = [[say(meaning, language) for language in languages] for meaning in chosen]
        return {"languages": languages, "path": write_rows(folder / f"{name}.tsv", rows)}

    data = {"test": [pairs("test", ["xx", "en"], some(30, held_out=True))]}
    if method == "supervised":
        return data | {"parallel": [pairs("train", ["xx", "en"], some(301))]}
    if method == "triangle":
        sizes = {("en", "yy"): 301, ("en", "xx"): 90, ("yy", "xx"): 80}
        text = write_rows(folder / "xx.txt", [[say(meaning, "xx")] for meaning in some(50)])
        return data | {
            "parallel": [pairs("-".join(pair), pair, some(n)) for pair, n in sizes.items()],
            "monolingual": [{"language": "xx", "path": text}],
        }
    captions, names, features = [], [], []
    for language, count in (("xx", 301), ("en", 280)):
        chosen = some(count)
        rows = [(f"{language}{n}.png", say(meaning, language)) for n, meaning in enumerate(chosen)]
        captions.append(
            {"language": language, "path": write_rows(folder / f"{language}.tsv", rows)}
        )
        names += [name for name, _ in rows]
        features += [np.bincount(meaning, minlength=12) for meaning in chosen]
    noise = np.random.default_rng(0).normal(0, 0.05, (len(names), 12))
    np.savez(folder / "features.npz", names=names, features=features + noise)
    return data | {"captions": captions, "images": str(folder / "features.npz")}


def toy_settings(method, folder, steps=8, **sections):
    settings = {
        "method": method,
        "directions": [["xx", "en"]],
        "data": toy_data(method, folder),
        "network": TINY,
        "vocabulary": {"size": 400},
        "training": {"max_steps": steps, "validations": 2, "batch_tokens": 300},
        "recipe": {"round_sentences": 101},
        "triangle": {"round_sentences": 41},
    }
    for name, section in sections.items():
        settings[name] = settings.get(name, {}) | section if isinstance(section, dict) else section
    return settings


def toy_config(method, folder, steps=8, **sections):
    return Config.model_validate(toy_settings(method, folder, steps, **sections))


def fit(config, out):
    """Trains without exporting."""
    with Clock() as clock, runner.fitted(open_run(config, RunFolder(out)), clock) as result:
        return result


def weights_of(run):
    return Checkpoint.read(run / "checkpoint.npz").groups["weights"]


def assert_same_weights(first, second, tolerance=0.0):
    first, second = weights_of(first), weights_of(second)
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=0, atol=tolerance, err_msg=name)


def share_right(method, direction=("xx", "en")):
    sources, references = zip(*method.corpus.test.pairs(direction), strict=True)
    translations = method.generator.texts(direction, sources)
    return np.mean([a == b for a, b in zip(translations, references, strict=True)])

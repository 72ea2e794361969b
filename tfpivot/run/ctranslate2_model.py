"""From a run's Transformer to its next CTranslate2 model."""

import importlib.util
import json
import os
from pathlib import Path
from typing import Any

import keras
import numpy as np

from tfpivot.config import Config
from tfpivot.corpus.contents import signature_name
from tfpivot.data.tokens import END, PAD, UNKNOWN
from tfpivot.data.vocabulary import Subwords
from tfpivot.decoding.output_layer import IMPOSSIBLE
from tfpivot.decoding.values import SearchValues
from tfpivot.deploy.exports import partial_version, rename_to_next_version
from tfpivot.errors import UserError
from tfpivot.networks.attention import NORM_EPSILON, sinusoids
from tfpivot.networks.locality import REACH, nearness
from tfpivot.networks.network import Network
from tfpivot.run.exporting import Trained, export_details, load_trained, stored_calibration
from tfpivot.run.run_folder import RunFolder
from tfpivot.text.limits import MAX_SENTENCE_TOKENS

FORMAT = 1
MANIFEST = "tfpivot.json"
SENTENCEPIECE = "sentencepiece.model"
POSITIONS = 1024  # the longest input that CTranslate2 takes by default

USAGE = """\
# A tfpivot model for CTranslate2

`{manifest}` gives each direction's model folder and the tag that starts its decoder. With
`ctranslate2` and `sentencepiece` installed, run this in this folder:

```python
import ctranslate2
import sentencepiece

pieces = sentencepiece.SentencePieceProcessor("{sentencepiece}")
translator = ctranslate2.Translator({model!r})
sentences = ["1 2 3."]
results = translator.translate_batch(
    pieces.encode(sentences, out_type=str),
    target_prefix=[[{tag!r}]] * len(sentences),
    beam_size={beam_size},
)
print([pieces.decode(result.hypotheses[0]) for result in results])
```

## What it lacks

This is the network alone. Only the SavedModel has the rest:

- **Sentences and layout.** Give this model single sentences, in Unicode NFC, of 1 to {most_tokens}
  tokens. Given more, it may drop a sentence.
- **Protected spans.** Numbers, URLs, placeholders, tags and emoji may come back changed.
- **Case and typing.** Capitals, Title Case, soft hyphens and unfamiliar quote marks can garble it.
- **The memory, the glossary and flags.**
- **The search's rules.** Nothing stops a loop, and CTranslate2 has its own length limit, length
  penalty and stopping rule in place of the tuned ones. Greedy search gives the SavedModel's output
  only where none of this comes into play.
"""


def export_ctranslate2(folder: RunFolder, config: Config) -> Path:
    """Writes RUN/ctranslate2/<next version>, which appears whole or not at all."""
    _check_exportable(folder, config)
    trained = load_trained(folder, config)
    calibration = stored_calibration(folder, trained.digest)
    values = calibration[config.directions[0]].values if calibration else SearchValues()
    with partial_version(folder.path / "ctranslate2") as partial:
        _write(partial, trained, config, values.obeying(config.decoding).beam_size)
        for path in filter(Path.is_file, partial.rglob("*")):
            with path.open("rb") as file:
                os.fsync(file.fileno())
        return rename_to_next_version(partial)


def _check_exportable(folder: RunFolder, config: Config) -> None:
    for key, kind, needed in (
        ("network.kind", config.network.kind, "transformer"),
        ("vocabulary.kind", config.vocabulary.kind, "sentencepiece"),
    ):
        if kind != needed:
            raise UserError(
                f"{folder.config}: CTranslate2 needs `{key}: {needed}`, and this run has {kind}. "
                "Export it with --format savedmodel, or train a new run with that setting"
            )
    if config.network.lexical_bias:
        raise UserError(
            f"{folder.config}: CTranslate2 cannot express this run's lexical bias. Export it with "
            "--format savedmodel, or train with `network.lexical_bias: false`"
        )
    if not importlib.util.find_spec("ctranslate2"):
        raise UserError("--format ctranslate2 needs one more package: pip install ctranslate2")


def _write(folder: Path, trained: Trained, config: Config, beam_size: int) -> None:
    networks, vocabularies, step, digest = trained
    vocabulary = vocabularies[config.languages[0]]
    assert isinstance(vocabulary, Subwords)
    pieces = vocabulary.pieces()
    banned = [PAD, *vocabularies.tags, *vocabulary.slot_ids()]
    (folder / SENTENCEPIECE).write_bytes(vocabulary.model)
    for name, network in {network.name: network for network in networks.values()}.items():
        (folder / name).mkdir()
        _specification(network, pieces, banned).save(str(folder / name))
    directions = {
        signature_name(direction): {
            "model": network.name,
            "tag": pieces[vocabularies.tag(direction[1])],
        }
        for direction, network in networks.items()
    }
    details = export_details(config, step, digest)
    manifest = {"format": FORMAT, "directions": directions, "details": details}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    usage = USAGE.format(
        manifest=MANIFEST,
        sentencepiece=SENTENCEPIECE,
        beam_size=beam_size,
        most_tokens=MAX_SENTENCE_TOKENS,
        **directions[signature_name(config.directions[0])],
    )
    (folder / "README.md").write_text(usage, "utf-8")


def _specification(network: Network, pieces: list[str], banned: list[int]) -> Any:
    from ctranslate2.specs import TransformerSpec

    settings = network.settings
    spec = TransformerSpec.from_config(
        (settings.encoder_layers, settings.decoder_layers),
        settings.heads,
        relative_attention_bias=settings.relative_positions,
        ffn_glu=settings.squared_relu,
        rms_norm=True,
    )
    vectors = network.output_vectors().numpy()
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = vectors
    spec.decoder.projection.weight = vectors
    # As a bias, the ban on padding, tags and slots holds whatever options the caller passes.
    spec.decoder.projection.bias = np.zeros(len(pieces), np.float32)
    spec.decoder.projection.bias[banned] = IMPOSSIBLE
    for stack, model in ((spec.encoder, network.encoder), (spec.decoder, network.decoder)):
        if not settings.relative_positions:  # CTranslate2's own sinusoids have other rates
            stack.position_encodings.encodings = sinusoids(POSITIONS, settings.width).numpy()
        stack.layer_norm.gamma = model.get_layer(f"{model.name}_norm").gain.numpy()
        for n, layer in enumerate(stack.layer):
            if settings.relative_positions:
                _fill_nearness(layer.self_attention, settings.heads, stack is spec.encoder)
            _fill_layer(layer, model, f"{model.name}_{n}")

    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.layer_norm_epsilon = NORM_EPSILON
    spec.config.unk_token, spec.config.eos_token = pieces[UNKNOWN], pieces[END]
    spec.config.add_source_eos = True
    spec.config.decoder_start_token = None  # the caller's target prefix, the tag, comes first
    spec.validate()
    spec.optimize()
    return spec


def _fill_layer(layer: Any, model: keras.Model, name: str) -> None:
    own, feed = model.get_layer(f"{name}_self"), model.get_layer(f"{name}_feed")
    _fill_sublayer(
        layer.self_attention,
        layer.self_attention.linear,
        [own.query, own.key, own.value],
        [own.out],
    )
    if hasattr(layer, "attention"):
        cross = model.get_layer(f"{name}_cross")
        kernels = [cross.query], [cross.key, cross.value], [cross.out]
        _fill_sublayer(layer.attention, layer.attention.linear, *kernels)
    _fill_sublayer(layer.ffn, [layer.ffn.linear_0, layer.ffn.linear_1], [feed.up], [feed.down])
    layer.ffn.linear_0.bias = feed.bias.numpy()
    if feed.squared:  # as a gate on itself: relu(x) * x
        layer.ffn.linear_0_noact.weight = layer.ffn.linear_0.weight
        layer.ffn.linear_0_noact.bias = layer.ffn.linear_0.bias


def _fill_nearness(attention: Any, heads: int, in_encoder: bool) -> None:
    """As T5's buckets: those that look back, and in the encoder as many that look ahead. The first
    half of each hold one distance, and the rest lie beyond the reach."""
    distances = np.arange(2 * REACH)
    offsets = np.concatenate([-distances, distances]) if in_encoder else -distances
    attention.relative_attention_bias = (
        nearness(offsets[None], heads, in_encoder).numpy()[:, 0].T.copy()
    )
    attention.relative_attention_max_distance = np.int32(2 * REACH)


def _fill_sublayer(sublayer: Any, linears: list[Any], *kernels: list[keras.Variable]) -> None:
    """Each linear takes a group of our kernels, fused and transposed. The norm has no gain."""
    for linear, group in zip(linears, kernels, strict=True):
        linear.weight = np.concatenate([kernel.numpy() for kernel in group], 1).T.copy()
    sublayer.layer_norm.gamma = np.ones(linears[0].weight.shape[1], np.float32)

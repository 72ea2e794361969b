"""The three ways in which an export gets loaded."""

import tensorflow as tf

from tfpivot.deploy.saved_model import SavedModel


def every_way_of_loading(version, texts, signature="xx_to_en"):
    """The translations, once a session, a loaded module and n-best agree."""
    session = SavedModel(version)
    answers = session.translate(signature, [text.encode() for text in texts])
    session.close()
    module, batch = tf.saved_model.load(str(version)), tf.constant(texts)
    loaded = module.signatures[signature](batch)
    n_best = getattr(module, f"{signature}_alternatives")(batch, tf.constant(1))
    for name in ("translation", "flags"):
        expected = [getattr(answer, name) for answer in answers]
        assert loaded[name].numpy().tolist() == expected
        assert n_best[name].numpy()[:, 0].tolist() == expected
    return [answer.translation.decode() for answer in answers]

from pipelines.speed.sample_documents import COLUMN, INTO, sample_documents
from tests.documents.translators import sent


def test_every_timed_document_holds_the_same_sentences():
    sentences = ["A red boat.", "Salt & rope, for 2 < 3."]
    for name, content in sample_documents(sentences, ("en", "de")).items():
        options = {"column": COLUMN, "into": INTO} if name.startswith("table") else {}
        first, second = sorted(sent(name, content, **options))
        assert first in ("A red boat.", "A <g1>red</g1> boat.", "A <b>red</b> boat."), name
        assert second == sentences[1], name

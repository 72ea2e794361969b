import json

import pytest

from tests.corpus.reading import load, numbered, pairs
from tfpivot.config.data import DataConfig
from tfpivot.corpus.memory import read_memory_and_glossary
from tfpivot.errors import UserError

EN_DE = ("en", "de")


def memory_of(path, languages=EN_DE):
    data = DataConfig(memory=[{"languages": languages, "path": path}])
    return read_memory_and_glossary(data)[0].pairs(languages)


def test_the_latest_entry_outranks_older_pairs_in_either_order(bitext):
    memory = bitext("a.tsv", [("well", "Quelle"), ("spring", "Brunnen")])
    memory += bitext("b.tsv", [("Brunnen", "well")], ("de", "en"))
    corpus, inspection = load(
        "grounded",
        parallel=bitext("p.tsv", [("gut", "well"), ("Brunnen", "fountain")], ("de", "en")),
        memory=memory,
    )
    latest = [("spring", "Brunnen"), ("well", "Brunnen")]
    assert corpus.memory.pairs(EN_DE) == [("well", "Quelle"), *latest]
    assert corpus.parallel.pairs(EN_DE) == [("fountain", "Brunnen"), *latest]
    assert inspection.sources[0].dropped == {"replaced by the memory": 1}


def test_the_memory_is_never_held_out_and_never_scored(bitext):
    rows, terms = numbered(100), [("Pump", "Pumpe")]
    corpus, inspection = load(
        "supervised",
        parallel=bitext("p.tsv", rows),
        memory=bitext("m.tsv", rows[:90]),
        glossary=bitext("g.tsv", terms),
        test=bitext("t.tsv", [("E3!", "x"), ("pump", "y"), ("a pump", "z")]),
    )
    assert corpus.dev and set(corpus.dev.pairs(EN_DE)) < set(rows[90:])
    assert set(rows[:90]) < set(corpus.parallel.pairs(EN_DE))
    assert (corpus.memory.pairs(EN_DE), corpus.glossary.pairs(EN_DE)) == (rows[:90], terms)
    assert corpus.test.pairs(EN_DE) == [("a pump", "z")]
    assert inspection.as_json()["unscored"] == {"memory": 1, "glossary": 1, "earlier_run": 0}


@pytest.mark.parametrize("name", ["fixes.jsonl", "fixes", "fixes.csv", "fixes.json"])
def test_corrections_are_read_under_any_name(write, name):
    records = [
        {"fr": "puits", "kab": "anu", "source": "fr", "target": "kab"},
        {"de": "Tür", "en": "door", "time": "2027-01-01T10:00:00Z"},
        {"en": "well", "kab": "anu", "source": "en"},
        {"en": "well", "de": "Brunnen"},
    ]
    path = write(name, "".join(json.dumps(record) + "\n" for record in records))
    assert memory_of(path) == [("door", "Tür"), ("well", "Brunnen")]
    assert memory_of(path, ("es", "hch")) == memory_of(write(name, "")) == []


def test_a_correction_torn_at_any_byte_loses_no_other(write):
    whole = b'{"en": "door", "de": "Tor"}\n'
    line = json.dumps({"en": 'a "{b}"', "de": "Tür"}, ensure_ascii=False).encode()
    for end in range(1, len(line)):
        for content in (whole + line[:end], line[:end] + b"\n" + whole):
            assert memory_of(write("fixes", content)) == [("door", "Tor")]
    with pytest.raises(UserError, match="line 2: not valid JSON"):
        memory_of(write("fixes", whole + b'{"en": "a" "de": "b"}\n'))


def test_only_the_memory_and_the_glossary_are_read_for_an_export(bitext, tmp_path):
    gone = [{"languages": EN_DE, "path": tmp_path / "gone.tsv"}]
    data = DataConfig(parallel=gone, glossary=bitext("g.tsv", [("pump", "Pumpe")]))
    memory, glossary = read_memory_and_glossary(data)
    assert (bool(memory), glossary.pairs(("de", "en"))) == (False, [("Pumpe", "pump")])


STATUS = '<termNote type="administrativeStatus">{}Term-admn-sts</termNote>'


@pytest.mark.parametrize(
    ("root", "entry", "language", "term"),
    [
        ("martif", "termEntry", "langSet", "<tig>{}</tig>"),
        ("martif", "termEntry", "langSet", "<ntig><termGrp>{}</termGrp></ntig>"),
        (
            'tbx xmlns="urn:iso:std:iso:30042:ed-2"',
            "conceptEntry",
            "langSec",
            "<termSec>{}</termSec>",
        ),
    ],
)
def test_a_term_base_gives_its_preferred_terms_last(write, root, entry, language, term):
    terms = {
        "de-DE": [("Ziehbrunnen", "admitted"), ("Born", "deprecated"), ("Brunnen", "preferred")],
        "fr": [("puits", "preferred")],
        "EN": [("well", "admitted")],
    }
    body = "".join(
        f'<{language} xml:lang="{code}">'
        + "".join(term.format(f"<term>{t}</term>{STATUS.format(status)}") for t, status in listed)
        + f"</{language}>"
        for code, listed in terms.items()
    )
    path = write("a.tbx", f"<{root}><body><{entry}>{body}</{entry}></body></{root.split()[0]}>")
    part = pairs(path)
    assert part.rows == [("well", "Ziehbrunnen"), ("well", "Brunnen")]
    assert part.report.dropped == {"deprecated": 1}
    with pytest.raises(UserError, match="the file has de-de, fr, en"):
        pairs(path, languages=("en", "kab"))

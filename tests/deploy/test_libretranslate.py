import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from libretranslatepy import LibreTranslateAPI

from tests.deploy.stand_in import TOO_MANY_TOKENS
from tfpivot.config.data import DataConfig
from tfpivot.corpus.memory import read_memory_and_glossary
from tfpivot.deploy.saved_model import SavedModel
from tfpivot.deploy.server import batching, page_api, start_server, translators
from tfpivot.deploy.server.corrections import append_correction
from tfpivot.errors import UserError
from tfpivot.text import limits

EN_HE = {"source": "en", "target": "he"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
HEBREW = "הספרייה נפתחת מחר בבוקר לכל הילדים"
PORTUGUESE = "A biblioteca abre amanhã de manhã para todas as crianças da nossa cidade."


def entries(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_python_client(community_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = LibreTranslateAPI(community_server.page_url, api_key="unused")
    assert client.translate("a+b & ü", "en", "he") == "A+B & ü"
    assert client.detect(HEBREW) == [{"language": "he", "confidence": 100}]
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["he"]},
        {"code": "he", "name": "Hebrew", "targets": ["en"]},
        {"code": "pt-BR", "name": "Portuguese (BR)", "targets": ["en"]},
    ]


def test_weblate_saves_its_settings_and_sends_a_batch(community):
    probe = {"api_key": "", "q": ["test"], "source": "en", "target": "de"}
    assert community.json("/translate", probe) == (200, {"translatedText": ["test"]})
    assert community.json("/translate", probe | {"q": ["other"]})[0] == 400
    assert community.json("/translate", probe | {"target": "fr"})[0] == 400
    batch = {"api_key": "", "q": ["a [X12X]", "", "b"], "source": "pt-BR", "target": "en"}
    assert community.json("/translate", batch) == (200, {"translatedText": ["A [X12X]", "", "B"]})


def test_omegat_posts_a_form_with_bare_language_codes(community):
    form = urlencode({"q": "<g0>é</g0>", "source": "pt", "target": "en"})
    assert community.json("/translate", form, FORM) == (200, {"translatedText": "<G0>é</G0>"})


def test_a_form_in_another_encoding_is_refused_unless_it_says_so(community):
    form = urlencode(EN_HE | {"q": "é"}, encoding="latin-1")
    assert community.json("/translate", form, FORM)[0] == 400
    declared = {"Content-Type": FORM["Content-Type"] + "; charset=latin-1"}
    assert community.json("/translate", form, declared) == (200, {"translatedText": "é"})


def test_a_multipart_form(community):
    part = '--cut\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    body = "".join(part.format(*field) for field in (EN_HE | {"q": "a"}).items()) + "--cut--\r\n"
    kind = {"Content-Type": "multipart/form-data; boundary=cut"}
    assert community.json("/translate", body, kind) == (200, {"translatedText": "A"})
    assert community.json("/translate", "no parts", kind)[0] == 400


def test_auto_takes_each_text_in_its_own_language(community):
    body = {"q": [PORTUGUESE, f"{HEBREW} OK"], "source": "auto", "target": "en"}
    _, reply = community.json("/translate", body)
    assert reply["translatedText"] == [PORTUGUESE.encode().upper().decode(), f"{HEBREW} ok"]
    assert [each["language"] for each in reply["detectedLanguage"]] == ["pt-BR", "he"]
    _, unsure = community.json("/translate", body | {"q": "xq"})
    assert unsure["detectedLanguage"]["confidence"] == 50


def test_html_keeps_its_markup(community):
    body = EN_HE | {"q": '<p class="a">one &amp; two</p><script>x()</script>', "format": "html"}
    expected = '<p class="a">ONE &amp; TWO</p><script>x()</script>'
    assert community.json("/translate", body) == (200, {"translatedText": expected})


def test_alternatives_are_shaped_like_q(community):
    body = EN_HE | {"q": "a", "alternatives": 1}
    assert community.json("/translate", body)[1] == {"translatedText": "A", "alternatives": ["A!"]}
    _, reply = community.json("/translate", body | {"q": ["a", "b" * 600], "alternatives": "5"})
    assert reply["alternatives"] == [["A!", "A!!"], []]


@pytest.mark.parametrize(
    "change",
    [
        {"q": None},
        {"q": []},
        {"q": [["a"]]},
        {"q": "\ud800"},
        {"q": "a" * (limits.MAX_TEXT_BYTES + 1)},
        {"q": ["a"] * (limits.MAX_BATCH_TEXTS + 1)},
        {"q": ["a" * limits.MAX_TEXT_BYTES] * 51},
        {"q": ["a", TOO_MANY_TOKENS]},
        {"source": 1},
        {"source": "-"},
        {"target": "en"},
        {"target": "auto"},
        {"format": "pdf"},
        {"alternatives": -1},
        {"alternatives": 99},
    ],
    ids=lambda change: str(change)[:30],
)
def test_a_bad_request_is_a_400_with_its_reason(community, change):
    status, reply = community.json("/translate", EN_HE | {"q": "a"} | change)
    assert (status, list(reply)) == (400, ["error"])


def test_a_full_queue_is_waited_out(community, monkeypatch):
    real, failures = batching.Batcher.answer, [batching.QueueFull]

    async def answer(*arguments):
        if failures:
            raise failures.pop()
        return await real(*arguments)

    monkeypatch.setattr(batching.Batcher, "answer", answer)
    monkeypatch.setattr(translators, "FULL_QUEUE_PAUSE_SECONDS", 0)
    assert community.json("/translate", EN_HE | {"q": "a"}) == (200, {"translatedText": "A"})


def test_a_draft_blocks_nobody_and_stops_when_its_client_leaves(community, monkeypatch):
    real_translate, real_draft, slices = SavedModel.translate, page_api.documents.draft, []
    entered, released, ended = threading.Event(), threading.Event(), threading.Event()

    def translate(model, signature, texts, lane):
        if lane != batching.Lane.SMALL_REQUESTS:
            slices.append(texts)
            entered.set()
            released.wait(60)
        return real_translate(model, signature, texts, lane)

    def draft(*arguments):
        try:
            return real_draft(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(SavedModel, "translate", translate)
    monkeypatch.setattr(page_api.documents, "draft", draft)
    book = "\n\n".join(f"This is paragraph {number} of the book." for number in range(2000))
    with closing(HTTPConnection("127.0.0.1", community.rest_port)) as link:
        link.request("POST", "/page/draft?name=book.txt&source=en&target=he", book)
        assert entered.wait(60)
        assert community.json("/translate", EN_HE | {"q": "a"})[0] == 200
    assert ended.wait(60)
    released.set()
    assert len(slices) == 1


def test_an_upload_past_the_limit_is_refused(community, monkeypatch):
    monkeypatch.setattr(page_api, "MAX_DOCUMENT_BYTES", 100)
    status, reply = community.json("/page/draft?name=a.txt&source=en&target=he", "a" * 101)
    assert status == 413 and "100" in reply["error"]


def test_concurrent_corrections_are_all_kept(community, corrections):
    sent = [{"en": f'{n} "{"long " * 3000}"\n.', "he": f"{HEBREW} {n}"} for n in range(24)]

    def suggest(entry):
        form = urlencode({"q": entry["en"], "s": entry["he"], "source": "en-US", "target": "he"})
        return community.json("/suggest", form, FORM)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(suggest, sent)) == [(200, {"success": True})] * len(sent)
    assert sorted(entries(corrections), key=str) == sorted(sent, key=str)


def test_a_line_torn_by_a_crash_does_not_swallow_the_next(tmp_path):
    path = tmp_path / "corrections.jsonl"
    path.write_bytes(b'{"en": "a", "he": "b"}\n{"en": "to')
    append_correction(path, ("en", "he"), "c", "d")
    assert path.read_text().splitlines()[::2] == [
        '{"en": "a", "he": "b"}',
        '{"en": "c", "he": "d"}',
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"s": " "},
        {"s": "\ud800"},
        {"q": ["a"]},
        {"target": "fr"},
        {"source": "auto", "target": "en"},
    ],
    ids=ascii,
)
def test_a_bad_correction_is_not_written(community, corrections, change):
    assert community.json("/suggest", EN_HE | {"q": "a", "s": "b"} | change)[0] == 400
    assert entries(corrections) == []


def test_without_the_option_no_correction_is_taken(caller):
    status, reply = caller.json("/suggest", {"q": "a", "s": "b", "source": "de", "target": "en"})
    assert status == 403 and "--corrections" in reply["error"]


def test_a_file_unfit_for_corrections_is_refused_at_the_start(stand_in_run, tmp_path):
    (tmp_path / "pairs.tsv").write_text("a\tb\n")
    for name, message in [("pairs.tsv", "something else"), ("no/such.jsonl", "cannot be written")]:
        with pytest.raises(UserError, match=message):
            start_server(stand_in_run, port=0, rest_port=0, corrections=tmp_path / name)
    assert (tmp_path / "pairs.tsv").read_text() == "a\tb\n"


def test_the_corrections_can_be_named_as_memory(community, corrections):
    community.json("/suggest", EN_HE | {"q": "Way out", "s": "יציאה"})
    community.json("/suggest", {"q": "כניסה", "s": "Way in", "source": "he", "target": "en"})
    community.json("/suggest", {"q": "Saída", "s": "Way out", "source": "pt-BR", "target": "en"})
    data = DataConfig(memory=[{"languages": ["en", "he"], "path": corrections}])
    memory, _ = read_memory_and_glossary(data)
    assert memory.pairs(("en", "he")) == [("Way out", "יציאה"), ("Way in", "כניסה")]

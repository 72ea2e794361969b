import re

from pipelines.robustness import measure

SENTENCES = [
    f"The {word} dog sleeps outside." for word in ["old", "wet", "big", "shy", "red", "tall"]
]


def test_a_faithful_translator_loses_nothing_and_a_careless_one_is_found_out():
    def faithful(texts):
        return [text.replace("\u00ad", "") for text in texts]

    def careless(texts):
        return [re.sub(r"[^a-z .]", "", text.split(". ")[0]) for text in texts]

    rows = measure(faithful, SENTENCES, SENTENCES)
    assert {tuple(row[1:3]) for row in rows} == {("100.0", "0.0")} and rows[1][3] == "6 of 6"
    rows = {name: rest for name, *rest in measure(careless, SENTENCES, SENTENCES)}
    assert rows["one span"][2] == rows["one unseen name"][2] == "0 of 6"
    assert float(rows["capitals"][1]) > 50 and float(rows["lower-case paragraphs"][1]) > 30

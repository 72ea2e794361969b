import json

from tfpivot.deploy.server.quality import measured_quality
from tfpivot.deploy.server.segments import Segment, segmented_lines
from tfpivot.deploy.translator import Translation
from tfpivot.deploy.versions import MANIFEST, read_manifest

EN_KAB = ("en", "kab")


class Known(dict):
    def translate(self, texts, direction):
        return [self[text] for text in texts]


def test_a_line_keeps_its_own_translation_when_its_sentences_do_not_add_up_to_it():
    known = Known(
        {
            "Come in. Sit down.": Translation("Approved whole.", 0, flags=("memory",)),
            "Come in.": Translation("One.", 0),
            "Sit down.": Translation("Two.", 0),
        }
    )
    assert segmented_lines(known, "Come in. Sit down.", EN_KAB) == [
        [Segment("Come in. Sit down.", "", "Approved whole.", ("memory",))]
    ]


def test_no_warning_on_a_line_is_lost_among_its_sentences():
    known = Known(
        {
            "Come in. Sit down.": Translation("One.  Two.", 0, flags=("language", "unsure")),
            "Come in.": Translation("One.", 0),
            "Sit down.": Translation("Two.", 0, flags=("unsure",)),
        }
    )
    assert segmented_lines(known, "Come in. Sit down.", EN_KAB) == [
        [
            Segment("Come in.", "", "One.", ("language",)),
            Segment("Sit down.", "  ", "Two.", ("unsure", "language")),
        ]
    ]


def test_a_runs_scores_are_shown_only_for_the_weights_that_earned_them(tmp_path):
    def chrf_of(number, **details):
        version = tmp_path / "export" / str(number)
        (version / MANIFEST).parent.mkdir(parents=True)
        manifest = {"format": 1, "directions": [EN_KAB], "details": details}
        (version / MANIFEST).write_text(json.dumps(manifest))
        quality = measured_quality(version, read_manifest(version), EN_KAB)
        return quality and (quality["split"], quality["chrf"])

    metrics = {"export": "1", "test": {"en_to_kab": {"chrf": 40}}, "dev": {}}
    (tmp_path / "metrics.json").write_text(json.dumps(metrics))
    assert chrf_of(1, weights="a") == chrf_of(2, weights="a", memory=3) == ("test", 40)
    assert chrf_of(3, weights="b", quality={"en_to_kab": {"chrf": 30}}) == ("dev", 30)
    assert chrf_of(4) is None

import json

import pytest

from pipelines.datasets import low_resource
from pipelines.datasets.writing import write_rows
from pipelines.low_resource_table import without_near_copies
from tfpivot.config.data import DataConfig
from tfpivot.errors import UserError


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The three repositories' layouts, in which each line names its language and split."""
    files = {
        "ZhangShiyue/ChrEn/fc13eff/data/monolingual/chr": "chr",
        "ZhangShiyue/ChrEn/fc13eff/data/monolingual/en20000": "en",
        "Helsinki-NLP/americasnlp2021-st/ea22426/data/wixarika-spanish/mono/social.wix": "hch",
    }
    for split in ("train", "dev", "test"):
        for code in ("en", "chr"):
            files[f"ZhangShiyue/ChrEn/fc13eff/data/parallel/{split}.{code}"] = f"{code}\t{split}"
        folder = "test_data" if split == "test" else "data/wixarika-spanish"
        for code in ("es", "hch"):
            files[f"AmericasNLP/americasnlp2021/d3f519c/{folder}/{split}.{code}"] = (
                f"{code} {split}"
            )
        row = {"translation": {"bam": f"bam\n{split}", "fr": f"fr {split}"}}
        files[f"masakhane-io/lafand-mt/d441f8b/data/json_files/fr-bam/{split}.json"] = json.dumps(
            row
        )
    for name, line in files.items():
        (tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "home" / name).write_text(line + "\n")
    monkeypatch.setattr(low_resource, "HOME", (tmp_path / "home").as_uri())
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("rich", "rare", "plain"),
    [("en", "chr", ["en", "chr"]), ("es", "hch", ["hch"]), ("fr", "bam", [])],
)
def test_a_download_gives_a_folder_that_serves_as_a_source(home, tmp_path, rich, rare, plain):
    data = low_resource.benchmark(None, tmp_path / "out", rare)
    config = DataConfig.model_validate(data)
    for split, (source,) in {
        "train": config.parallel,
        "dev": config.dev,
        "test": config.test,
    }.items():
        assert source.languages == (rich, rare)
        assert source.path.read_text() == f"{rich} {split}\t{rare} {split}\n"
    assert [one.path.read_text() for one in config.monolingual] == [f"{c}\n" for c in plain]
    assert low_resource.benchmark(tmp_path / "out", tmp_path / "unused", rare) == data


def test_misaligned_files_and_a_wrong_folder_are_refused(home, tmp_path):
    (home / "ZhangShiyue/ChrEn/fc13eff/data/parallel/dev.en").write_text("one\ntwo\n")
    with pytest.raises(UserError, match="dev.en has 2 lines"):
        low_resource.benchmark(None, tmp_path / "out", "chr")
    with pytest.raises(UserError, match="holds fr-bam"):
        low_resource.benchmark(tmp_path, tmp_path, "bam")


def test_a_near_copy_is_within_one_word_on_either_side(tmp_path):
    def entry(name, languages, rows):
        return {"languages": languages, "path": write_rows(tmp_path / name, rows)}

    novel = [("a b x y e", "p q x y t"), ("m n o p q", "z z z")]
    copies = [
        ("A b x d e!", "z z z"),  # a word replaced
        ("v w x y z", "p q r s t u"),  # one added
        ("v w x y z", "f g h"),  # one dropped from a pair with French
        ("v w x y z", "K l, m."),  # plain text
        ("too short", "z z z"),
    ]
    data = {
        "parallel": [
            entry("train", ["en", "kab"], [("a b c d e", "p q r s t")]),
            entry("small", ["fr", "kab"], [("un", "f g h i")]),
            entry("rich", ["en", "fr"], [("m n o p q", "deux")]),
        ],
        "monolingual": [{"language": "kab", "path": write_rows(tmp_path / "mono", [["k l m"]])}],
        "test": [entry("test", ["en", "kab"], copies + novel)],
    }
    assert without_near_copies(data, ("en", "kab")) == novel

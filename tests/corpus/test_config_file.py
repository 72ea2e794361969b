import pytest

from tfpivot.config.file import dump_config, load_config
from tfpivot.errors import UserError

CONFIG = """method: supervised
directions: [[no, pt_BR]]
data:
  parallel:
    - &entry {languages: [NO, pt-br], path: a.tsv}
  test: [*entry]
training:
  max_minutes: 3e-1
"""


def test_plain_values_mean_what_people_mean(write, tmp_path):
    config = load_config(write("c.yaml", "\ufeff" + CONFIG))
    assert config.directions == [("no", "pt-br")] == [config.data.parallel[0].languages]
    assert config.training.max_minutes == 0.3
    assert config.data.parallel[0].path == tmp_path / "a.tsv"


def test_an_override_changes_one_value(write, tmp_path):
    overrides = ["data.test.0.path=b=1.tsv", "directions[0].1=DE", "data.images=2024"]
    config = load_config(write("c.yaml", CONFIG), overrides)
    assert config.data.test[0].path == tmp_path / "b=1.tsv"
    assert config.data.parallel[0].path == tmp_path / "a.tsv"
    assert (config.directions, config.data.images) == ([("no", "de")], tmp_path / "2024")


def test_a_dumped_config_reads_back_equal_from_another_folder(write):
    overrides = ["data.backbone='1e3'", "data.test.0.columns=['1', 2]", "data.images=תמונות"]
    config = load_config(write("c.yaml", CONFIG), overrides)
    assert load_config(write("run/config.yaml", dump_config(config))) == config


ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONFIG.replace("parallel", "paralel"), r"c\.yaml, line 4: .*Did you mean `parallel`"),
        (CONFIG.replace("path", "pth"), "line 5: .*`data.parallel.0.pth`. Did you mean `path`"),
        (CONFIG + "max_minutes: 3\n", "line 9: .*Did you mean `training.max_minutes`"),
        (CONFIG.replace("supervised", "Supervized"), "line 1: .*Did you mean `supervised`"),
        (CONFIG.replace("3e-1", "1:30"), "line 8: `training.max_minutes`"),
        (CONFIG.replace("pt_BR", "../x"), "line 2: .*not a language code"),
        (CONFIG.replace(", path: a.tsv", ""), "line 5: .*either `path`"),
        ("data: {}\n", "`directions` is missing"),
        (CONFIG + "data: {}\n", "line 9: `data` is already set on line 3"),
        (CONFIG.replace("  max", "\tmax"), "line 8: not valid YAML"),
        (CONFIG + "seed: !!python/name:os.getcwd\n", "line 9: not valid YAML"),
        (CONFIG.encode() + b"# T\xfcr\n", "line 9: .*UTF-8"),
        ("", "needs the keys"),
        ("a: &a [*a]\n", "too many nested"),
        pytest.param("a: " + "[" * 600, "too many nested", id="deep"),
        pytest.param(ALIASES, "too many nested", id="aliases"),
        pytest.param("#" * 300_000, "at most 256 KB", id="large"),
    ],
)
def test_a_mistake_is_named(write, text, message):
    with pytest.raises(UserError, match=message):
        load_config(write("c.yaml", text))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed", "section.key=value"),
        ("data.test.1.path=x", "a list of 1"),
        ("method.x=1", "no keys under it"),
        ("training.max_minuts=1", "Did you mean `max_minutes`"),
        ("training.max_minutes=-1", "greater than 0"),
    ],
)
def test_a_bad_override_is_blamed_and_not_the_file(write, override, message):
    with pytest.raises(UserError, match=f"^--set {override}: .*{message}"):
        load_config(write("c.yaml", CONFIG), [override])

import numpy as np
import pytest

from tests.training.stand_ins import Point, scored, stage_of, stop_at, train
from tfpivot.training.checkpoint import Checkpoint


def in_stages(folder, *shares):
    point = Point("point")
    stages = [stage_of(point, share, f"{share}") for share in shares]
    _, rates = train(folder, [point], stages, max_steps=20, cooldown=0.9, clip_norm=None)
    return point.place.numpy(), rates


def test_two_stages_of_the_same_weights_train_as_one(tmp_path):
    place, rates = in_stages(tmp_path / "one", 1)
    split_place, split_rates = in_stages(tmp_path / "two", 0.25, 0.75)
    assert split_rates == pytest.approx(rates)
    np.testing.assert_allclose(split_place, place, rtol=1e-6)


@pytest.mark.parametrize("step", [1, 5, 9, 19])
def test_a_resume_keeps_the_moments_and_the_rate(tmp_path, step):
    place, rates = in_stages(tmp_path / "unbroken", 0.25, 0.75)
    stop_at(step, in_stages, tmp_path, 0.25, 0.75)
    later_place, later_rates = in_stages(tmp_path, 0.25, 0.75)
    assert later_rates == rates[step:] and (later_place == place).all()


def test_a_stage_of_other_weights_has_its_own_rise_and_fall(tmp_path):
    points = [Point("there"), Point("back")]
    _, rates = train(tmp_path, points, list(map(stage_of, points)), max_steps=40)
    assert rates[:20] == rates[20:]
    assert (rates[0], rates[5], rates[19]) == pytest.approx((0.2, 1, 0.1))


def test_the_stage_after_a_stalled_one_goes_on_at_its_rate(tmp_path):
    point = Point("point")
    stages = [stage_of(point, name="flat", validate=lambda: scored(0)), stage_of(point)]
    settings = {"max_steps": 100, "validations": 20, "patience": 1, "cooldown": 0.95}
    position, rates = train(tmp_path, [point], stages, **settings)
    assert [result.steps for result in position.results] == [10, 90]
    assert np.diff(rates[5:]) == pytest.approx(-0.01 / 0.95)


def test_objectives_share_the_moments_of_a_weight(tmp_path):
    point = Point("point")
    stop_at(3, train, tmp_path, [point], [stage_of(point, objectives=("e", "m"))], max_steps=9)
    stored = Checkpoint.read(tmp_path / "checkpoint.npz").groups["optimiser"]
    assert stored.keys() == {
        f"point/{point.place.path}/{part}" for part in ("mean", "square", "updates")
    }
    assert stored[f"point/{point.place.path}/updates"] == 6

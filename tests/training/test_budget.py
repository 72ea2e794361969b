import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tensorflow as tf

from tests.training.stand_ins import Point, StepClock, scored, stage_of, stop_at, train
from tfpivot.config import TrainingConfig
from tfpivot.training import budget, clock
from tfpivot.training.schedule import Schedule


def train_a_point(folder, clock=None, stage=None, **settings):
    point = Point("point")
    return train(folder, [point], [stage_of(point, **stage or {})], clock, **settings)


def test_the_rate_rises_holds_and_falls_within_the_budget():
    settings = TrainingConfig(learning_rate=1.0, warmup_steps=9)
    schedule = Schedule(start_seconds=100, seconds=200, steps=None, cooldown=0.5)
    rates = [schedule.rate(step, now, settings) for step, now in [(0, 100), (50, 150), (90, 250)]]
    assert rates == pytest.approx([0.1, 1.0, 0.5])
    assert not schedule.ended(90, 299) and schedule.ended(90, 300)


def test_a_stalled_stage_cools_down_early():
    schedule = Schedule(0, None, steps=1000, cooldown=0.5)
    schedule.stall(100)
    assert schedule.rate(
        110, 0, TrainingConfig(learning_rate=1.0, warmup_steps=0)
    ) == pytest.approx(0.5)
    assert schedule.ended(120, 0)


def test_time_is_kept_for_the_export_and_for_what_is_scored(tmp_path):
    little, _ = train_a_point(tmp_path / "little", max_minutes=10)
    assert little.seconds == pytest.approx(600 - budget.EXPORT_SECONDS, abs=2)
    # A step has one token, and takes a second.
    much, _ = train_a_point(tmp_path / "much", max_minutes=10, scored_tokens=10)
    assert little.seconds - much.seconds == pytest.approx(10 * budget.SCORING_COST, abs=2)
    twice, _ = train_a_point(tmp_path / "twice", max_minutes=10, scored_tokens=10, consistency=1)
    assert little.seconds - twice.seconds == pytest.approx(5 * budget.SCORING_COST, abs=2)


@pytest.mark.parametrize("slow", ["reading", "the first round"])
def test_preparation_that_eats_the_budget_leaves_half_for_training(tmp_path, caplog, slow):
    clock = StepClock(now=900 if slow == "reading" else 0)

    def generate(_):
        clock.now = 900
        return {}

    position, rates = train_a_point(tmp_path, clock, {"generate": generate}, max_minutes=10)
    assert position.step == pytest.approx(300, abs=2)
    assert max(rates) == 1 and rates[-1] < 0.02
    assert "first step came after 15.0 minutes" in caplog.text


def test_no_time_budget_gives_a_model_of_a_few_steps(tmp_path, caplog):
    position, rates = train_a_point(tmp_path, max_minutes=1e-6)
    assert position.finished and position.step == budget.FEWEST_STEPS
    assert max(rates) == 1 and "max_minutes is too short" in caplog.text


def test_slow_validations_do_not_take_the_time_for_training(tmp_path):
    clock = StepClock()

    def validate():
        clock.now += 20
        return scored(clock.now)

    position, _ = train_a_point(
        tmp_path, clock, {"validate": validate}, max_minutes=10, validations=20
    )
    assert position.step > 400 and position.seconds < 600


@pytest.mark.parametrize(
    ("first", "larger", "steps"),
    [
        ({"max_steps": 40}, {"max_steps": 100}, 100),
        ({"max_minutes": 5}, {"max_minutes": 8}, 480 - budget.EXPORT_SECONDS),
        ({"max_steps": 40}, {"max_minutes": 5}, 300 - budget.EXPORT_SECONDS),
        ({"max_epochs": 4}, {"max_epochs": 10}, 100),
    ],
)
@pytest.mark.parametrize("finished", [True, False])
def test_a_larger_budget_trains_on(tmp_path, first, larger, steps, finished):
    progress = []

    def batches(round_, _):
        progress.append(round_.progress)
        return tf.data.Dataset.from_tensors({"first": {"target": [[900, 900]]}}).repeat(10)

    stage = {"batches": batches}
    if finished:
        train_a_point(tmp_path, stage=stage, **first)
    else:
        stop_at(35, train_a_point, tmp_path, stage=stage, **first)
    progress.clear()
    position, rates = train_a_point(tmp_path, stage=stage, **larger)
    assert position.finished and position.step == pytest.approx(steps, abs=2)
    assert min(progress) > 0.05 and max(rates) > 0.7 and rates[-1] < 0.05
    # Only a finished run has no moments, and has to warm up.
    assert rates[0] == (0.2 if finished else 1)


def test_a_larger_budget_goes_to_the_last_stage_of_each_network(tmp_path):
    def steps_within(max_steps):
        there, back = points = [Point("there"), Point("back")]
        stages = [stage_of(there, name="opening"), stage_of(there), stage_of(back)]
        position, _ = train(tmp_path, points, stages, max_steps=max_steps)
        return [(result.name, result.steps) for result in position.results]

    assert steps_within(15) + [("there", 10), ("back", 10)] == steps_within(35)


def test_a_suspended_process_spends_no_time():
    program = (
        "import time; from tfpivot.training.clock import Clock\n"
        "with Clock() as clock:\n"
        "    began = time.monotonic(); print(flush=True); input()\n"
        "    print(time.monotonic() - began - clock.seconds())"
    )
    command, pipe = [sys.executable, "-c", program], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=Path(__file__).parents[2]) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGSTOP)
        time.sleep(2)
        child.send_signal(signal.SIGCONT)
        assert float(child.communicate(b"\n")[0]) > 1


def test_a_long_native_call_counts(monkeypatch):
    monkeypatch.setattr(clock.time, "monotonic", iter([0, 30, 90]).__next__)
    monkeypatch.setattr(clock.time, "process_time", iter([0, 58, 58]).__next__)
    timer = clock.Clock()
    busy, then_asleep = timer.seconds(), timer.seconds()
    monkeypatch.undo()
    assert (busy, then_asleep) == (30, 30 + clock.BEAT_SECONDS)

"""A model records what was asked of it, and knows how its history stands to another's."""

import pickle

from engine.commands import Command
from engine.growth.overrides import Override
from engine.pruning.plan import Pruner
from tests.engine.models import planted_at_random, shape

PESSIMISTIC = (Pruner(method="pessimistic", confidence=0.1),)


def test_each_change_records_its_command_and_going_back_forgets_it():
    full = planted_at_random(1).split_at(0, Override(attribute="smooth")).stepped()
    model = full.pruned_at(0).restored_at(0).pruned(PESSIMISTIC)
    assert model.commands == {
        1: Command("split", 0),
        2: Command("grow"),
        full.step + 1: Command("cut", 0),
        full.step + 2: Command("restore", 0),
        full.step + 3: Command("prune", pruners=PESSIMISTIC),
    }
    assert model.at(full.step).commands == full.commands


def test_stepping_leaves_the_commands_that_finishing_does():
    model = planted_at_random(1, algorithm="c45")
    finished = model.stepped()
    while not model.is_done():
        model = model.stepped(1)
    assert model.commands == finished.commands
    assert [command.action for command in model.commands.values()] == ["grow", "prune"]


def test_histories_part_where_their_steps_or_their_commands_do():
    root = planted_at_random(1)
    full, cut = root.stepped(), root.stepped(3).pruned_at(0)
    named = root.stepped(1, node=0).stepped()
    assert [full.last_common_step(other) for other in (full, full.at(5), cut, named)] == [full.step, 5, 3, 0]
    assert cut.last_common_step(root.stepped(3).pruned_at(1)) == 3
    assert full.last_common_step(planted_at_random(1, rows=50)) == -1
    full.losses("train")
    assert full.replaced_by(cut).losses("train").tolist() == cut.losses("train").tolist()


def test_a_pickled_model_goes_on_where_it_was():
    model = planted_at_random(1).stepped(2)
    following, copy = model.stepped(1), pickle.loads(pickle.dumps(model))
    assert (repr(copy), copy.commands) == (f"<Model of 'y': {model.nodes} nodes at step 2>", model.commands)
    assert shape(copy.stepped(1)) == shape(following)


def test_going_back_keeps_the_metrics_of_that_step_and_of_no_other_history():
    model = planted_at_random(1).stepped(3)
    metric, further = model.metric("train"), model.stepped(1)
    further.metric("train")
    back = further.at(3)
    assert back.metric("train") is metric
    for other in (back.pruned_at(0), back.pruned_at(0).using("rules"), back.using("rules")):
        assert other.metric("train") == pickle.loads(pickle.dumps(other)).using(other.kind).metric("train")
    assert back.pruned_at(0).metric("train") != further.metric("train")

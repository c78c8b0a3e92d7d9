"""A node that a pruner keeps is explained, by the figures that the pruner went by."""

import re

import numpy as np
import pytest

import engine
from app.datasets.reading import read_table
from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import TEXT
from app.explanations.blocks import Grid
from app.explanations.formatter import Formatter
from app.explanations.reviews import review_of
from app.explanations.sentences import verdict
from engine import METHODS, Action, Confidence, Job, Pruner, State, nearest_kept, review
from tests.app.explanations.reading import NUMBER, told_why, value
from tests.app.models import grown, planted, planted_at_random
from tests.engine.models import find

SHAPES = [
    {},
    {"algorithm": "c45"},
    {"algorithm": "id3", "missing": "own_branch"},
    {"convention": "rpart", "min_split": 4, "cp": None},
    {"convention": "sklearn", "class_weight": {"0": 2.5}, "min_leaf": 2},
    {"classes": 0, "missing": "fractional", "min_leaf": 3},
]
PRUNERS = [
    *(Pruner(method=name) for name in METHODS),
    Pruner(method="pessimistic", confidence=0.05, raising=False),
    Pruner(method="cost_complexity", cp=0.03),
    Pruner(method="cost_complexity", ccp_alpha=0.02),
]
# Zhou Zhihua, Machine Learning (2016), chapter 4: watermelon data set 2.0, as the book divides it
MELONS = """Navel,Color,Stem,Sound,Texture,Touch,Good
hollow,green,curled,muffled,clear,hard,Yes
hollow,dark,curled,dull,clear,hard,Yes
hollow,dark,curled,muffled,clear,hard,Yes
slightly-hollow,green,slightly-curled,muffled,clear,soft,Yes
slightly-hollow,dark,slightly-curled,muffled,slightly-blurry,soft,Yes
flat,green,stiff,crisp,clear,soft,No
hollow,pale,slightly-curled,dull,slightly-blurry,hard,No
slightly-hollow,dark,slightly-curled,muffled,clear,soft,No
flat,pale,curled,muffled,blurry,hard,No
slightly-hollow,green,curled,dull,slightly-blurry,hard,No"""
HELD_OUT_MELONS = """Navel,Color,Stem,Sound,Texture,Touch,Good
hollow,green,curled,dull,clear,hard,Yes
hollow,pale,curled,muffled,clear,hard,Yes
slightly-hollow,dark,slightly-curled,muffled,clear,hard,Yes
slightly-hollow,dark,slightly-curled,dull,slightly-blurry,hard,No
flat,pale,stiff,crisp,blurry,hard,No
flat,pale,curled,muffled,blurry,soft,No
hollow,green,slightly-curled,muffled,slightly-blurry,hard,No"""


def explained(model, node, method=None, places=3, **strength):
    pruner = method and Pruner(method=method, **strength)
    return review_of(Formatter(model.task, places), model, node, pruner, Job())


def lines(blocks):
    return [TEXT.line(block, 3) for block in blocks if isinstance(block, Equation)]


def test_golf_says_why_c45_keeps_each_split():
    """The limits are Quinlan's: 48.5% for 5 errors in 14, and 50.0%, 37.0% and 29.3% for none in 2, 3 and 4."""
    model = grown("golf", algorithm="c45")
    root = explained(model, 0)
    assert root.verdict.headline == "Keep the split on Outlook"
    assert root.verdict.sentence == (
        "As a leaf its pessimistic estimate would be 6.761 errors, and with its largest branch raised 7.695, against "
        "5.392 for its subtree. Each is worse by more than the 0.1 that C4.5 allows a smaller tree."
    )
    by_wind = sum(Confidence.of(0.25).estimate(np.array(counts)) for counts in ([6.0, 2.0], [3.0, 3.0]))
    assert by_wind == pytest.approx(7.695, abs=5e-4)
    assert lines(root.blocks)[-1] == "E_subtree = 1.000 + 1.110 + 1.172 + 1.110 + 1.000 = 5.392"
    assert {"0.500", "0.370", "0.293"} == {
        line[-5:] for line in lines(root.topics["leaves"].blocks()) if line[0] == "U"
    }
    assert nearest_kept(model, Pruner(method="pessimistic"), Job()) in (1, 3)
    assert explained(model, find(model, "overcast")["id"]) is None


def test_reduced_error_keeps_the_watermelons_root():
    """The book has 71.4% of 7 rows right with the split, and 42.9% without."""
    train, held = (read_table(text.encode(), "melons.csv") for text in (MELONS, HELD_OUT_MELONS))
    model = engine.planted(engine.Settings(algorithm="id3", validation=0), train, {"validation": held}).stepped()
    said = explained(model, 0, "reduced_error")
    assert said.verdict.headline == "Keep the split on Navel"
    assert said.verdict.sentence.startswith("On the 7 validation rows here, a leaf gets 4 wrong, against 2 for")
    assert lines(said.blocks) == ["Saved = 2 − 4 = −2"]


def test_a_link_that_stays_is_set_against_the_limit():
    model = grown("play-tennis", algorithm="id3")
    kept = explained(model, 0, "cost_complexity", cp=0.01)
    assert kept.verdict.sentence == (
        "Its subtree of 5 leaves saves a risk of α = 0.0893 for each extra leaf. "
        "Only the links up to α = 0.00357 are cut."
    )
    assert lines(kept.blocks)[-2:] == ["α = (5/14 − 0/14)/(5 − 1) = 0.0893", "α_limit = 0.01 × 5/14 = 0.00357"]
    assert not kept.verdict.remark
    assert "as the cuts to come leave it" in explained(grown("iris"), 0, "cost_complexity", cp=0.1).verdict.remark
    gone = explained(model, 1, "cost_complexity", cp=0.5).verdict
    assert gone.headline == "To come: The split on Humidity goes with one above it"
    assert gone.sentence.startswith("The split on Outlook at the root is going to be pruned, and takes this one")


def test_the_figures_of_a_cut_higher_up_are_said_to_be_for_that_node():
    model = grown("noisy", validation=0.3)
    cut = model.pruned((Pruner(method="reduced_error"),)).step_at(model.step + 1).result
    below = next(child for child in model.node(cut.id).children if model.node(child).is_split)
    said = explained(model, below, "reduced_error").verdict
    assert f"for that higher node, which has {cut.n:g} training rows. On the " in said.sentence
    assert "validation rows there," in said.sentence
    assert said.remark == "The one above is the next cut."


def test_the_settings_pruning_has_no_say_while_the_tree_grows_or_once_it_is_overruled():
    assert explained(planted("golf", algorithm="c45").stepped(2), 0) is None
    assert explained(grown("golf", algorithm="c45", pruning="none"), 0) is None
    model = grown("contact-lenses", algorithm="c45", convention="textbook", min_leaf=1)
    assert explained(model, 0)
    assert explained(model.restored_at(int(model.tree.having(State.PRUNED)[0])), 0) is None


def would_cut(step):
    """Each method's rule, on the figures of a node that it is said to keep."""
    figures, node = step.figures, step.result
    match step.reason.name.lower():
        case "reduced_error" | "collapse":
            return figures["leaf_errors"] <= figures["subtree_errors"]
        case "pessimistic":
            return min(figures["leaf_estimate"], figures["raised_estimate"]) - figures["subtree_estimate"] <= 0.1
        case "cost_complexity":
            return figures["alpha"] <= figures["limit"]
        case "auto":
            return node.depth >= figures["max_depth"] or node.n < figures["min_split"] - 1e-6
    return False


@pytest.mark.parametrize("seed", range(len(SHAPES)))
def test_a_split_is_said_to_be_kept_exactly_if_the_pruner_keeps_it(seed):
    model = planted_at_random(seed, 90, validation=0.3, pruning="none", **SHAPES[seed]).stepped()
    places, met = (1, 3)[seed % 2], set()
    for pruner in PRUNERS:
        if pruner.method == "rules" or METHODS[pruner.method].obstacle(model.task):
            continue
        after = model.pruned((pruner,))
        raised = {step.node for step in map(after.step_at, range(after.step + 1)) if step.action == Action.RAISE}
        for node in model.tree.having(State.SPLIT).tolist():
            said, step = review_of(Formatter(model.task, places), model, node, pruner, Job()), None
            is_kept = bool(after.live[node] and after.node(node).is_split and node not in raised)
            assert said.verdict.headline.startswith("Keep" if is_kept else "To come"), (pruner, node)
            assert not (is_kept and would_cut(step := review(model, pruner, node, Job()))), (pruner, step.figures)
            assert all(told_why(block, places) for block in said.blocks)
            assert not re.search(r"\w_\w|\bcp\b", " ".join(said.verdict))
            met.add(is_kept)
        splits = after.tree.having(State.SPLIT).tolist()
        assert nearest_kept(after, pruner, Job()) in (splits or [None])
        assert after is model or nearest_kept(model, pruner, Job()) is None
    assert met == {True, False}


def test_a_kept_nodes_figures_are_those_that_would_cut_it():
    """At a harsher strength the weakest link is cut, with the very figures by which it was kept."""
    mild, harsh = (Pruner(method="cost_complexity", cp=cp) for cp in (0.02, 1))
    model = planted_at_random(2, 150).stepped().pruned((mild,))
    node = nearest_kept(model, mild, Job())
    cut = model.pruned((harsh,), 1).step_at(model.step + 1)
    assert cut.node == node
    assert {name: review(model, mild, node, Job()).figures[name] for name in cut.figures} == pytest.approx(cut.figures)


@pytest.mark.parametrize("settings", [{"validation": 0.4}, {}, {"classes": 0, "validation": 0.4, "max_depth": 4}])
def test_a_rule_says_why_it_keeps_its_conditions(settings):
    model, pruner = planted_at_random(4, 120, gaps=0, **settings).stepped(), Pruner(method="rules")
    after, sign = model.pruned((pruner,)), -1 if model.task.regression else 1
    judged = model.task.parts[model.task.judged_on]
    assert nearest_kept(after, pruner, Job()) in after.tree.leaves()
    for leaf in model.tree.leaves().tolist():
        headline = explained(model, leaf, "rules").verdict.headline
        assert headline.startswith("To come: Drop" if after.rules.dropped(leaf) else "Keep the rule")
        said, found = explained(after, leaf, "rules"), after.rules._list
        assert all(told_why(block, 3) for block in said.blocks)
        meets = [found.meets(node, judged.attributes) for node in found.kept(leaf)]
        wider = [
            np.all([*meets[:at], *meets[at + 1 :], judged.target == judged.target], axis=0) for at in range(len(meets))
        ]
        assert found.widened(leaf)[:-1, 0].tolist() == [rows.sum() for rows in wider]
        assert found.widened(leaf)[-1] == pytest.approx(found.coverage[leaf])
        if compared := re.search(rf"is {NUMBER}, and without .* it would be {NUMBER}\. (\w+)", said.verdict.sentence):
            own, other = (sign * value(each) for each in compared.groups()[:2])
            assert (other > own) == (compared[3] == "That")
            [grid] = (block for block in said.blocks if isinstance(block, Grid))
            assert value(grid.rows[0][-1]) == pytest.approx(sign * other, abs=6e-4)


def test_a_rule_names_an_attribute_once():
    model = grown("iris", validation=0.3).pruned((Pruner(method="rules"),))
    drops = [step for step in map(model.step_at, range(model.step + 1)) if step.action == Action.DROP]
    assert drops
    for step in drops:
        names = re.findall(r"(?:petal|sepal)\w+", verdict(Formatter(model.task), step).sentence)
        assert len(names) == len(set(names))


def test_a_tree_kept_from_the_complexity_view_is_not_said_to_be_pruned_by_hand():
    root = (model := grown("play-tennis", algorithm="id3")).path().kept(len(model.path().alpha) - 1)
    fmt, whole = Formatter(model.task), root.path().kept(0)
    assert "in the Complexity view, and that tree has a leaf here." in verdict(fmt, root.step_of(0)).sentence
    assert verdict(fmt, whole.step_of(0)).sentence.endswith("and that tree has this split.")

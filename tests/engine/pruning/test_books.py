"""Each book's pruning gives the book's figures, and agrees with a slow twin on untidy trees."""

import math

import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency

import engine
from engine import BOOKS, PRUNERS, Charges, Confidence, Job, Pruner, Refusal, State, TreeModel, critical_value, review
from engine.pruning.penalties import standard_error
from tests.engine.models import find, frame, grown, planted, planted_at_random
from tests.engine.pruning.test_methods import same
from tests.engine.pruning.test_reduced_error import real_gains

WAYS = [name for name in BOOKS if name in PRUNERS]


def near(*figures):
    return pytest.approx(figures, abs=1e-6)


def cuts(model, way):
    """The attribute and the figures of each."""
    pruned = model.pruned((PRUNERS[way],))
    steps = map(pruned.step_at, range(model.step + 1, pruned.step + 1))
    return [(step.result.attribute, tuple(step.figures.values())) for step in steps]


def kept(model, way, *labels):
    step = review(model, PRUNERS[way], find(model, *labels)["id"], Job())
    assert step.number is None
    return tuple(step.figures.values())


def melons(**settings):
    return engine.start(
        frame("watermelon"), validation_dataset=frame("watermelon.validation"), algorithm="id3", **settings
    )


def test_witten_and_franks_health_plan():
    """The book's z is 0.69, and it prints 0.46 for the leaf, which its formula does not give."""
    books = Confidence(0.25, 0.69, is_plain=True)
    rates = [books.estimate(np.array(counts, float)) / sum(counts) for counts in ([4, 2], [1, 1], [9, 5])]
    assert (*rates, (12 * rates[0] + 2 * rates[1]) / 14) == near(0.473988, 0.719248, 0.448865, 0.509025)
    model = grown("health-plan", algorithm="id3")
    for way, due in {"witten_frank": (0.446763, 0.505701), "pessimistic": (0.482937, 0.602439)}.items():
        [(_, (leaf, subtree, *_))] = cuts(model, way)
        assert (leaf / 14, subtree / 14) == near(*due)


def test_tans_half_error_a_leaf():
    model = grown("four-branches", algorithm="id3")
    assert (model.losses("train") == [10, 9, 9, 9, 9, 9]).all()
    assert cuts(model, "leaf_penalty") == [("A", (10.5, 11, 4, 1))]


def test_tans_description_length():
    def bits(n):
        charges = Charges.in_bits(n, classes=3, attributes=16)
        return charges.total(7, leaves=3, tests=2), charges.total(4, leaves=5, tests=4)

    assert [bits(n) for n in (8, 16, 32)] == [(35, 38), (42, 42), (49, 46)]
    assert Charges.in_bits(1024, classes=2, attributes=17) == (10, 1, 5)
    lenses = cuts(grown("contact-lenses", algorithm="id3"), "description_length")
    assert lenses[-1][1] == near(2 + math.log2(24), 2 * 2 + 4 * 2, 4, 2)


def test_quinlans_standard_error():
    assert tuple(standard_error(np.array([2, 4.0]), np.array([2018, 35.0]))) == near(1.413513, 1.882248)
    assert cuts(grown("four-branches", algorithm="id3"), "standard_error") == [("A", near(10.5, 11, 2.639444, 4))]
    tennis, restaurant = grown("play-tennis", algorithm="id3"), grown("restaurant", algorithm="id3")
    assert not cuts(tennis, "standard_error")
    assert kept(tennis, "standard_error") == near(5.5, 2.5, 1.433029, 5)
    assert (
        kept(tennis, "standard_error", "Sunny") == kept(tennis, "standard_error", "Rain") == near(2.5, 1, 0.894427, 2)
    )
    assert cuts(restaurant, "standard_error") == [("Hun", near(2.5, 3, 1.224745, 6))]
    pruned = restaurant.pruned((PRUNERS["standard_error"],))
    assert pruned.leaves == 3
    for model in (restaurant, pruned):  # the root was judged before the cut under it
        assert kept(model, "standard_error") == near(6.5, 4, 1.632993, 8)


def test_russell_and_norvigs_chi_square():
    assert (critical_value(0.05, 3), critical_value(0.01, 3)) == near(7.814728, 11.344867)
    assert critical_value(1e-30, 5000) == pytest.approx(chi2.isf(1e-30, 5000))
    restaurant, tennis = grown("restaurant", algorithm="id3"), grown("play-tennis", algorithm="id3")
    assert cuts(restaurant, "chi_square") == [
        ("Fri", near(2, 1, 0.157299, 0.05)),
        ("Type", near(2, 2, 0.367879, 0.05)),
        ("Hun", near(1.5, 1, 0.220671, 0.05)),
    ]
    assert kept(restaurant, "chi_square") == near(6.666667, 2, 0.035674, 0.05)
    pruned = grown("restaurant", algorithm="id3", pruning="chi_square")
    assert (pruned.leaves, pruned.losses("train")[-1]) == (3, 2)
    assert grown("restaurant", algorithm="id3", alpha_prune=0.01).leaves == 1
    assert not cuts(tennis, "chi_square")
    assert kept(tennis, "chi_square", "Sunny") == kept(tennis, "chi_square", "Rain") == near(5, 1, 0.025347, 0.05)
    assert kept(tennis, "chi_square") == near(3.546667, 2, 0.169766, 0.05)
    assert grown("play-tennis", algorithm="id3", alpha_split=0.05).leaves == 1


def test_zhous_post_pruning():
    whole, pruned = melons().finish(), melons(**BOOKS["bottom_up"]).finish()
    assert (whole.leaves, pruned.leaves) == (11, 7)
    assert [attribute for attribute, _ in cuts(whole, "bottom_up")] == ["Texture", "Color"]
    assert tuple(pruned.scores("validation")[-3:] * 7) == near(3, 4, 5)
    paths = ("slightly-hollow", "slightly-curled"), ("slightly-hollow",), ()
    assert [kept(pruned, "bottom_up", *path) for path in paths] == [(1, 1, 2), (1, 1, 2), (4, 2, 7)]
    stump = melons(prune_order="bottom_up").finish()
    assert (stump.leaves, stump.score("validation")) == near(3, 5 / 7)


def test_zhous_pre_pruning():
    model = melons(validation_stop=True)
    assert not model.is_optimistic
    steps = [(each.action, each.reason, tuple(each.figures.values())) for each in model.grow()]
    assert steps == [
        ("split", "best", (4, 2, 7)),
        ("leaf", "no_validation_gain", (1, 2, 3)),  # Color would give 4 of 7
        ("leaf", "no_validation_gain", (1, 1, 2)),  # Stem would leave 5 of 7
        ("leaf", "pure", ()),
    ]
    assert (model.leaves, *model.scores("validation")[:2] * 7) == near(3, 3, 5)
    assert model.is_optimistic


def test_zhous_gains_on_all_the_melons():
    table = frame("watermelon").vstack(frame("watermelon.validation"))
    root = next(engine.start(table, algorithm="id3").grow())
    gains = {candidate.attribute: candidate.gain for candidate in root.candidates}
    assert (root.entropy, gains["Texture"], gains["Navel"]) == near(0.997503, 0.380592, 0.289159)


# Slow twins, which prune by hand


def upwards(model):
    return sorted(model.tree.having(State.SPLIT).tolist(), key=lambda node: (-model.node(node).depth, node))


def tally(model, at, charge):
    """A node's charge as a leaf, and as it is. Rows that stay at a split get its answer."""
    node = model.node(at)
    leaf = charge(node.stats.sum(), node.stats.sum() - node.stats.max())
    if not node.is_split:
        return leaf, leaf
    behind = node.stats - sum(model.node(child).stats for child in node.children)
    return leaf, np.add(
        sum(tally(model, child, charge)[1] for child in node.children), [behind.sum() - behind[node.stats.argmax()], 0]
    )


def is_cut(model, node, way):
    if way == "chi_square":
        children = list(model.walk(model.node(node).children))
        table = np.array([child.stats for child in children]) / model.task.training.class_weight
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        return not any(child.is_split for child in children) and chi2_contingency(table, correction=False)[1] > 0.05
    if way == "witten_frank":
        leaf, subtree = tally(model, node, lambda n, wrong: np.array([n and upper_limit(n, wrong), 0]))
        return leaf[0] <= subtree[0] + 1e-6
    (leaf, _), (errors, leaves) = tally(model, node, lambda n, wrong: np.array([wrong, 1]))
    if way == "description_length":
        tests = sum(node in model.tree.path(other) for other in model.tree.having(State.SPLIT))
        row = math.log2(model.task.parts["train"].n)
        return 2 + leaf * row <= 3 * tests + 2 * leaves + errors * row + 1e-9
    n, estimate = model.node(node).stats.sum(), errors + leaves / 2
    spread = math.sqrt(max(estimate * (n - estimate) / n, 0)) * (way == "standard_error")
    return leaf + 0.5 <= estimate + spread + 1e-9


def by_hand(model, way):
    if way == "bottom_up":  # with shared rows, a cut can give an earlier node another turn
        while helpful := {node for node, gain in real_gains(model).items() if gain > 0}:
            model = model.pruned_at(next(node for node in upwards(model) if node in helpful))
        return model
    for node in upwards(model)[:: -1 if way == "standard_error" else 1]:
        model = model.pruned_at(node) if model.live[node] and is_cut(model, node, way) else model
    return model


def upper_limit(n, wrong, z=0.6744897501960817):
    f = wrong / n
    return n * (f + z * z / (2 * n) + z * math.sqrt(f * (1 - f) / n + (z / (2 * n)) ** 2)) / (1 + z * z / n)


@pytest.mark.parametrize("way", WAYS)
def test_each_agrees_with_its_slow_twin_however_it_is_stepped(overgrown, way):
    pruners = (PRUNERS[way],)
    if overgrown.task.regression and way != "bottom_up":
        with pytest.raises(Refusal, match="numeric target"):
            overgrown.pruned(pruners)
        return
    finished, stepped = overgrown.pruned(pruners), overgrown
    assert np.array_equal(finished.tree.leaves(), by_hand(overgrown, way).tree.leaves())
    for count in (1, 2, 10**6, 1):
        stepped = TreeModel(stepped.task, stepped.tree.copy()).pruned(pruners, count)
    assert same(stepped, finished)


def test_witten_and_franks_estimate_raises_only_if_asked():
    def actions(**strength):
        model = planted_at_random(1, rows=200, algorithm="c45", estimate="witten_frank", **strength).finish()
        engine.verify_events([engine.event_of(model)], model.task, Job())
        return {(each.action, each.reason) for each in map(model.decision, range(model.last_grown + 1, model.step + 1))}

    assert actions(raising=True) - actions() == {("raise", "pessimistic")}


@pytest.mark.parametrize("book", BOOKS)
def test_a_weight_counts_as_so_many_copies(book):
    table = frame("watermelon").with_columns(w=np.array([3, 1, 2, 1, 4, 1, 2, 1, 1, 3]))
    held = frame("watermelon.validation").with_columns(w=np.array([1, 2, 1, 3, 1, 1, 2]))

    def finished(*tables, **more):
        model = engine.start(tables[0], "Good", validation_dataset=tables[1], algorithm="id3", **BOOKS[book], **more)
        return [(each.node, each.action, each.figures) for each in (*model.grow(), *model.prune())]

    copies = [each[np.arange(len(each)).repeat(each["w"].to_numpy())].drop("w") for each in (table, held)]
    assert finished(table, held, columns={"w": "weight"}) == finished(*copies)


def test_pruning_later_follows_the_runs_own_book_unless_told():
    model = melons(pruning="none", prune_order="bottom_up", prune_ties="keep").finish()
    assert model.pruned((Pruner(method="reduced_error"),)).leaves == 7
    assert model.pruned((PRUNERS["reduced_error"],)).leaves == 3
    assert next(model.prune("pessimistic", estimate="leaf_penalty")).reason == "pessimistic"


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"pruning": "chi_square", "estimate": "leaf_penalty"}, "Only pessimistic pruning takes estimate"),
        ({"pruning": "pessimistic", "prune_ties": "keep"}, "Only reduced_error pruning takes prune_ties"),
        ({"prune_order": "bottom_up"}, "needs validation rows"),
        ({"validation_stop": True}, "needs validation rows"),
        ({"validation_stop": True, "validation": 0.3, "ensemble": "forest"}, "ensemble's trees do not stop"),
        ({"validation_stop": True, "validation": 0.3, "algorithm": "optimal"}, "limited only by its depth"),
        ({"estimate": "witten_frank", "ensemble": "bagging"}, "not pruned"),
        ({"pruning": "description_length", "target": "body_mass_g"}, "numeric target"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, why):
    with pytest.raises(Refusal, match=why):
        planted("penguins", **settings)


def test_a_strength_of_another_method_is_refused():
    with pytest.raises(Refusal, match="Only pessimistic pruning takes estimate"):
        list(grown("restaurant").prune("chi_square", estimate="witten_frank"))


def test_one_variant_goes_on_from_anothers_cuts():
    xor = grown("a,b,y\n" + "p,p,no\np,q,yes\nq,p,yes\nq,q,no\n" * 2, algorithm="id3")
    assert not cuts(xor, "leaf_penalty")
    stump = xor.pruned((Pruner(method="pessimistic", confidence=1e-6),), 2)
    assert cuts(stump, "leaf_penalty") == [("a", (4.5, 5, 2, 1))]


@pytest.mark.parametrize(
    ("way", "figure", "value"),
    [("chi_square", 3, 0), ("witten_frank", 3, 1), ("standard_error", 1, -1), ("leaf_penalty", 2, math.inf)],
)
def test_a_saved_cut_with_impossible_figures_is_refused(way, figure, value):
    model = grown("four-branches", algorithm="id3", **BOOKS[way])
    engine.verify_events([engine.event_of(model)], model.task, Job())
    model.tree.steps["figures"][-1, figure] = value
    with pytest.raises(engine.Damaged, match="does not fit its method"):
        engine.verify_events([engine.event_of(model)], model.task, Job())

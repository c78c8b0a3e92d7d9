"""Cost complexity, its cross-validation, and Auto."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.matrix import row_losses
from engine.jobs import Job
from engine.pruning.auto import trial_cuts
from engine.pruning.cost_complexity import first_cuts
from engine.pruning.cuts import make_cuts
from engine.pruning.folds import costs
from engine.pruning.path import kept_again
from engine.pruning.plan import Pruner
from engine.pruning.tuning import tuning
from engine.pruning.weakest_links import weakest_links
from engine.tree.codes import Reason, State
from engine.tree.routing import predict
from tests.engine.folds import grown_folds
from tests.engine.models import grown, planted_at_random

PRUNERS = (Pruner(method="cost_complexity"),)


def losses(tree, data, cost):
    weights = cost[data.target.astype(int)] if data.n_classes else 1
    return weights * row_losses(predict(tree, data.attributes, data.n_classes).value, data.target, data.n_classes)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_the_path_by_impurity_is_scikit_learns(criterion):
    random = np.random.default_rng(0)
    x = random.integers(0, 10**5, (400, 3))
    y = x[:, 0] - x[:, 1] + random.normal(0, 3e4, 400)
    regression = criterion == "squared_error"
    y = y if regression else 1 * (y > 0)
    text = "a,b,c,y\n" + "\n".join(",".join(map(str, [*row, label])) for row, label in zip(x, y, strict=True))
    kinds = dict.fromkeys("abc", "numeric") | {"y": "numeric" if regression else "nominal"}
    ours = {"convention": "sklearn", "criterion": "variance" if regression else criterion, "min_leaf": 15}
    theirs = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(criterion=criterion, min_samples_leaf=15)
    path = grown(text, columns=kinds, **ours).path()
    expected = theirs.set_params(random_state=0).cost_complexity_pruning_path(x, y)
    assert [0, *path.links.alpha] == pytest.approx(expected.ccp_alphas)
    assert path.risks == pytest.approx(expected.impurities)
    alpha = expected.ccp_alphas[-5:-3].mean()
    pruned = grown(text, columns=kinds, ccp_alpha=alpha, **ours)
    assert pruned.leaves == theirs.set_params(ccp_alpha=alpha).fit(x, y).get_n_leaves()


# rpart 4.1.19 with its defaults and xval = row index mod 10: the leaves of the 1-SE tree, then cp, xerror and xstd.
RPART = {
    "iris": (3, [(0.5, 1, 0.057735), (0.44, 0.5, 0.057735), (0.01, 0.1, 0.0305505)]),
    "penguins": (
        3,
        [
            (0.6302083, 1, 0.0479725),
            (0.28125, 0.375, 0.039298),
            (0.0260417, 0.1145833, 0.0236352),
            (0.01, 0.1145833, 0.0236352),
        ],
    ),
    "titanic": (
        3,
        [
            (0.3066104, 1, 0.0308566),
            (0.0225035, 0.6933896, 0.0275098),
            (0.0112518, 0.6708861, 0.0271862),
            (0.01, 0.652602, 0.0269141),
        ],
    ),
}


@pytest.mark.parametrize("name", RPART)
def test_cross_validation_is_rparts(name):
    leaves, table = RPART[name]
    model = grown(name, convention="rpart")
    path = model.path()
    estimates = path.cross_validated(Job())
    ours = np.column_stack([path.alpha, *estimates])[::-1] / path.links.root_risk
    assert ours == pytest.approx(np.array(table), abs=1e-6)
    assert path.leaves[estimates.choice("one_se")] == model.pruned(PRUNERS).leaves == leaves
    assert grown(name, convention="rpart", cross_validation="one_se").leaves == leaves


def test_each_cut_is_the_weakest_link(overgrown):
    tree, training = overgrown.tree.copy(), overgrown.task.training
    if training.params.rpart:
        training = training.varied(params=training.params._replace(rpart=False))

    def risk(node):
        stats = tree.stats_of(node)
        return stats[2] if overgrown.task.regression else stats.sum() - stats.max()

    def leaves(node):
        inner = tree.nodes[node]["state"] == State.SPLIT
        return [leaf for child in tree.children(node) for leaf in leaves(child)] if inner else [node]

    links = weakest_links(tree, training.params, by_impurity=False)
    for cut, alpha in zip(links.nodes, links.alpha * risk(0) / links.root_risk, strict=True):
        strength = {
            node: (risk(node) - sum(map(risk, leaves(node)))) / (len(leaves(node)) - 1)
            for node in tree.having(State.SPLIT)
        }
        assert strength[cut] == pytest.approx(min(strength.values()), abs=1e-9) == alpha
        tree.prune(np.array([cut]), Reason.BY_HAND)
    assert len(tree.leaves()) == 1


def test_the_paths_figures_are_those_of_its_trees(overgrown):
    found, model = overgrown.path(), overgrown
    cost = costs(model.task.training)
    for index in np.random.default_rng(0).permutation(len(found.leaves)).tolist():
        model = model.path().kept(index)
        assert model.leaves == found.leaves[index] == found.shown(index).leaves
        assert model.path().current == index
        for part, errors in found.errors.items():
            assert errors[index] == pytest.approx(losses(model.tree, model.task.parts[part], cost).mean(), abs=1e-9)
    assert model.tuned_on_validation


def test_the_path_scores_the_training_rows_and_then_the_validation_rows():
    assert list(grown("iris", validation=0.3, test=0.2).path().errors) == ["train", "validation"]
    assert list(grown("iris", test=0.2).path().errors) == ["train"]


@pytest.mark.parametrize("risk", ["errors", "impurity"])
def test_a_kept_tree_is_kept_again_by_its_command(overgrown, risk):
    stump = overgrown.path(risk).shown(10**6)
    for index in range(len(overgrown.path(risk).leaves) - 1):
        kept = stump.path(risk).kept(index)
        [pruner] = kept.commands[max(kept.commands)].pruners
        assert np.array_equal(kept_again(overgrown, pruner).live, kept.live)
        assert np.array_equal(kept_again(stump, pruner).live, kept.live)


@pytest.mark.parametrize("settings", [{}, {"classes": 0, "missing": "fractional"}, {"class_weight": {"1": 4}}])
def test_cross_validation_against_pruning_each_fold(settings):
    model = planted_at_random(4, min_leaf=3, **settings).stepped()
    found, training = model.path(), model.task.training
    folds, estimates = grown_folds(model.task), found.cross_validated(Job())
    for index, alpha in enumerate([*np.sqrt(found.alpha[:-1] * found.alpha[1:]), np.inf]):
        each = []
        for fold in folds:
            tree, links = fold.tree.copy(), weakest_links(fold.tree, training.params, by_impurity=False)
            first_cuts(links, links.up_to(alpha)).write(tree)
            each += losses(tree, fold.held, costs(training)).tolist()
        assert len(each) == 60
        assert estimates.error[index] == pytest.approx(np.mean(each))
        assert estimates.standard_error[index] == pytest.approx(np.std(each) / np.sqrt(60))


def three_steps(unit=1, **settings):
    y = unit * (np.arange(60) // 20 + np.random.default_rng(0).normal(0, 0.3, 60))
    return grown("x,y\n" + "\n".join(f"{x},{value}" for x, value in enumerate(y)), columns={"x": "numeric"}, **settings)


def test_best_and_one_standard_error():
    found = three_steps().path()
    best, one_se = (three_steps(cross_validation=rule).leaves for rule in ("best", "one_se"))
    assert 3 == one_se < best == found.leaves[found.cross_validated(Job()).error.argmin()]
    assert one_se == three_steps().pruned(PRUNERS).leaves


def test_an_unfinished_tree_is_not_blamed_for_the_full_one():
    full = grown("noisy")
    young = full.at(7).path().cross_validated(Job())
    assert young.error[0] < full.path().cross_validated(Job()).error[0]


@pytest.mark.parametrize("unit", [1e-130, 1e130])
def test_the_targets_unit_changes_no_choice(unit):
    for pruning in ("cost_complexity", "auto"):
        assert 1 < three_steps(pruning=pruning).leaves == three_steps(unit, pruning=pruning).leaves


@pytest.mark.parametrize("settings", [{"algorithm": "c45", "min_leaf": 1}, {"classes": 0, "min_leaf": 3}])
def test_autos_trials_are_what_they_would_do(settings):
    start = planted_at_random(6, rows=50, pruning="auto", **settings)
    training, found = start.task.training, tuning(start.task, start.tree, Job())
    folds = grown_folds(start.task, found.repeats)
    settings = {"max_leaves"} if start.task.regression else {"confidence", "cp", "max_depth", "min_split"}
    assert {trial.setting for trial in found.trials} == settings
    for index in {*range(0, len(found.trials), 3), found.chosen}:
        each = []
        for fold in folds:
            make_cuts(tree := fold.tree.copy(), trial_cuts(tree, fold.training, found.trials[index]), Job())
            each += losses(tree, fold.held, costs(training)).tolist()
        assert found.estimates.error[index] == pytest.approx(np.mean(each))
    assert found.estimates.error[found.standings.best] == pytest.approx(found.estimates.error.min())
    assert found.chosen == found.standings.best or start.task.regression
    assert start.stepped().leaves == found.standings.leaves[found.chosen]


def test_auto_beats_the_full_tree_on_rows_it_never_saw():
    full, auto = grown("noisy", validation=0.3), grown("noisy", validation=0.3, pruning="auto")
    assert auto.metric("validation").accuracy > full.metric("validation").accuracy
    assert auto.leaves < full.leaves / 3

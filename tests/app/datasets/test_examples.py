import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from app.datasets.examples import EXAMPLES
from app.datasets.examples.generate import generated
from engine import Settings, planted
from tests.files import EXAMPLE_FILES

NUMERIC = "hours-played", "penguin-mass", "boosting-tree", "body-weight", "dosage"


def arrays(name):
    table = EXAMPLES[name].table()
    columns = [table.column(name).values for name in table.names]
    return np.transpose(columns[:-1]), columns[-1].astype(int)


def entropy(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -(shares * np.log2(shares)).sum()


def gain(x, y):
    return entropy(y) - sum(np.mean(x == value) * entropy(y[x == value]) for value in set(x))


def errors(x, y):
    return sum(np.bincount(y[x == value], minlength=2).min() for value in set(x))


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_examples_read_whole_and_without_doubts(example):
    table = example.table()
    lines = (EXAMPLE_FILES / (example.file or f"{example.id}.csv")).read_text().splitlines()
    assert (table.names, table.about.rows) == (lines[0].split(","), len(lines) - 1)
    assert "ignore" not in table.attributes(table.about.target, {}).values()
    assert {finding.code for finding in table.about.findings} <= {"no_target"}
    assert table is example.table()
    assert (table.target_kind(table.about.target) == "numeric") == (example.id in NUMERIC)


def test_labels_that_look_missing_are_kept():
    assert EXAMPLES["restaurant"].table().column("Pat").labels == ("Some", "Full", "None")
    assert "none" in EXAMPLES["contact-lenses"].table().column("contact-lenses").labels
    assert EXAMPLES["golf-unknown"].table().info("Outlook").missing == 1


def test_the_generated_files_are_the_script_s():
    for name, text in generated().items():
        assert (EXAMPLE_FILES / name).read_text() == text


def test_a_full_tree_overfits_the_noisy_set_and_pruning_recovers():
    gains = []
    for seed in range(30):
        x, y = arrays("noisy")
        x, held_x, y, held_y = train_test_split(x, y, test_size=0.3, stratify=y, random_state=seed)
        full, pruned = (DecisionTreeClassifier(ccp_alpha=alpha, random_state=0).fit(x, y) for alpha in (0, 0.015))
        assert full.score(x, y) == 1
        gains.append(pruned.score(held_x, held_y) - full.score(held_x, held_y))
    assert min(gains) > 0.03
    assert np.mean(gains) > 0.08


def test_counting_errors_finds_nothing_in_the_imbalanced_set():
    x, y = arrays("imbalanced")
    for seed in range(30):
        part_x, held_x, part_y, held_y = train_test_split(x, y, test_size=0.3, stratify=y, random_state=seed)
        assert {errors(column, part_y) for column in part_x.T} == {np.bincount(part_y).min()}
        assert max(gain(column, part_y) for column in part_x.T) > 0.04
        tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(part_x, part_y)
        assert np.sum(tree.predict(held_x) != held_y) < np.bincount(held_y).min() * 0.7


def test_gain_takes_the_id_column_and_gain_ratio_does_not():
    x, y = arrays("id-column")
    assert np.argmax([gain(column, y) for column in x.T]) == 0
    assert np.argmax([gain(column, y) / entropy(column) for column in x.T]) == 1


@pytest.mark.parametrize(
    ("name", "root", "below"),
    [
        ("play-tennis", "Outlook", {"Sunny": "Humidity", "Rain": "Wind"}),
        ("all-electronics", "age", {"<=30": "student", ">40": "credit_rating"}),
    ],
)
def test_validation_accuracy_rises_with_each_split_of_the_book_s_tree(name, root, below):
    table, validation = EXAMPLES[name].table(), EXAMPLES[name].validation()
    assert "made up" in EXAMPLES[name].validation_note

    def rows(source):
        return [dict(zip(source.names, row, strict=True)) for row in source.cells(range(source.about.rows))]

    def correct(leaf_of):
        def predict(row):
            labels = [other[table.about.target] for other in rows(table) if leaf_of(other) == leaf_of(row)]
            return max(labels, key=labels.count)

        return sum(predict(row) == row[table.about.target] for row in rows(validation))

    def with_splits(*branches):
        return correct(lambda row: (row[root], row[root] in branches and row[below[row[root]]]))

    one, other = below
    assert not any(row in rows(table) for row in rows(validation))
    for first in (one, other):
        assert correct(lambda row: 0) < with_splits() < with_splits(first) < with_splits(one, other)


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("bagging-ten-points", {"x": 0.3}, 0.6),
        ("adaboost-ten-points", {"x": 0}, (1 + 0.321252 / (0.423649 + 0.649641 + 0.752039)) / 2),
        ("boosting-tree", {"x": 3}, 5.818310),
        ("body-weight", {"Height": 1.6, "FavoriteColor": "Blue", "Gender": "Male"}, 74.365),
        ("troll-2", {"LikesPopcorn": "Yes", "Age": 12, "FavoriteColor": "Blue"}, 0.908796),
        ("dosage", {"Dosage": 10}, -2.65),
    ],
)
def test_an_ensembles_example_ends_on_its_books_figure(name, row, expected):
    """A prediction, or the first class's probability."""
    example, table = EXAMPLES[name], {column: [value] for column, value in row.items()}
    model = planted(Settings(**example.settings), example.table(), whole=example.whole).finish()
    found = model.predict(table) if name in NUMERIC else model.probabilities(table)[0]
    assert found[0] == pytest.approx(expected, abs=1e-6)

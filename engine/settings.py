"""Every choice that makes a model, each with its default and when it applies. The API's schema and the form follow.

A convention's own defaults are in `conventions.py`. The descriptions are the help in both the API and the page.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import Field

from engine.conventions import ENSEMBLE_CONVENTIONS, LARGEST_SIZE, Algorithm, Convention, EnsembleMethod, conventions_of
from engine.data.column import Kind
from engine.data.sampling import Part
from engine.data.target import usual_positive
from engine.errors import Refusal
from engine.growth.parameters import Bonferroni, Criterion, Missing, Order, Parameters, Search
from engine.pruning.chi_square import ALPHA
from engine.pruning.methods import METHODS, Pruning
from engine.resolver import Default, Offer, Only, Refuse, Resolver, Setting, either
from engine.validation import Input, should_be

if TYPE_CHECKING:
    CriterionName = str  # mypy cannot follow a Literal that is worked out
else:
    CriterionName = Literal[*(criterion.name.lower() for criterion in Criterion)]
Size = Annotated[
    Annotated[int, Field(ge=1, le=LARGEST_SIZE)] | Annotated[float, Field(gt=0, lt=1)] | None,
    should_be("a whole number of rows, or a share between 0 and 1"),
]
Sample = Annotated[list[Annotated[int, Field(ge=1, le=LARGEST_SIZE)]], Field(min_length=1, max_length=1000)]
MetricName = Literal["accuracy", "balanced_accuracy", "auc", "f1", "log_loss", "cost", "rmse", "mae"]
Cost = Annotated[float, Field(ge=-1e12, le=1e12)]
RARE = 0.2  # with a class below this share, accuracy says little
OF_PROBABILITIES: tuple[MetricName, ...] = "auc", "log_loss"
MOST_RANKED = 50  # classes, for those metrics: each takes a sort of the rows
MOST_HELD_OUT = 0.95
FEWEST_TO_HOLD_OUT = 50  # rows, unless it is asked for
MOST_TREES = 5000
DEEPEST_OPTIMAL = 10

# The strengths that the books differ in, each with its value for a method that is asked for without it
BY_THE_BOOK = {"estimate": "c45", "prune_order": "best_first", "prune_ties": "cut", "alpha_prune": ALPHA}
TAKEN_BY = {strength: name for name, method in METHODS.items() for strength in method.strengths}

BAGGED, BOOSTED = ("bagging", "forest"), ("adaboost", "gradient_boosting")

CHAID = Only(lambda s: s.algorithm == "chaid", "{name} is a setting of CHAID, not of {s.title}. Leave it out.")
CLASSES = Only(lambda s: not s.regression, "A numeric target has no classes. Leave {name} out.")
UPPER_LIMIT = Only(lambda s: s.estimate in ("c45", "witten_frank"))
OPTIMAL = Only(lambda s: s.algorithm == "optimal", "Only the optimal tree has a search to limit. Leave {name} out.")


def _greedy(name: str, *neutral: object) -> tuple[Only, Refuse]:
    """The optimal tree takes it only at a value that limits nothing."""
    why = f"The optimal tree is limited only by its depth. Leave {name} out, and prune the tree afterwards."
    return Only(lambda s: s.algorithm != "optimal"), Refuse(
        lambda s: s.algorithm == "optimal" and getattr(s, name) not in (None, *neutral), why
    )


def _strength(name: str, refused: bool = True) -> Only:
    """It applies to the pruning method that says it takes it."""
    return Only(lambda s: s.pruning == TAKEN_BY[name], _not_taken(name, "{s.pruning}") if refused else None)


def _not_taken(name: str, method: str) -> str:
    return f"Only {TAKEN_BY[name]} pruning takes {name}, and pruning is {method}. Leave one out."


def _by_the_book(name: str) -> tuple[Only, Default]:
    return _strength(name, refused=False), Default(BY_THE_BOOK[name])


def misplaced(s: "Strength | Resolver", method: str) -> str | None:
    """A book's strength that is given to another method. Without a method, it is kept for pruning later."""
    for name, usual in BY_THE_BOOK.items():
        if getattr(s, name) not in (None, usual) and method not in ("none", TAKEN_BY[name]):
            return _not_taken(name, method)
    return None


def _of(*methods: str) -> Only:
    return Only(lambda s: s.ensemble in methods, f"{{name}} applies only when ensemble is {either(methods)}.")


def _usual_algorithm(s: Resolver) -> str:
    is_deeper = s.given.get("max_depth", 1) != 1 or s.given.get("max_leaves")
    if s.ensemble == "adaboost" and s.given.get("convention") != "sklearn" and not is_deeper:
        return "stump"  # which is the one with the least weighted error
    return "c45" if s.given.get("convention") == "weka" and not s.ensemble else "cart"


def _unfit_members(s: Resolver) -> str | None:
    if s.ensemble and s.algorithm == "optimal":
        return "An ensemble needs many quick trees, and the optimal tree is one long search. Use CART, or one tree."
    if s.ensemble in BOOSTED and s.algorithm == "chaid":
        return "CHAID's tests need plain counts of rows, which boosting does not have. Use CART."
    if s.ensemble == "gradient_boosting" and s.algorithm == "c45":
        return "Gradient boosting fits its trees to numbers, and C4.5 predicts classes. Use CART."
    return None


def _metrics(s: Resolver) -> tuple[str, ...]:
    return get_args(MetricName)[-2:] if s.regression else get_args(MetricName)[:-2]


def _usual_metric(s: Resolver) -> str:
    is_skewed = len(s.classes) == 2 and min(s.classes.values()) < RARE * sum(s.classes.values())
    return "rmse" if s.regression else "cost" if s.given.get("costs") else "auc" if is_skewed else "accuracy"


def _conventions(s: Resolver) -> list[Convention]:
    return conventions_of(s.algorithm, ensemble=s.ensemble)


def two_scales(s: "Strength | Resolver") -> str | None:
    both = s.cp is not None and s.ccp_alpha is not None
    return "The complexity parameter (cp) and α are two scales for one strength. Give only one." if both else None


def implied_pruning(given: Mapping[str, Any]) -> str | None:
    """The method that one of these strengths asks for."""
    names = *METHODS["cost_complexity"].strengths, *BY_THE_BOOK
    return next((TAKEN_BY[name] for name in names if given.get(name) is not None), None)


def _usual_pruning(s: Resolver) -> str:
    return implied_pruning(s.given) or s.recipe.defaults.get("pruning", "none")


def _pruning_obstacle(s: Resolver, has_validation: bool) -> str | None:
    if s.validation_stop and not has_validation:
        return "Stopping on the validation score needs validation rows. Give a validation share above 0."
    if s.pruning == "none":
        return None
    if s.ensemble:
        return "An ensemble's trees are not pruned. Limit their depth or their leaves instead."
    return METHODS[s.pruning].obstacle_given(s.regression, has_validation)


class Strength(Input):
    """How hard to prune."""

    # These two are kept whatever the method, for pruning that is asked for later.
    confidence: Annotated[float | None, _strength("confidence", refused=False), UPPER_LIMIT, Default(0.25)] = Field(
        None, ge=1e-6, le=0.5, description="Pessimistic pruning's confidence factor. Lower prunes more."
    )
    raising: Annotated[
        bool | None, _strength("raising", refused=False), UPPER_LIMIT, Default(lambda s: s.estimate == "c45")
    ] = Field(None, description="Whether pessimistic pruning may put a subtree in its parent's place.")
    cp: Annotated[float | None, _strength("cp"), Default(None, liftable=True)] = Field(
        None, ge=0, le=1, description="rpart's strength: the share of the root's errors that each split must save."
    )
    ccp_alpha: Annotated[float | None, _strength("ccp_alpha"), Refuse(two_scales)] = Field(
        None, ge=0, description="scikit-learn's strength: the impurity that each extra leaf must save."
    )
    cross_validation: Annotated[
        Literal["one_se", "best"] | None,
        _strength("cross_validation"),
        Default(lambda s: "one_se" if s.cp is None and s.ccp_alpha is None else None),
    ] = Field(
        None, description="Let cross-validation pick the best tree, or the smallest within one standard error of it."
    )
    estimate: Annotated[
        Literal["c45", "witten_frank", "leaf_penalty", "standard_error"] | None, *_by_the_book("estimate")
    ] = Field(None, description="Whose estimate of the errors pessimistic pruning goes by.")
    prune_order: Annotated[Literal["best_first", "bottom_up"] | None, *_by_the_book("prune_order")] = Field(
        None, description="Whether reduced-error pruning first makes the cut that helps most, or the deepest."
    )
    prune_ties: Annotated[Literal["cut", "keep"] | None, *_by_the_book("prune_ties")] = Field(
        None, description="What reduced-error pruning does with a subtree that is exactly as good as a leaf."
    )
    alpha_prune: Annotated[float | None, *_by_the_book("alpha_prune")] = Field(
        None, gt=0, le=1, description="Chi-square pruning keeps a split whose branches differ at this level."
    )


class Settings(Strength):
    """Every choice that makes a model. Once they are in force, what does not apply is null."""

    # These follow from the table: see `design`.
    target: str | None = Field(None, description="The column to predict; by default the last usable one.")
    columns: dict[str, Kind] = Field(
        {}, description="Kinds by column. The target's kind decides classification or regression."
    )
    orders: dict[str, list[str]] = Field({}, description="The labels of ordinal columns, lowest first.")

    ensemble: Annotated[
        EnsembleMethod | None,
        Default(lambda s: None),  # no convention has a say, since the conventions depend on it
        Refuse(
            lambda s: s.ensemble == "adaboost" and s.regression,
            "AdaBoost predicts classes, but the target is numeric. Use gradient boosting, or make the target nominal.",
        ),
    ] = Field(None, description="Combine many trees, which the other settings then describe. By default, one tree.")
    algorithm: Annotated[
        Algorithm | None,
        Default(_usual_algorithm),
        Refuse(_unfit_members),
        Offer(lambda s: [name for name in get_args(Algorithm) if conventions_of(name, s.regression)]),
    ] = Field(None, description="How the tree is grown; by default CART.")
    convention: Annotated[
        Convention | None,
        Default(lambda s: _conventions(s)[0]),
        Offer(_conventions),
        Refuse(
            lambda s: s.ensemble and s.convention not in ENSEMBLE_CONVENTIONS,
            "An ensemble has no {s.convention} convention. Use {options}.",
        ),
        Refuse(
            lambda s: s.convention not in conventions_of(s.algorithm),
            "{s.title} has no {s.convention} convention. Use {options}.",
        ),
        Refuse(
            lambda s: not s.recipe.criteria(s.regression),
            "{s.title} ({s.convention}) predicts classes, but the target is numeric. "
            "Use CART or CHAID, or make the target nominal.",
        ),
    ] = Field(None, description="Whose rules and defaults to follow: the textbook's, or a tool's.")
    criterion: Annotated[
        CriterionName | None,
        Default(lambda s: s.recipe.criteria(s.regression)[0]),
        Offer(lambda s: s.recipe.criteria(s.regression)),
        Refuse(
            lambda s: s.criterion not in s.recipe.criteria(s.regression),
            "{s.model_title} ({s.convention}) cannot use the criterion {s.criterion} for {s.predicted}. Use {options}.",
        ),
    ] = Field(None, description="What makes one split better than another; in gradient boosting, the loss.")
    missing: Annotated[
        Literal["most_common", "most_common_in_class", "fractional", "own_branch", "surrogate"] | None,
        Default("most_common"),
        Refuse(
            lambda s: s.algorithm == "optimal" and s.missing != "own_branch",
            "The optimal tree sends missing values down whichever branch is best. Set missing to own_branch.",
        ),
        Refuse(
            lambda s: s.missing == "surrogate" and s.algorithm not in ("cart", "stump"),
            "Surrogates stand in for two-way splits, and {s.title} makes others. Use CART, or set missing otherwise.",
        ),
        Refuse(
            lambda s: s.missing == "most_common_in_class" and s.regression,
            "A numeric target has no classes. Use most_common for missing values.",
        ),
        Refuse(
            lambda s: s.missing == "most_common_in_class" and s.ensemble == "gradient_boosting",
            "Gradient boosting's trees see residuals, not classes. Use most_common for missing values.",
        ),
    ] = Field(None, description="What happens to a row whose value is missing.")
    numeric: Annotated[
        Literal["threshold", "equal_width", "equal_frequency"] | None,
        Default("threshold"),
        Refuse(
            lambda s: s.numeric == "threshold" and s.algorithm == "chaid",
            "CHAID merges bins and has no thresholds. Set numeric to equal_frequency or equal_width.",
        ),
        Refuse(
            lambda s: s.numeric != "threshold" and s.algorithm not in ("id3", "chaid"),
            "{s.title} finds its own thresholds. Bins are for ID3 and CHAID.",
        ),
    ] = Field(None, description="Test numbers at a threshold, or first sort them into bins (ID3 and CHAID).")
    bins: Annotated[
        int | None,
        Only(
            lambda s: s.numeric != "threshold",
            "bins has no effect on thresholds. Set numeric to equal_width or equal_frequency.",
        ),
        Default(3),
    ] = Field(None, ge=2, le=100, description="The most bins that a numeric attribute gets.")
    order: Annotated[
        Literal["breadth_first", "depth_first", "best_first"] | None,
        Default(lambda s: "best_first" if s.max_leaves else "breadth_first"),
        Refuse(
            lambda s: s.max_leaves and s.order != "best_first",
            "A tree with max_leaves grows best first. Leave order out.",
        ),
        Refuse(
            lambda s: s.algorithm == "optimal" and s.order == "best_first" and not s.max_leaves,
            "The optimal tree is found as a whole, so no node is best first. Use breadth_first or depth_first.",
        ),
    ] = Field(None, description="Which undecided node is next. The finished tree is the same.")
    class_weight: Annotated[
        Literal["balanced"] | dict[str, Annotated[float, Field(ge=1e-4, le=1e4)]] | None,
        should_be("'balanced', or for each class a number from 0.0001 to 10000"),
        Only(lambda s: not s.regression, "A numeric target has no classes to weight. Leave class_weight out."),
        Only(lambda s: s.algorithm != "chaid", "CHAID's tests need plain counts of rows. Leave class_weight out."),
    ] = Field(None, description="Make every class count equally in all, or give a weight by label (1 if left out).")

    max_depth: Annotated[
        int | None,
        Default(None, liftable=True),
        Refuse(
            lambda s: s.algorithm == "optimal" and s.max_depth not in range(DEEPEST_OPTIMAL + 1),
            f"The optimal tree needs a max_depth of at most {DEEPEST_OPTIMAL}. Depth 3 usually takes seconds.",
        ),
    ] = Field(None, ge=0, le=LARGEST_SIZE, description="No node is deeper than this. The root has depth 0.")
    time_limit: Annotated[float | None, OPTIMAL, Default(60.0)] = Field(
        None, gt=0, le=3600, description="After so many seconds, the search ends with the best tree so far."
    )
    max_leaves: Annotated[int | None, *_greedy("max_leaves")] = Field(
        None, ge=2, le=LARGEST_SIZE, description="Grow best first, until the tree has this many leaves."
    )
    min_split: Annotated[Size, Default(2, liftable=True), *_greedy("min_split", 1, 2)] = Field(
        None, description="The fewest rows that a node needs to be split; below 1, a share of the training rows."
    )
    min_leaf: Annotated[Size, Default(1, liftable=True), *_greedy("min_leaf", 1)] = Field(
        None, description="The fewest rows in a branch; below 1, a share of the training rows."
    )
    min_gain: Annotated[float | None, Default(None, liftable=True), *_greedy("min_gain", 0)] = Field(
        None, ge=0, description="The least fall in impurity that is worth a split."
    )
    alpha_split: Annotated[
        float | None,
        Only(
            lambda s: s.ensemble not in BOOSTED, "A significance test needs plain rows, which boosting does not have."
        ),
        *_greedy("alpha_split", 1),
    ] = Field(None, gt=0, le=1, description="Split only if the branches differ at this significance level.")
    validation_stop: Annotated[
        bool | None,
        Default(False),
        *_greedy("validation_stop", False),
        Only(lambda s: not s.ensemble),
        Refuse(
            lambda s: s.ensemble and s.validation_stop,
            "An ensemble's trees do not stop on the validation score. Limit their depth, or keep the best round.",
        ),
    ] = Field(None, description="Make a split only if it does better on the validation rows than a leaf.")

    alpha_merge: Annotated[float | None, CHAID, Default(0.05)] = Field(
        None, gt=0, le=1, description="CHAID merges two categories unless they differ at this level."
    )
    bonferroni: Annotated[Literal["kass", "pairs", "none"] | None, CHAID, Default("kass")] = Field(
        None,
        description="CHAID multiplies p by the number of possible groupings (kass), of pairs compared, or by nothing.",
    )
    exhaustive: Annotated[bool | None, CHAID, Default(False)] = Field(
        None, description="CHAID merges down to two groups, and keeps the most significant stage."
    )

    trees: Annotated[int | None, _of(*BAGGED, *BOOSTED)] = Field(
        None, ge=1, le=MOST_TREES, description="How many members the ensemble has or, in boosting, how many rounds."
    )
    learning_rate: Annotated[float | None, _of(*BOOSTED)] = Field(
        None, gt=0, le=2, description="Each member's contribution is multiplied by this. Lower needs more rounds."
    )
    attributes_per_node: Annotated[
        int | None,
        _of("forest", "gradient_boosting"),
        Refuse(
            lambda s: (s.attributes_per_node or 0) > s.attributes > 0,
            "A node cannot draw {s.attributes_per_node:,} attributes: the run has {s.attributes:,}. Ask for fewer.",
        ),
    ] = Field(None, ge=1, description="How many attributes are drawn afresh at each node, to choose among.")
    subsample: Annotated[float | None, _of(*BAGGED, "gradient_boosting"), Default(1.0)] = Field(
        None, gt=0, le=1, description="The share of the rows drawn for each tree; in boosting, without replacement."
    )
    samples: Annotated[
        list[Sample] | None,
        _of(*BAGGED),
        Refuse(
            lambda s: s.samples and (len(s.samples) < s.trees or max(map(max, s.samples)) > s.training_rows > 0),
            "samples must have a list for each of the {s.trees:,} trees, of rows from 1 to {s.training_rows:,}.",
        ),
    ] = Field(
        None,
        min_length=1,
        max_length=100,
        description="To follow a book: for each tree, the training rows that it draws, counting from 1.",
    )
    l2: Annotated[
        float | None,
        _of("gradient_boosting"),
        Only(
            lambda s: s.criterion != "absolute_error", "XGBoost's similarity is not for absolute error. Leave l2 out."
        ),
    ] = Field(
        None, ge=0, le=1e12, description="XGBoost's λ. If it is given, even as 0, trees split by XGBoost's similarity."
    )
    initial_prediction: Annotated[
        float | None,
        _of("gradient_boosting"),
        Only(lambda s: s.regression, "Classes start from their log odds. Leave initial_prediction out."),
    ] = Field(None, ge=-1e140, le=1e140, description="Where boosting starts; by default the mean, or the median.")

    pruning: Annotated[
        Pruning | None,
        Default(_usual_pruning),
        Refuse(lambda s: _pruning_obstacle(s, has_validation=True)),
        Refuse(lambda s: misplaced(s, s.pruning)),
    ] = Field(None, description="What follows growth; by default, what the convention does.")

    metric: Annotated[
        MetricName | None,
        Default(_usual_metric),
        Offer(_metrics),
        Refuse(lambda s: s.metric not in _metrics(s), "{s.metric} is no metric for {s.predicted}. Use {options}."),
        Refuse(
            lambda s: s.metric in OF_PROBABILITIES and len(s.classes) > MOST_RANKED,
            f"{{s.metric}} is for at most {MOST_RANKED} classes. Use balanced_accuracy or f1.",
        ),
    ] = Field(None, description="What the model is judged by, on the page and by Auto and Compare.")
    positive: Annotated[str | None, CLASSES, Default(lambda s: usual_positive(s.classes))] = Field(
        None, description="The class of interest; by default the rarer of two."
    )
    cutoff: Annotated[
        float | None,
        CLASSES,
        Only(lambda s: len(s.classes) in (0, 2), "A cut-off chooses between two classes. For more, give costs."),
    ] = Field(None, ge=0, le=1, description="The probability from which the class of interest is predicted.")
    costs: Annotated[dict[str, dict[str, Cost]] | None, CLASSES] = Field(
        None,
        description="By true label and then predicted label. A mistake that is left out costs 1. "
        "Without a cut-off, the class of least expected cost is predicted.",
    )

    hold_out_by: str | None = Field(
        None,
        description="A date or other ordered column, whose last rows are held out, by the shares; or a column "
        "with labels such as train and test. By default, rows are drawn at random.",
    )
    partition: dict[str, Part] | None = Field(
        None, description="The part of each of that column's labels, where its spelling does not tell."
    )
    # The shares' defaults are in `held_out`.
    validation: Annotated[
        float | None, Refuse(lambda s: _pruning_obstacle(s, bool(s.validation or s.has_validation_table)))
    ] = Field(None, ge=0, le=MOST_HELD_OUT, description="The share of rows held out to judge and prune the tree.")
    test: float | None = Field(
        None, ge=0, le=MOST_HELD_OUT, description="The share of rows held out for one last, untouched score."
    )
    seed: Annotated[int | None, Default(0)] = Field(
        None, ge=0, lt=2**32, description="Decides which rows are held out, and an ensemble's draws."
    )

    @property
    def is_optimal(self) -> bool:
        return self.algorithm == "optimal"

    @staticmethod
    def resolver(
        asked: Mapping[str, Any],
        regression: bool,
        training_rows: float = 0,
        has_validation_table: bool = False,
        classes: Mapping[str, float] | None = None,
    ) -> Resolver:
        """What follows from these values, unchecked. A null counts as left out, unless it lifts a limit."""
        given = {name: LIFTED[name] for name in asked.keys() & LIFTED}
        given |= {name: value for name, value in asked.items() if value is not None}
        return Resolver(DECLARED, given, regression, training_rows, has_validation_table, classes or {})

    def held_out(self, rows: int, files: Collection[Part]) -> dict[str, float]:
        """The shares `validation` and `test` for a table of so many rows."""
        for part in files:
            if getattr(self, part):
                raise Refusal(f"Give either a {part} share or a {part} data set, not both.")
        has_none = rows < FEWEST_TO_HOLD_OUT or "validation" in files
        usual = (0.0, 0.0) if has_none else (0.3, 0.0) if rows < 1000 else (0.2, 0.2 * ("test" not in files))
        validation = usual[0] if self.validation is None else self.validation
        test = self.test if self.test is not None else usual[1] if 0 < validation <= 0.6 else 0.0
        if validation + test > MOST_HELD_OUT + 1e-9:
            raise Refusal(
                f"validation ({validation}) and test ({test}) leave too few training rows. "
                f"Keep the sum to {MOST_HELD_OUT}."
            )
        return {"validation": validation, "test": test}

    def in_force(
        self,
        regression: bool,
        training_rows: float,
        has_validation_table: bool = False,
        classes: Mapping[str, float] | None = None,
    ) -> Self:
        """With every default filled in. Refuses what makes no sense."""
        asked = {name: value for name, value in self if value is not None or name in self.model_fields_set}
        s = self.resolver(asked, regression, training_rows, has_validation_table, classes)
        for name in ("ensemble", "convention", *DECLARED):  # the others' defaults need a convention that exists
            if why := s.refusal(name):
                raise Refusal(why)
        return self.model_copy(update={name: getattr(s, name) for name in DECLARED})

    def parameters(self, training_rows: float, has_missing: bool, max_nodes: int) -> Parameters:
        """Settings in force, as the kernels take them. One with a parameter's name passes as it is, unless listed."""
        s = self.resolver(dict(self), False, training_rows)
        same = {name: value for name, value in self if name in Parameters._fields and value is not None}
        params, criterion = Parameters(**s.recipe.params | same), Criterion[s.criterion.upper()]
        return params._replace(
            criterion=criterion,
            missing=Missing[s.missing.upper()],
            order=Order[s.order.upper()],
            bonferroni=Bonferroni[(s.bonferroni or "none").upper()],
            numeric_search=Search.THRESHOLD if s.numeric == "threshold" else params.nominal_search,
            equal_width=s.numeric == "equal_width",
            boundaries_only=s.algorithm == "id3" and criterion < Criterion.VARIANCE,
            surrogates=params.surrogates
            if has_missing or params.rpart
            else 0,  # they would double the time for nothing
            min_split=s.rows(s.min_split),
            min_leaf=s.rows(s.min_leaf),
            needs_gain=params.needs_gain or criterion == Criterion.ERROR,
            cp=params.cp if params.rpart else 0,
            max_nodes=max_nodes,
        ).plain()


DECLARED = {name: Setting(field.annotation, field.metadata) for name, field in Settings.model_fields.items()}
LIFTED = {name: setting.default.value for name, setting in DECLARED.items() if setting.default.liftable}
"""The limits that null lifts, and what each then is."""

"""A model's settings. The descriptions are the help in both the API's documentation and the page."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.data.column import Kind
from engine.errors import Refusal

Algorithm = Literal["id3", "c45", "cart", "chaid", "stump"]
Convention = Literal["textbook", "weka", "rpart", "sklearn"]
CriterionName = Literal[
    "entropy", "gain_ratio", "gini", "chi_square", "error", "variance", "absolute_error", "standard_deviation"
]
MissingName = Literal["most_common", "most_common_in_class", "fractional", "own_branch", "surrogate"]
Pruning = Literal["none", "reduced_error", "pessimistic", "cost_complexity", "auto"]
Choice = Literal["best", "one_se"]

Size = Annotated[int, Field(ge=1, le=10**9)] | Annotated[float, Field(gt=0, lt=1)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Checked = TypeVar("Checked", bound=Input)


def checked(kind: type[Checked], /, **fields: Any) -> Checked:
    try:
        return kind(**fields)
    except ValidationError as error:
        raise Refusal(" ".join(f"{each['loc'][0]}: {each['msg']}." for each in error.errors())) from None


class Strength(Input):
    """How hard to prune."""

    confidence: float | None = Field(
        None, ge=1e-6, le=0.5, description="Pessimistic pruning's confidence factor. Lower prunes more."
    )
    raising: bool | None = Field(
        None, description="Whether pessimistic pruning may put a subtree in its parent's place."
    )
    cp: float | None = Field(
        None, ge=0, le=1, description="rpart's strength: the share of the root's errors that each split must save."
    )
    ccp_alpha: float | None = Field(
        None, ge=0, description="scikit-learn's strength: the impurity that each extra leaf must save."
    )
    cross_validation: Choice | None = Field(
        None,
        description="Let cross-validation pick the best tree, or the smallest within one standard error of it.",
    )


class Settings(Strength):
    """Every choice that makes a model. Once they are in force, what does not apply is null."""

    target: str | None = Field(None, description="The column to predict; by default the last usable one.")
    columns: dict[str, Kind] = Field(
        {}, description="Kinds by column. The target's kind decides classification or regression."
    )
    orders: dict[str, list[str]] = Field({}, description="The labels of ordinal columns, lowest first.")

    algorithm: Algorithm | None = Field(None, description="How the tree is grown; by default CART.")
    convention: Convention | None = Field(
        None, description="Whose rules and defaults to follow: the textbook's, or a tool's."
    )
    criterion: CriterionName | None = Field(None, description="What makes one split better than another.")
    missing: MissingName | None = Field(None, description="What happens to a row whose value is missing.")
    numeric: Literal["threshold", "equal_width", "equal_frequency"] | None = Field(
        None, description="Test numbers at a threshold, or first sort them into bins (ID3 and CHAID)."
    )
    bins: int | None = Field(None, ge=2, le=100, description="The most bins that a numeric attribute gets.")
    order: Literal["breadth_first", "depth_first", "best_first"] | None = Field(
        None, description="Which undecided node is next. The finished tree is the same."
    )
    class_weight: Literal["balanced"] | dict[str, Annotated[float, Field(ge=1e-4, le=1e4)]] | None = Field(
        None, description="Make every class count equally in all, or give a weight by label (1 if left out)."
    )

    max_depth: int | None = Field(
        None, ge=0, le=10**9, description="No node is deeper than this. The root has depth 0."
    )
    min_split: Size | None = Field(
        None, description="The fewest rows that a node needs to be split; below 1, a share of the training rows."
    )
    min_leaf: Size | None = Field(
        None, description="The fewest rows in a branch; below 1, a share of the training rows."
    )
    min_gain: float | None = Field(None, ge=0, description="The least fall in impurity that is worth a split.")
    alpha_split: float | None = Field(
        None, gt=0, le=1, description="Split only if the branches differ at this significance level."
    )

    alpha_merge: float | None = Field(
        None, gt=0, le=1, description="CHAID merges two categories unless they differ at this level."
    )
    bonferroni: Literal["kass", "pairs", "none"] | None = Field(
        None,
        description="CHAID multiplies p by the number of possible groupings (kass), of pairs compared, or by nothing.",
    )
    exhaustive: bool | None = Field(
        None, description="CHAID merges down to two groups, and keeps the most significant stage."
    )

    pruning: Pruning | None = Field(None, description="What follows growth; by default, what the convention does.")

    validation: float | None = Field(
        None, ge=0, le=0.95, description="The share of rows held out to judge and prune the tree."
    )
    test: float | None = Field(
        None, ge=0, le=0.95, description="The share of rows held out for one last, untouched score."
    )
    seed: int | None = Field(None, ge=0, lt=2**32, description="Decides which rows are held out.")

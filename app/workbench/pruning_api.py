"""Routes that show what the pruners see. Those that prune are with the other changes, in app/runs/api.py."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.runs.schemas import Revised, Run
from app.runs.services import App
from app.web import Caller, WhileConnected
from engine import ComplexityPath, Job, MetricName, Risk, TrialSetting, tuning, validation_errors

router = APIRouter(prefix="/runs/{run_id}", tags=["Pruning"])

ERROR = "The share of wrong rows, by any class weights, or the mean squared error."


class Gain(BaseModel):
    node: int
    rows: int | float = Field(
        union_mode="left_to_right", description="Validation rows that reach it, whole or in part."
    )
    subtree_errors: float = Field(description="Wrong rows among them, or the sum of squared errors.")
    leaf_errors: float = Field(description="The same if it were pruned.")
    gain: float = Field(description="Their difference. Below 0, pruning it would do harm.")


class Gains(BaseModel):
    nodes: list[Gain]


class Link(BaseModel):
    node: int | None = Field(description="Null in the first entry, which is the tree before any cut.")
    alpha: float
    risk: float = Field(description="Of the tree after this cut, per training row.")


class PathTree(BaseModel):
    alpha: float = Field(description="The least strength that gives this tree, in risk per training row and leaf.")
    cp: float = Field(description="Alpha as a share of the root's risk.")
    leaves: int
    train: float = Field(description=ERROR)
    validation: float | None
    cross_validated: float | None
    standard_error: float | None = Field(description="Of cross_validated.")


class Path(BaseModel):
    risk: Risk
    root_risk: float
    links: list[Link] = Field(description="Every cut, weakest first. By impurity, this is scikit-learn's path.")
    trees: list[PathTree] = Field(description="One for each distinct alpha, from the largest tree to the root.")
    current: int | None = Field(description="Which of the trees the run has now, if any.")
    best: int | None = Field(description="The one with the least cross-validated error.")
    one_se: int | None = Field(description="The smallest within one standard error of the best.")

    @classmethod
    def of(cls, found: ComplexityPath, job: Job | None) -> "Path":
        """With a job to cross-validate in."""
        links, judged = found.links, job and found.cross_validated(job)
        cuts = zip([None, *links.nodes.tolist()], [0, *links.alpha.tolist()], found.risks, strict=True)
        return cls(
            risk=found.risk,
            root_risk=links.root_risk,
            links=[Link(node=node, alpha=alpha, risk=risk) for node, alpha, risk in cuts],
            trees=[
                PathTree(
                    alpha=alpha,
                    cp=alpha / (links.root_risk or 1),
                    leaves=found.leaves[at],
                    train=found.errors["train"][at],
                    validation=found.errors["validation"][at] if "validation" in found.errors else None,
                    cross_validated=judged.error[at] if judged else None,
                    standard_error=judged.standard_error[at] if judged else None,
                )
                for at, alpha in enumerate(found.alpha.tolist())
            ],
            current=found.current,
            best=judged.choice("best") if judged else None,
            one_se=judged.choice("one_se") if judged else None,
        )


class KeepRequest(Revised):
    tree: int = Field(description="Its place among the path's trees, from 0.")
    risk: Risk | None = None


class Trial(BaseModel):
    setting: TrialSetting
    value: float
    smoothing: float = Field(description="Each node answers as if it had so many more rows, with its parent's answer.")
    leaves: int = Field(description="That it leaves of the tree that the settings grow.")
    cross_validated: float = Field(description=ERROR)
    standard_error: float
    score: float = Field(description="Cross-validated, by `metric`.")
    score_standard_error: float
    auc: float | None = Field(description="If it decides among trials that accuracy cannot tell apart.")


class Trials(BaseModel):
    trials: list[Trial] = Field(description="None if there are too few rows to cross-validate.")
    chosen: int | None
    repeats: int = Field(description="Of 10-fold cross-validation.")
    metric: MetricName = Field(description="The run's or, if too few folds can be measured by that, accuracy.")
    leaf_price: float = Field(description="Trials within a standard error of the best are charged this for each leaf.")


@router.get("/prune/gains")
def get_gains(app: App, caller: Caller, run_id: str) -> Gains:
    """What pruning each inner node, alone, would do to the validation rows."""
    model = app.runs.open(caller.owner, run_id).model.single("Pruning")
    errors, inner = validation_errors(model), [node.id for node in model.walk() if node.is_split]
    return Gains(
        nodes=[
            Gain(node=node, rows=rows, subtree_errors=subtree, leaf_errors=leaf, gain=subtree - leaf)
            for node, leaf, subtree, rows in zip(inner, *(column[inner].tolist() for column in errors), strict=True)
        ]
    )


@router.get("/prune/path")
async def get_path(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, risk: Risk | None = None, cross_validate: bool = True
) -> Path:
    """The cost-complexity path of the tree as it was before any cuts along it. Risk is by default the convention's."""

    def scored(job: Job) -> Path:
        model = app.runs.open(caller.owner, run_id).model.single("Pruning")
        return Path.of(model.path(risk), job if cross_validate else None)

    return await wait(scored)


@router.post("/prune/path")
def keep_path_tree(app: App, caller: Caller, run_id: str, body: KeepRequest) -> Run:
    """Prune or restore the tree to one on the path, as one undo step."""
    change = app.runs.change(
        caller.owner, run_id, body.revision, lambda model: model.single("Pruning").path(body.risk).kept(body.tree)
    )
    return Run.of(change.after)


@router.get("/prune/auto")
async def get_trials(app: App, caller: Caller, wait: WhileConnected, run_id: str) -> Trials:
    """What the method `auto` tries, and which it takes."""

    def tried(job: Job) -> Trials:
        model = app.runs.open(caller.owner, run_id).model.single("Pruning")
        if (found := tuning(model.task, model.tree, job)) is None:
            return Trials(trials=[], chosen=None, repeats=0, metric=model.task.metric, leaf_price=0)
        metric, leaves, score, spread, auc, price = found.standings
        trials = [
            Trial(
                **trial._asdict(),
                leaves=leaves[at],
                cross_validated=found.estimates.error[at],
                standard_error=found.estimates.standard_error[at],
                score=score[at],
                score_standard_error=spread[at],
                auc=None if auc is None else auc[at],
            )
            for at, trial in enumerate(found.trials)
        ]
        return Trials(trials=trials, chosen=found.chosen, repeats=found.repeats, metric=metric, leaf_price=price)

    return await wait(tried)

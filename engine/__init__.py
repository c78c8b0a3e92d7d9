"""Decision trees, one decision at a time: tables in, decisions out. docs/library.md shows how to use it."""

from engine.arrays import Bools, Floats, Ints, Ints32
from engine.conventions import ALGORITHM_NAMES, ENSEMBLE_NAMES, Algorithm, EnsembleMethod
from engine.data import dates, forms, numerals, series
from engine.data.column import Cell, Column, Kind
from engine.data.dates import DateOrder
from engine.data.design import design
from engine.data.forms import Form
from engine.data.holding_out import dividing_column, usual_part
from engine.data.numerals import DecimalMark
from engine.data.sampling import Role, amounts, is_in, roles_from
from engine.data.table import Encoded, Table, are_classes
from engine.data.target import class_counts
from engine.data.task import NO_LIMITS, PARTS, Limits, Part, Roles, Task
from engine.data.weights import frequencies, middle_values
from engine.decisions import MERGE_OUTCOMES, Candidate, Decision
from engine.ensembles.adaboost import AdaBoost
from engine.ensembles.bagging import Bagging
from engine.ensembles.between import rows_at_leaves
from engine.ensembles.contributions import Contributions, contributions
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.gradient_boosting import GradientBoosting, Gradients
from engine.ensembles.member import Member
from engine.ensembles.method import Sums
from engine.ensembles.program import ColumnsRead, EnsembleProgram, MemberProgram, columns_read, program_of
from engine.ensembles.running import running_total
from engine.ensembles.samples import MemberSample, member_sample
from engine.ensembles.stages import Rows
from engine.ensembles.studies import (
    Forest,
    ForestPlan,
    Instability,
    InstabilityPlan,
    forest,
    forest_like,
    instability,
    sampling_notes,
)
from engine.ensembles.votes import TIE
from engine.errors import NotFound, Refusal, TooLarge
from engine.evaluation.comparing import MOST_VARIANTS, ComparedModels, Variant, compared
from engine.evaluation.confusion import (
    ClassScore,
    Confusion,
    Mistake,
    Residuals,
    confusion,
    predicted_at,
    residuals,
    sample,
)
from engine.evaluation.cutoffs import Calls, Cutoffs, cutoffs, nodes_called, with_cutoff
from engine.evaluation.edits import Edits
from engine.evaluation.importance import USUAL_REPEATS, USUAL_ROWS, Importance, Importances, importances
from engine.evaluation.intervals import rmse_interval
from engine.evaluation.leaves import leaf_figures, leaves_below
from engine.evaluation.metrics import LOWER_IS_BETTER, Answers, Roc, measure
from engine.evaluation.predicting import Prediction, encoded_batches, predictions, predictions_of
from engine.evaluation.procedure import Fingerprints, fingerprints, repeated
from engine.evaluation.regions import Regions, ensemble_regions, regions, tree_regions
from engine.evaluation.resampling import (
    CrossValidation,
    CurvePlan,
    FoldPlan,
    LearningCurve,
    cross_validation,
    learning_curve,
)
from engine.evaluation.scatter import MOST_POINTS, Axis
from engine.evaluation.scores import Accuracy, Fit, Metric, Score
from engine.evaluation.segments import segments
from engine.growth.candidates import Branching, CandidateSplit, residual_sum, similarity_of
from engine.growth.edits import FROM_PATH
from engine.growth.entries import MAX_CLASSES, MAX_ROWS
from engine.growth.impurity import CLASS_TOLERANCE, centre_of, impurity, total_impurity, weight_of
from engine.growth.overrides import Override, typed_override
from engine.growth.parameters import NO_LIMIT, Criterion, Parameters, Search
from engine.growth.rivals import every_split
from engine.growth.search.inspecting import Merges
from engine.growth.splitter import AFTER_SEARCH, Splitter
from engine.jit import THREADS
from engine.jobs import Job, Progress, Stopped
from engine.kernels import interpreting_kernels, kernels_are_missing, note_kernels_compiled, share_compiling
from engine.memo import cached_property
from engine.model import Model
from engine.optimal.orders import FEW_LABELS
from engine.optimal.solution import Subtree
from engine.parallel import side_by_side
from engine.predictors import ModelKind, Using
from engine.pruning.books import BOOKS, PRUNERS, book_of
from engine.pruning.chi_square import critical_value
from engine.pruning.choosing import good_tree
from engine.pruning.methods import METHODS, Method
from engine.pruning.path import ComplexityPath, Risk
from engine.pruning.penalties import HALF_A_LEAF, Charges, bits_of
from engine.pruning.pessimistic import PRUNING_SLACK, Confidence
from engine.pruning.plan import Pruner
from engine.pruning.reduced_error import validation_errors
from engine.pruning.review import is_pruned_by_settings, nearest_kept, review, review_by_settings
from engine.pruning.rule_list import Judge, RuleList, judge_of_rules
from engine.pruning.rules import Clause, Paths, Rule, both
from engine.pruning.smoothing import smoothing_at
from engine.pruning.trials import Trial, TrialSetting
from engine.pruning.tuning import Tuning, tuning
from engine.resolver import Resolver
from engine.settings import BAGGED, DEEPEST_OPTIMAL, LIFTED, MetricName, Settings
from engine.starting import planted, planted_on, start
from engine.steps import Step
from engine.text import counted, listed, quoted, unknown_column
from engine.tree.codes import SHARE, STAY, Action, Reason, State
from engine.tree.conditions import Condition, group_condition
from engine.tree.differences import first_difference
from engine.tree.events import Damaged, event_of, is_snapshot, marks_before, model_of, require
from engine.tree.listing import NodeEntry, Nodes, each_node, nodes_of
from engine.tree.node import Node, node_at
from engine.tree.program import Program, Routing, RoutingTest
from engine.tree.routing import Arrivals
from engine.tree.sketches import TopNode, top_of
from engine.tree.verifying import verify_events
from engine.tree_model import TreeModel
from engine.validation import Input, explain_errors

__all__ = [  # noqa: RUF022 (by subject)
    # The library. The rest serve the app, and may change.
    "start", "Model", "TreeModel", "Ensemble", "Decision", "Node", "Settings", "Override", "Table", "Refusal",
    # Tables and tasks
    "dates", "forms", "numerals", "series", "Cell", "Column", "Kind", "DateOrder", "Form", "DecimalMark", "Role",
    "amounts", "is_in", "roles_from",
    "Encoded", "are_classes", "Limits", "NO_LIMITS", "PARTS", "Part", "Roles", "Task", "design", "planted",
    "dividing_column", "usual_part", "typed_override",
    "planted_on",
    "Bools", "Floats", "Ints", "Ints32",
    # Settings and input
    "LIFTED", "ALGORITHM_NAMES", "Algorithm", "Input", "explain_errors", "NotFound", "TooLarge", "counted", "listed",
    "quoted", "unknown_column", "Resolver",
    # Trees, and their stored form
    "Action", "Reason", "SHARE", "STAY", "State", "Condition", "group_condition", "first_difference", "Damaged",
    "event_of", "is_snapshot", "marks_before", "model_of", "require", "NodeEntry", "Nodes", "each_node", "nodes_of",
    "node_at", "Program", "Routing", "RoutingTest", "TopNode", "top_of", "verify_events", "Step", "Candidate",
    "MERGE_OUTCOMES", "Using", "ModelKind",
    # Ensembles
    "BAGGED", "ENSEMBLE_NAMES", "EnsembleMethod", "Member", "Rows", "Bagging", "AdaBoost", "GradientBoosting",
    "Sums", "Gradients", "rows_at_leaves", "Arrivals",
    "Contributions", "contributions", "MemberSample", "member_sample", "middle_values", "running_total", "TIE",
    "EnsembleProgram", "MemberProgram", "program_of", "ColumnsRead", "columns_read",
    # Growing
    "Branching", "CandidateSplit", "MAX_CLASSES", "MAX_ROWS", "CLASS_TOLERANCE", "centre_of", "impurity",
    "total_impurity", "weight_of", "Criterion", "NO_LIMIT", "Parameters", "Search", "every_split", "Merges",
    "Splitter", "AFTER_SEARCH", "residual_sum", "similarity_of",
    # The optimal tree
    "DEEPEST_OPTIMAL", "FEW_LABELS", "Subtree",
    # Pruning
    "TrialSetting", "tuning", "METHODS", "Method", "ComplexityPath", "Risk", "Confidence", "PRUNING_SLACK", "Pruner",
    "validation_errors", "Judge", "RuleList", "judge_of_rules", "Clause", "Paths", "Rule",
    "both", "nearest_kept", "review", "review_by_settings",
    "is_pruned_by_settings", "FROM_PATH", "good_tree", "smoothing_at", "Trial", "Tuning",
    "BOOKS", "PRUNERS", "book_of", "critical_value", "Charges", "HALF_A_LEAF", "bits_of",
    # Evaluating
    "ComparedModels", "MOST_VARIANTS", "Variant", "compared", "ClassScore", "Confusion", "Mistake", "Residuals",
    "confusion", "residuals", "Edits", "Importance", "Importances", "USUAL_REPEATS", "USUAL_ROWS", "importances",
    "rmse_interval", "leaf_figures", "Prediction", "encoded_batches", "predictions", "predictions_of", "repeated",
    "leaves_below", "sample", "predicted_at", "ensemble_regions", "tree_regions",
    "Axis", "MOST_POINTS", "Regions", "regions", "CrossValidation", "CurvePlan", "FoldPlan", "LearningCurve",
    "cross_validation", "learning_curve", "Accuracy", "Fit", "Metric", "Forest", "ForestPlan", "Instability",
    "InstabilityPlan", "forest", "forest_like", "instability", "Fingerprints", "fingerprints", "sampling_notes",
    "Answers", "LOWER_IS_BETTER", "MetricName", "Roc", "Score", "measure", "class_counts", "frequencies",
    "Calls", "Cutoffs", "cutoffs", "nodes_called", "with_cutoff", "segments",
    # Slow work
    "Job", "Progress", "Stopped", "cached_property", "side_by_side",
    "interpreting_kernels", "kernels_are_missing", "note_kernels_compiled", "share_compiling", "THREADS",
]  # fmt: skip

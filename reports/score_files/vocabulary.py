"""What people and tools call our columns, the metrics, and the rows that are no results."""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial

from plc.reports.metrics import HIGHER, LOWER, METRICS, Metric

NAMES = ("dataset", "method")
SPLITS = ("repeat", "run", "seed", "split", "fold", "iteration", "trial")
COUNTS = ("n_train", "n_test", "n_errors")
TIMES = ("fit_seconds", "predict_seconds")
VALUE = "value"  # scores whose heading names no metric
ERROR_OF = "standard_error_of_"  # until the metric is chosen, each has a column of its own
NUMBERED_SPLIT = re.compile(r"(fold|cv|split|run|seed|repeat|rep|trial|iteration)_?(\d+)")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Other spellings of our columns, the surest first. Case, spaces and punctuation do not count.
ROLES = {
    "dataset": "datasets dataset_name key_dataset data_name data database task task_name task_id "
    "problem dataset_id benchmark corpus domain",
    "method": "methods method_name algorithm algorithms algorithm_name alg_name algo classifier "
    "classifiers classifier_name clf model models model_name key_scheme scheme framework "
    "learner_id learner learners estimator estimator_name flow_name approach technique",
    "repeat": "repetition rep replicate replication",
    "run": "key_run",
    "seed": "random_seed random_state",
    "split": "split_id split_index split_number",
    "fold": "folds key_fold cv_fold fold_id fold_index fold_idx fold_number fold_no",
    "iteration": "iter",
    "trial": "resample resamples",
    "metric": "metrics metric_name measure function",
    "n_train": "number_of_training_instances train_rows",
    "n_test": "number_of_testing_instances test_rows",
    "n_errors": "number_incorrect",
    "fit_seconds": "usercpu_time_training training_duration time_train_s time_train fit_time "
    "mean_fit_time",
    "predict_seconds": "usercpu_time_testing predict_duration time_infer_s time_predict "
    "predict_time score_time mean_score_time",
    "standard_error": "stderr",
    "status": "",
    "train_size": "",
}
# Columns of our own scores.csv that are passed on as they are.
OUR_TEXT = ("error", "chosen", "data_id", "split_id", "machine")
OUR_NUMBERS = ("study_seed", "n_iter", "converged", "objective")

# Common in files of scores, though we do not compute them. Listed for their direction.
_rate = partial(Metric, sign=HIGHER, perfect=1.0, lowest=0.0, bounded=True)
_loss = partial(Metric, sign=LOWER, perfect=0.0, lowest=0.0)
_UNLISTED = (
    _rate("precision", "precision"),
    _rate("recall", "recall"),
    _rate("f1_macro", "macro F1"),
    _rate("f1_micro", "micro F1"),
    _rate("f1_weighted", "weighted F1"),
    _rate("g_mean", "G-mean"),
    Metric("r2", "R²", HIGHER, perfect=1.0),
    _loss("rmse", "RMSE"),
    _loss("mse", "MSE"),
    _loss("mae", "MAE"),
    _loss("loss", "loss"),
)
KNOWN_METRICS = METRICS | {metric.name: metric for metric in _UNLISTED}
_METRIC_SPELLINGS = {
    "accuracy": "acc accuracies percent_correct predictive_accuracy classification_accuracy",
    "error_rate": "error errors err error_rates misclassification misclassification_rate "
    "misclassification_error classification_error percent_incorrect classif_ce mmce zero_one_loss",
    "balanced_accuracy": "balacc bacc balanced_acc",
    "auc": "roc_auc auc_roc auroc roc_auc_ovr area_under_roc area_under_roc_curve",
    "log_loss": "cross_entropy nll",
    "brier": "classif_bbrier",
    "f1": "f_measure f_score classif_fbeta",
    "mcc": "matthews_corrcoef matthews_correlation",
    "kappa": "cohen_kappa cohens_kappa kappa_statistic",
    "average_precision": "pr_auc auc_pr auprc area_under_prc",
    "sensitivity": "tpr true_positive_rate",
    "specificity": "tnr true_negative_rate",
    "calibration_error": "ece expected_calibration_error",
    "f1_macro": "macro_f1",
    "f1_micro": "micro_f1",
    "f1_weighted": "weighted_f1",
    "rmse": "root_mean_squared_error",
    "mse": "mean_squared_error",
    "mae": "mean_absolute_error",
    VALUE: "values score scores result results performance metric_value",
}

TRAINING = _set("train training resubstitution")
VALIDATION = _set("val valid validation dev cv oob")
TESTING = _set("test testing holdout")
MEANS = _set("mean means avg average averages ave")
DEVIATIONS = _set("std stdev stddev sd deviation dev se sem stderr standard var variance ci")
RANKS = _set("rank ranks ranking")
# The names of ways to combine classifiers too, so a method may well be called one of these.
AGGREGATES = MEANS | _set("median max maximum min minimum best worst sum")
_SUMMARIES = (
    AGGREGATES
    | RANKS
    | (DEVIATIONS - {"standard"})
    | _set("total overall summary geomean count win wins won tie ties draw draws loss losses lost")
    | _set("diff difference improvement gain friedman wilcoxon")
)
_FILLERS = _set(
    "of the all over across on per no number times lose standard st "
    "dataset datasets data sets fold folds geometric arithmetic grand macro weighted p value test"
)
# Wins, ties and losses; Weka's count of its marks; and p-values.
_TALLY = re.compile(r"w\W+[tdl](\W+[tl])?|\(v/ ?/\*\)|p\W?values?", re.IGNORECASE)
# Around a metric's name, these leave its meaning as it is.
_AFFIXES = MEANS | TESTING | VALIDATION | _set("classif regr neg score percent pct in overall")


def words(text: object) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(text)).lower())


def snake(text: object) -> str:
    return "_".join(words(text))


def squash(text: object) -> str:
    return "".join(words(text))


_METRIC_BY_SPELLING = {
    squash(spelling): name
    for name in (*KNOWN_METRICS, VALUE)
    for spelling in (name, *_METRIC_SPELLINGS.get(name, "").split())
}
_LONGEST_HEADING = 12  # in words; anything longer is a sentence
_ARROWS = {"↑": HIGHER, "↓": LOWER}


@dataclass(frozen=True)
class MetricHeading:
    """What a heading says about the scores under it.

    Attributes
    ----------
    name
        A known metric, `VALUE`, or None.
    rest
        The words around the metric's name.
    sign
        The direction that an arrow shows, or 0.
    standard_error
        Whether it announces standard errors, as "Accuracy ± SE" does.
    """

    name: str | None
    rest: frozenset[str]
    percent: bool
    sign: int
    standard_error: bool

    @property
    def negated(self) -> bool:
        """As scikit-learn and the AutoML Benchmark give losses, so that higher is better."""
        return "neg" in self.rest and self.name in KNOWN_METRICS

    def is_plain(self, with_deviations: bool = False) -> bool:
        """Whether it names test scores and nothing else, unlike "train AUC" or "AUC of svm"."""
        allowed = _AFFIXES | DEVIATIONS | {"error"} if with_deviations else _AFFIXES
        return self.name is not None and self.rest <= allowed


def read_heading(heading: object) -> MetricHeading:
    """Find the metric that is named by the longest run of the heading's words.

    >>> read_heading("mean_test_neg_log_loss").name
    'log_loss'
    """
    text = str(heading)
    parts = snake(text).replace("standard_error", "se").split("_")[:_LONGEST_HEADING]
    name, rest = _longest_name(parts)
    return MetricHeading(
        name,
        frozenset(rest),
        percent="%" in text or bool({"percent", "pct"} & set(parts)),
        sign=next((sign for arrow, sign in _ARROWS.items() if arrow in text), 0),
        standard_error=bool({"se", "sem", "stderr"} & set(parts)),
    )


def _longest_name(parts: list[str]) -> tuple[str | None, list[str]]:
    """A metric's name and the words around it. A word such as "score" counts only alone."""
    found = []
    for length in range(len(parts), 0, -1):
        for start in range(len(parts) - length + 1):
            end = start + length
            if name := _METRIC_BY_SPELLING.get("".join(parts[start:end])):
                found.append((name, parts[:start] + parts[end:]))
    if found:
        return min(found, key=lambda pair: pair[0] == VALUE)
    says_only_which = set(parts) <= MEANS | TESTING | DEVIATIONS  # such as "mean ± std"
    return (VALUE if says_only_which else None), parts


def metric_name(heading: object) -> str:
    """Our name for the metric that a heading or a setting names, known or not."""
    meaning = read_heading(heading)
    if meaning.name in KNOWN_METRICS and meaning.is_plain():
        return meaning.name
    return snake(heading)


def is_summary(label: object) -> bool:
    """Whether a row or column of this name is computed from the others, as "Avg. rank" is."""
    if _TALLY.fullmatch(str(label)):
        return True
    parts = words(re.sub(r"(?<=\S)\s*\(.*\)", "", str(label)))  # "Ours (mean)" is a method
    if not _SUMMARIES & set(parts):
        return False
    rest = [word for word in parts if word not in _SUMMARIES and word not in _FILLERS]
    return not rest or read_heading(" ".join(rest)).is_plain()


def is_unnamed(heading: str) -> bool:
    """Whether the heading is one that a reader of files makes up for an empty cell."""
    return bool(re.fullmatch(r"(column|unnamed)_\d+(_level_\d+)?", snake(heading)))


def names_training(heading: str) -> bool:
    """As "train accuracy" and "SVM (train)" do, but not the method "self-training"."""
    parts = words(heading)
    if "train" in parts:
        return True
    others = " ".join(word for word in parts if word not in TRAINING)
    return bool(TRAINING & set(parts)) and (not others or read_heading(others).is_plain())

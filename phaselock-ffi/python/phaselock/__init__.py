"""Phaselock from Python: the engine, plans, the Writ retriever, and its evaluation.

Every object may be shared between threads, and calls release the GIL.

>>> import phaselock
>>> index = phaselock.Index.build([phaselock.Rule("SQL-1", "Bind SQL values", "Never build a query from input.")])
>>> index.search("SQL injection")[0].id
'SQL-1'
"""

from ._boundary import Error, InvalidError, RefusedError, StorageError, version
from ._engine import Engine, Finding, LinterRun, Reply, Report, Status
from ._eval import Comparison, Difference, Interval, Measurement, Scores, Summary, compare, run_data_set, score
from ._plan import Problem, Schedule, Slice, check_plan
from ._study import Cell, Contrast, Flattery, Miss, Study, study
from ._writ import Hit, Index, Rule

__version__: str = version()
__all__ = [
    "Cell",
    "Comparison",
    "Contrast",
    "Difference",
    "Engine",
    "Error",
    "Finding",
    "Flattery",
    "Hit",
    "Index",
    "Interval",
    "InvalidError",
    "LinterRun",
    "Measurement",
    "Miss",
    "Problem",
    "RefusedError",
    "Reply",
    "Report",
    "Rule",
    "Schedule",
    "Scores",
    "Slice",
    "Status",
    "StorageError",
    "Study",
    "Summary",
    "check_plan",
    "compare",
    "run_data_set",
    "score",
    "study",
]

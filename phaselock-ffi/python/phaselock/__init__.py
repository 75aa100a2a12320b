"""Phaselock from Python: the engine, plans, and the Writ retriever.

Every object may be shared between threads, and calls release the GIL.

>>> import phaselock
>>> index = phaselock.Index.build([phaselock.Rule("SQL-1", "Bind SQL values", "Never build a query from input.")])
>>> index.search("SQL injection")[0].id
'SQL-1'
"""

from ._boundary import Error, InvalidError, RefusedError, StorageError, version
from ._engine import Engine, Finding, LinterRun, Reply, Report, Status
from ._plan import Problem, Schedule, Slice, check_plan
from ._writ import Hit, Index, Rule, Scores, Summary, score

__version__: str = version()
__all__ = [
    "Engine",
    "Error",
    "Finding",
    "Hit",
    "Index",
    "InvalidError",
    "LinterRun",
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
    "Summary",
    "check_plan",
    "score",
]

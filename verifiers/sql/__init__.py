"""The `sql` verifier: a query is right if it agrees with the reference on several databases."""

from verdictgym.verifiers.spec import Verifier
from verdictgym.verifiers.sql.check import check as _check
from verdictgym.verifiers.sql.check import quick as _quick

VERIFIER = Verifier(_check, quick=_quick, runs_in="thread")

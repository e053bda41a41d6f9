from os import PathLike
from random import Random
from typing import Any

from verdictgym.core.task import Task
from verdictgym.envs.sat.formula_env import FormulaEnv
from verdictgym.tasks.dataset import load_tasks
from verdictgym.tasks.sat.files import COLUMNS, read_formula_records, to_formula
from verdictgym.tasks.sat.wording import as_bits, formula_key


class SatDataset(FormulaEnv):
    """Solve your own formulas, or say that they have no solution.

    Options:
        tasks: a DIMACS file, a file of rows such as SATURN's JSONL, a folder of either, or an
            `hf://` name. A formula that the solver cannot settle is skipped with a warning.
        attempts: how many answers may be given. A wrong one is shown the clauses it makes false.

    Rewards:
        1 for any complete satisfying assignment, or for UNSAT when there is none.
    """

    best_constant = "UNSAT"

    def __init__(self, *, tasks: str | PathLike[str], **common: Any) -> None:
        super().__init__(**common)
        self.formulas = load_tasks(
            tasks,
            to_formula,
            split=self.split,
            columns=COLUMNS,
            key=formula_key,
            read=read_formula_records,
        )
        self.num_tasks = len(self.formulas)

    def pose(self, rng: Random) -> Task:
        return self.ask(self.formulas[self.task_index], allow_unsat=True)

    def oracle_move(self) -> str:
        true = self.formula.solve()
        return "UNSAT" if true is None else as_bits(self.formula.variables, true)

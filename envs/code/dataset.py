from os import PathLike
from random import Random
from typing import Any

from verdictgym.envs.code.base import CodeEnv
from verdictgym.tasks.code.rows import COLUMNS, code_task
from verdictgym.tasks.code.task import CodeTask
from verdictgym.tasks.dataset import load_tasks


class CodeDataset(CodeEnv):
    """Programming problems from a HumanEval, MBPP, APPS, TACO or LiveCodeBench-style file.

    Options:
        tasks: a JSONL, JSON, CSV, TSV or Parquet file, a folder of them, or `hf://OWNER/NAME`.
        question_column, tests_column: name the columns where they are not recognised.

    Rewards:
        1 for passing all of the row's tests, public and hidden.
    """

    def __init__(
        self,
        *,
        tasks: str | PathLike[str],
        question_column: str | None = None,
        tests_column: str | None = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        named = question_column, tests_column
        columns = (*named, *COLUMNS)
        self.tasks = load_tasks(tasks, code_task, *named, split=self.split, columns=columns)
        self.num_tasks = len(self.tasks)

    def pose(self, rng: Random) -> CodeTask:
        return self.tasks[self.task_index]

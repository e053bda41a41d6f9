"""An environment and a verifier from outside the package.

verdictgym --load examples/sort_letters.py audit mine/SortLetters-v0
"""

import string

import verdictgym as vg


def sorted_letters(response, reference):
    """Accepts the reference's letters in alphabetical order."""
    answer = vg.parse_reply(response).answer
    if answer is None:
        return vg.Verdict.no_answer("There is no marked answer.")
    if answer.lower() == "".join(sorted(reference)):
        return vg.Verdict.accept(answer)
    return vg.Verdict.reject(answer, "Those are not the letters in order.")


class SortLetters(vg.QuestionEnv):
    """Put letters in alphabetical order."""

    verifier = "sorted_letters"

    def __init__(self, *, length: int | None = None, **common):
        super().__init__(**common)
        self.length = self.size(length, easiest=5, hardest=20)

    def pose(self, rng):
        letters = "".join(rng.choices(string.ascii_lowercase, k=self.length))
        question = f"Write these letters in alphabetical order: {' '.join(letters)}"
        return vg.Task(question, reference=letters, solution="".join(sorted(letters)))

    def random_move(self, rng):
        return "".join(rng.choices(string.ascii_lowercase, k=self.length))


vg.register_verifier("sorted_letters", sorted_letters)
vg.register("mine/SortLetters-v0", SortLetters)

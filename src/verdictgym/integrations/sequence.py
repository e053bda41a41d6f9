"""An episode as the one sequence of token ids that TRL, verl, OpenRLHF and slime train on."""

from collections.abc import Sequence

from verdictgym.core.errors import UsageError
from verdictgym.integrations.episode import LiveEpisode, Prompt
from verdictgym.rollout.tokens import ChatEncoder

_OPENING = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]


class TokenSequence:
    """It only grows, so each reply is trained on in the context that it was sampled in.

    Attributes:
        ids: all that follows the prompt.
        mask: 1 where the policy wrote the id, and 0 elsewhere.
        logprobs: 0.0 where the policy did not write the id or none was given.
        limit: the most that `ids` may hold.
    """

    def __init__(self, encoder: ChatEncoder, prompt: Prompt, limit: int = 0) -> None:
        self._encoder = encoder
        self.prompt_ids: list[int] = (
            encoder.tokenizer.encode(prompt, add_special_tokens=False)
            if isinstance(prompt, str)
            else encoder.prompt_ids(prompt)
        )
        self.limit = limit
        self.ids: list[int] = []
        self.mask: list[int] = []
        self.logprobs: list[float] = []

    @property
    def context(self) -> list[int]:
        return [*self.prompt_ids, *self.ids]

    @property
    def room(self) -> int:
        return self.limit - len(self.ids)

    def add_reply(self, ids: Sequence[int], logprobs: Sequence[float] | None = None) -> str:
        """Append sampled ids, as many as fit, and give their text."""
        kept = list(ids[: self.room])
        self.ids += kept
        self.mask += [1] * len(kept)
        self.logprobs += logprobs[: len(kept)] if logprobs else [0.0] * len(kept)
        return self._encoder.reply_text(kept)

    def go_on(self, episode: LiveEpisode, reserve: int = 1) -> bool:
        """Append the observation, unless the episode is over or under `reserve` ids would be left.

        So a sequence always ends on a reply, which is where trainers put the reward.
        """
        if episode.done:
            return False
        between = self._observation_ids(episode.observation)
        if self.room - len(between) < reserve:
            return False
        self.ids += between
        self.mask += [0] * len(between)
        self.logprobs += [0.0] * len(between)
        return True

    def _observation_ids(self, observation: str) -> list[int]:
        # After a stand-in for the earlier turns, since some templates would rewrite the real ones.
        encoder, last = self._encoder, self.ids[-1:]
        messages = [*_OPENING, {"role": "user", "content": observation}]
        between = encoder.ids_between(messages, last)
        if between is not None:
            return between
        # The template opens a new reply otherwise than an old one, as with `<think>`.
        whole, end = encoder.prompt_ids(messages), encoder.end_of_turn
        ends = [place for place, id in enumerate(whole) if id == end]
        earlier = encoder.prompt_ids(messages[:1]).count(end)
        if len(ends) <= earlier:
            raise UsageError("This chat template does not close a reply. Use another for games.")
        return whole[ends[earlier] + (last == [end]) :]

"""Scripted players and checks that the tests of the trainer adapters share."""

import json
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

import verdictgym as vg
from faulty_plugin import FAULTY
from verdictgym.integrations.export import records
from verdictgym.rollout import run_episodes

EXAMPLES = Path(__file__).parents[2] / "examples" / "integrations"
GUESS, RANGE = "games/GuessNumber-v0", {"low": 0, "high": 6}
MATH = "math/Arithmetic-v0"


def game_records(format, episodes=6, **keywords):
    return list(records(GUESS, format, options=RANGE, episodes=episodes, **keywords))


def faulty_record(format, **options):
    return next(records(FAULTY, format, options=options))


def bisect(conversation):
    """The next guess, from nothing but the hints in the text of the conversation."""
    low, high = RANGE["low"], RANGE["high"]
    for hint in re.findall(r"(Higher|Lower)\.", conversation):
        middle = (low + high) // 2
        low, high = (middle + 1, high) if hint == "Higher" else (low, middle - 1)
    return f"<answer>{(low + high) // 2}</answer>"


def sampled_ids(tokenizer, text):
    """A character at a time, which is not how the tokenizer would encode the text."""
    ids = [id for character in text for id in tokenizer.encode(character)]
    return [*ids, tokenizer.eos_token_id]


def played_locally(label, system=None):
    [played] = run_episodes(
        [json.loads(label)], lambda ask: bisect(str(ask.messages)), system=system
    )
    return played


def oracle_reply(label):
    row = vg.TaskRow.from_dict(json.loads(label))
    with vg.make(row.env_id, **row.options) as env:
        env.reset(**row.reset_arguments)
        return env.oracle_action()


def assert_exact(tokenizer, label, ids, mask, system=None):
    """`ids` spell the local episode in the chat template, and `mask` marks what was sampled."""
    played = played_locally(label, system)
    rendered = tokenizer.apply_chat_template(played.messages[:-1], tokenize=False)
    assert tokenizer.decode(ids) + "\n" == rendered
    written = [id for turn in played.turns for id in sampled_ids(tokenizer, turn.reply)]
    assert [id for id, own in zip(ids, mask, strict=True) if own] == written


def run_example(name, *arguments):
    with mock.patch.object(sys, "argv", [name, *map(str, arguments)]):
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__")

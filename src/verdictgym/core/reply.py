"""Reads a policy's reply, in time linear in its length. One parser serves every domain."""

import json
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from verdictgym.core.errors import InvalidMove
from verdictgym.core.tool import USUAL_ARGUMENT, ToolCall

_THINK_TAG = re.compile(r"(</?think>)")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_FLAT_GROUP = re.compile(r"[^\\{}]*+\}")
_FENCE = re.compile(r"(`{3,})[ \t]*([\w+-]*)[ \t]*")
_OPENING = re.compile(r"<answer>|<tool_call>|<search>|```")
_FENCE_TOOLS = {"python": "python", "python3": "python", "py": "python"}
_FENCE_TOOLS |= {"sql": "sql", "sqlite": "sql"}
_CALL_FORM = 'Write a tool call as <tool_call>{"name": ..., "arguments": {...}}</tool_call>.'
# How a model writes a tool's result for itself.
_INVENTED_RESULT = re.compile(r"<tool_response>|<information>|<observation>|```output\b")
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")


class Reply(NamedTuple):
    """A reply, read.

    `text` is what counts: no reasoning, and nothing after a tool call. `answer` is its last marked
    answer; `call` is set when the reply asks for a tool instead of submitting. `rest` is what
    followed the call.
    """

    text: str
    answer: str | None = None
    call: ToolCall | None = None
    rest: str = ""

    @property
    def last_turn_text(self) -> str:
        """What counts on a last turn where code is the answer.

        No block can be run then, so the first does not end the reply; an invented result does.
        """
        return self.text + _INVENTED_RESULT.split(self.rest, maxsplit=1)[0]


class Block(NamedTuple):
    """A fenced block, with the language in lower case and its end in the text."""

    language: str
    body: str
    end: int


def visible_text(reply: str, thinking: bool = False) -> str:
    """The reply without its reasoning.

    Text inside `<think>`, closed or not, is dropped, and so is all before a lone `</think>`. With
    `thinking`, the chat template has opened `<think>` already.
    """
    if not thinking and ("<" not in reply or "think>" not in reply):  # the first is far quicker
        return reply
    kept: list[str] = []
    inside = thinking
    for piece in _THINK_TAG.split(reply):
        if piece == "<think>":
            inside = True
        elif piece == "</think>":
            if not inside:
                kept.clear()
            inside = False
        elif piece and not inside:
            kept.append(piece)
    # The newline keeps text from both sides of a reasoning block from fusing into one token.
    return "\n".join(kept)


def closing_brace(text: str, start: int) -> int:
    """The index of the brace that closes a group whose content begins at `start`, or -1."""
    depth = 1
    for match in _BRACE.finditer(text, start):
        token = match[0]
        if token == "{":
            depth += 1
        elif token == "}":
            depth -= 1
            if not depth:
                return match.start()
    return -1


def marked_answer(text: str, *, boxes: bool = True) -> str | None:
    """The content of the last `<answer>` or `\\boxed{}`; None if that is empty or unclosed.

    Pass `boxes=False` where the answer is code, in which `\\boxed{` is only text.
    """
    if boxes and "\\boxed {" in text:
        text = text.replace("\\boxed {", "\\boxed{")  # the same to LaTeX
    tag = text.rfind("<answer>")
    box = text.rfind("\\boxed{") if boxes else -1
    if tag < 0 <= box and (flat := _FLAT_GROUP.match(text, box + 7)):
        return flat[0][:-1].strip() or None
    if box > tag:
        end = closing_brace(text, box + 7)
        if end < 0:
            return None
        tag_end = text.find("</answer>", tag) if tag >= 0 else -1
        if tag >= 0 and tag_end < 0:
            return None
        if (
            tag_end < box
            or text[tag + 8 : tag_end].strip(" \n\t$.\\[]()") == text[box + 1 : end + 1]
        ):
            return text[box + 7 : end].strip() or None
    if tag < 0:
        return None
    end = text.find("</answer>", tag)
    return (text[tag + 8 : end].strip() or None) if end >= 0 else None


def fenced_blocks(text: str) -> Iterator[Block]:
    """Each closed fenced block, in order."""
    position = text.find("```")
    while position >= 0 and (block := _block_at(text, position)):
        yield block
        position = text.find("```", block.end)


def submitted_code(text: str, language: str) -> str | None:
    """The code that visible `text` submits: what is in its answer tag, else its last block."""
    tagged = "<answer>" in text
    source = marked_answer(text, boxes=False) if tagged else text
    if source is None:
        return None
    if tagged and "\n```" not in source and not source.startswith("```"):
        return source
    blocks = list(fenced_blocks(source))
    named = [block for block in blocks if _FENCE_TOOLS.get(block.language) == language]
    chosen = named or [block for block in blocks if not block.language]
    if not chosen:
        return source if tagged else None
    return chosen[-1].body if chosen[-1].body.strip() else None


def parse_reply(
    reply: str, tools: Collection[str] = (), *, thinking: bool = False, boxes: bool = True
) -> Reply:
    """Read a reply for an environment that has the named tools.

    The first tool call ends the reply. It is run unless an answer tag came before it. A call that
    cannot be read raises `InvalidMove`.
    """
    text = visible_text(reply, thinking) if thinking or "think>" in reply else reply
    if not tools:
        return Reply(text, marked_answer(text, boxes=boxes))
    position, answered = 0, False
    unclosed: set[str] = set()
    while opening := _OPENING.search(text, position):
        start, position = opening.span()
        if opening[0] in unclosed:  # looking for its end again would be quadratic
            continue
        if opening[0] == "```":
            block = _block_at(text, start)
            if block is None:
                break
            name, body, position = _FENCE_TOOLS.get(block.language, ""), block.body, block.end
        else:
            name = opening[0][1:-1]
            end = text.find(f"</{name}>", position)
            if end < 0:
                if name == "tool_call" and not answered:
                    raise InvalidMove(f"The tool call was not closed. {_CALL_FORM}")
                unclosed.add(opening[0])
                continue
            body, position = text[position:end], end + len(name) + 3
            if name == "answer":
                answered = answered or bool(body.strip())
                continue
        if name != "tool_call" and name not in tools:
            continue
        if answered:
            text = text[:start]
            break
        call = (
            _read_call(body)
            if name == "tool_call"
            else ToolCall(name, {USUAL_ARGUMENT[name]: body})
        )
        answer = marked_answer(text[:start], boxes=boxes)
        return Reply(text[:position], answer, call, text[position:])
    return Reply(text, marked_answer(text, boxes=boxes))


def parse_int(move: str) -> int:
    """The integer that `move` is; otherwise `InvalidMove`."""
    if not _INTEGER.fullmatch(move):
        raise InvalidMove("That is not a whole number.")
    return int(move)


def _block_at(text: str, start: int) -> Block | None:
    opening = _FENCE.match(text, start)
    assert opening
    fence, begin = opening[1], opening.end()
    end = text.find(fence, begin)
    # Backticks in the middle of a line of code, as in a string, do not close the block.
    line_break = text.find("\n", begin, max(end, begin))
    while line_break >= 0 and end >= 0 and not _closes(text, end, len(fence)):
        end = text.find(fence, end + len(fence))
    if end < 0:
        return None
    body = text[begin:end].lstrip("\r\n").rstrip()
    return Block(opening[2].lower(), body, end + len(fence))


def _closes(text: str, fence: int, length: int) -> bool:
    after = text[fence + length : fence + length + 9].lstrip(" ")
    return text[fence - 1] == "\n" or after[:1] in ("", "\r", "\n") or after == "</answer>"


def _read_call(body: str) -> ToolCall:
    try:
        call = json.loads(body, strict=False)
        name, arguments = call["name"], call.get("arguments", {})
        if isinstance(arguments, str):  # OpenAI's wire format
            arguments = json.loads(arguments, strict=False)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InvalidMove(f"The tool call could not be read. {_CALL_FORM}") from None
    if not isinstance(name, str) or not isinstance(arguments, dict):
        raise InvalidMove(f"The tool call could not be read. {_CALL_FORM}")
    return ToolCall(name, arguments)

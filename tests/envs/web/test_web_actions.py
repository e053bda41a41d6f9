import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from verdictgym import InvalidMove, ToolCall
from verdictgym.envs.web.actions import parse_action
from verdictgym.envs.web.messages import Request, canonical
from web_play import SITES, Surfer


@pytest.mark.parametrize(
    ("move", "name", "arguments"),
    [
        ("click [12]", "click", {"id": 12}),
        ("Click[12]", "click", {"id": 12}),
        ("type [3] [a b]", "type", {"id": 3, "text": "a b", "enter": True}),
        ("type [3] [a b] [0]", "type", {"id": 3, "text": "a b", "enter": False}),
        ("type [3] [0]", "type", {"id": 3, "text": "0", "enter": True}),
        ("type [3] [] [0]", "type", {"id": 3, "text": "", "enter": False}),
        ("type [3] [x[1]] [1]", "type", {"id": 3, "text": "x[1]", "enter": True}),
        ("type [3] [a] [press_enter_after=0]", "type", {"id": 3, "text": "a", "enter": False}),
        ("goto [/cart]", "goto", {"url": "/cart"}),
        ("go_back", "go_back", {}),
        ("scroll [direction=down]", "scroll", {"direction": "down"}),
        ("stop [N/A]", "stop", {"answer": "N/A"}),
        ("stop", "stop", {"answer": ""}),
        ("type [3] [a]  [0]", "type", {"id": 3, "text": "a", "enter": False}),
        ("scroll [Down]", "scroll", {"direction": "down"}),
        ("`click [12]`", "click", {"id": 12}),
        ("```text\nclick [12]\n```", "click", {"id": 12}),
        ("```stop\n```", "stop", {"answer": ""}),
    ],
)
def test_webarena_s_grammar_is_read(move, name, arguments):
    assert parse_action(move) == ToolCall(name, arguments)


@pytest.mark.parametrize(
    "move",
    [
        "stop [1] stop [2]",
        "stop [1] or [2]",
        "stopping",
        "type [3] [a]\nclick [4]",
        "type [3] [a] and then click [4]",
        "type [3] [a] [0|1]",
        "type [3] [a] [false]",
        "type [3] [a] [b] [0]",
        "goto [/cart] to see [the cart]",
        "```",
    ],
)
def test_what_is_not_one_action_is_refused(move):
    with pytest.raises(InvalidMove):
        parse_action(move)


@pytest.mark.parametrize(
    ("action", "help"),
    [
        ("click [1]", "[1] is no longer there"),
        ("click [9999]", "No element has that id"),
        ("click 17", "Write that action as: click [id]"),
        ("click [" + "9" * 5000 + "]", "Write that action as"),
        ("buy now", "Use one of: click [id]"),
        ("type [{link}] [x]", "not a text field"),
        ("type [{box}] [" + "x" * 201 + "]", "at most 200"),
        ("type [{box}] [a\0b]", "control characters"),
        ("type [{box}] [\ud800]", "control characters"),
        ("type [{menu}] [no such]", "no such option"),
        ("scroll [up]", "no further up"),
        ("goto [https://other.test/]", "off the site"),
        ("goto [other.test/cart]", "off the site"),
        ("goto [//other.test/cart]", "off the site"),
        ("goto [/\\other.test/cart]", "off the site"),
        ("goto [http://shop.test.other.test/]", "off the site"),
        ("goto [http://shop.test@other.test/]", "off the site"),
        ("goto [http://shop.test:81/]", "off the site"),
        ("goto [about:blank]", "off the site"),
        ("goto [/" + "a" * 2000 + "]", "Give an address"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_action_gets_help_and_changes_nothing(action, help):
    user = Surfer("web/Shop-v0")
    page = user.type("Search", "a", enter=1)
    twin = user.env.fork()
    ids = {"link": user.id("link", "Cart"), "box": user.id("textbox", "Search")}
    message, _, after = user.do(action.format(**ids, menu=user.id("combobox", ""))).partition(
        "\n\n"
    )
    assert help in message
    assert (after, user.info["valid"], user.done) == (page, False, False)
    assert user.do("go_back") == twin.step("go_back")[0]


@pytest.mark.parametrize(
    "address", ["/cart", "cart", "shop.test/cart", "HTTP://Shop.test/x/../cart/#top", "/%63art?a="]
)
def test_an_address_on_the_site_may_be_written_in_any_usual_way(address):
    assert Surfer("web/Shop-v0").do(f"goto [{address}]").startswith("URL: http://shop.test/cart\n")


@given(st.text(st.sampled_from("/.\\%2eEfF?&=#+ aé~*"), max_size=20))
def test_an_address_has_one_spelling(target):
    assert canonical(canonical(target)) == canonical(target)


def test_tool_calls_and_webarena_s_backticks_are_the_same_actions():
    by_text, by_tool, by_fence = (Surfer("web/Admin-v0") for _ in range(3))
    names = [tool["function"]["name"] for tool in by_tool.env.tools]
    assert names == ["click", "type", "goto", "go_back", "scroll", "stop"]
    while not by_text.info.get("success"):
        move = by_text.env.oracle_move()
        call = parse_action(move)
        call = json.dumps({"name": call.name, "arguments": call.arguments})
        seen = by_text.do(move)
        assert by_tool.reply(f"<tool_call>{call}</tool_call>") == seen
        assert by_fence.reply(f"So the next action I will perform is ```{move}```") == seen


def test_a_long_page_is_shown_in_parts():
    user = Surfer("web/Shop-v0")
    top = user.do("goto [/search]")
    below = int(re.search(r"\((\d+) more lines below", top)[1])
    rest = user.do("scroll [down]")
    assert "Next page" in rest
    assert "Next page" not in top
    assert len(rest.splitlines()) == 3 + below
    assert user.do("scroll [up]") == top


def test_going_back_retraces_the_pages():
    user = Surfer("web/Shop-v0")
    for address in ("/cart", "/cart", "/checkout?", "/orders"):
        user.do(f"goto [{address}]")
    visited = [user.do("go_back").split("\n")[0] for _ in range(len(user.env.tab.history))]
    assert visited[-3:] == [
        "URL: http://shop.test/cart",
        "URL: http://shop.test/",
        "There is no earlier page to go back to.",
    ]


@pytest.mark.parametrize(
    "text",
    ['"><a href="/cart">x</a>', "</title><script>1</script>", "{{ 7 * 7 }} &lt;", "a\n[1] b"],
)
def test_typed_text_stays_text(text):
    user = Surfer("web/Admin-v0")
    user.follow_oracle()
    user.do("goto [/products/new]")
    for name, value in {"Name": text, "Supplier": text, "Price": "1", "Stock": "1"}.items():
        user.type(name, value)
    shown = " ".join(text.split())
    assert f"status {f'Saved the product {shown}.'!r}" in user.click("button", "Save")
    page = user.type("Search", text, enter=1)
    assert f"row {f'{shown} | {shown} | 1.00 | 1 | no | Edit Delete'!r}" in page
    html = user.env.site(Request("GET", user.env.tab.browser.page.url, "session=0")).body
    assert not LexborHTMLParser(html).css("script, a[href='/cart']")


@pytest.mark.parametrize("env_id", SITES)
@settings(max_examples=12)
@given(texts=st.lists(st.text(st.characters(), max_size=12) | st.integers().map(str), max_size=8))
def test_nothing_typed_or_visited_is_a_fault(env_id, texts):
    user = Surfer(env_id, difficulty=0)
    for text in texts:
        for _ in range(3):
            if "stop [" not in (reply := user.env.oracle_action()):
                user.reply(reply)
        for id in re.findall(r"\[(\d+)\] textbox", user.seen)[-1:]:
            user.reply(ToolCall("type", {"id": int(id), "text": text}).to_reply())
        for address in (text, f"?page={text}&max_price={text}&q={text}", f"/product/{text}"):
            fork = user.env.fork()
            assert fork.step(ToolCall("goto", {"url": address}).to_reply())[1:4] == (
                0,
                False,
                False,
            )

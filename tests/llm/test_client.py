import asyncio
import pickle
import socket
import threading
import traceback

import pytest

from scripted_endpoint import completion, scripted_endpoint
from verdictgym import Fault, UsageError
from verdictgym.llm import Endpoint

MESSAGES = [{"role": "user", "content": "Hi"}]
KEY = "sk-very-secret"


def test_both_forms_send_any_setting_and_outlive_an_event_loop():
    async def ask(endpoint):
        try:
            return await endpoint.chat_async(MESSAGES, top_k=3)
        finally:
            await endpoint.aclose()

    with scripted_endpoint(lambda request: completion("Hello", "length")) as server:
        endpoint = pickle.loads(pickle.dumps(Endpoint("m", server.url)))
        answers = [endpoint.chat(MESSAGES, top_k=3), *(asyncio.run(ask(endpoint)) for _ in "12")]
    assert {(answer.text, answer.finish_reason) for answer in answers} == {("Hello", "length")}
    assert server.requests == [{"model": "m", "messages": MESSAGES, "top_k": 3}] * 3


def test_more_requests_than_one_client_takes_are_in_flight_at_once():
    together = threading.Barrier(130, timeout=120)

    def script(request):
        together.wait()
        return completion(str(request["seed"]))

    async def ask(endpoint):
        try:
            return await asyncio.gather(
                *(endpoint.chat_async(MESSAGES, seed=n) for n in range(130))
            )
        finally:
            await endpoint.aclose()

    with scripted_endpoint(script) as server:
        answers = asyncio.run(ask(Endpoint("m", server.url)))
    assert [int(answer.text) for answer in answers] == list(range(130))


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ((401, {"error": f"bad key {KEY[:9]}"}), UsageError),
        ((404, {"error": f"no model for {KEY}"}), UsageError),
        ((500, {"error": KEY}), Fault),
        ({"echo": KEY}, Fault),
        ("garble", Fault),
    ],
)
def test_no_failure_shows_the_key(answer, kind):
    with scripted_endpoint(lambda request: answer) as server:
        endpoint = Endpoint("m", server.url, KEY, retries=0)
        with pytest.raises(kind) as caught:
            endpoint.chat(MESSAGES)
    assert KEY[:9] not in "".join(traceback.format_exception(caught.value)) + repr(endpoint)


def test_an_unreachable_server_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(Fault, match=f"^http://{address} cannot be reached"):
            Endpoint("m", f"http://me:{KEY}@{address}", retries=0).chat(MESSAGES)


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://localhost:port"])
def test_a_malformed_url_is_refused_before_any_request(url):
    with pytest.raises(UsageError, match="must look like"):
        Endpoint("m", url)

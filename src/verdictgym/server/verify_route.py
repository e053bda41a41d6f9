"""`POST /verify`: a batch of checks."""

from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response

from verdictgym.core.errors import UsageError, unknown
from verdictgym.core.verdict import Verdict
from verdictgym.server.admission import admit_references, admit_verifier_options
from verdictgym.server.schemas import VERIFY_REQUEST, VERIFY_RESPONSE, operation
from verdictgym.server.service import INLINE_BYTES, Service, json_response, parse_object
from verdictgym.verifiers.backend import verify_batch, verify_batch_async


class _Batch(NamedTuple):
    verifier: str | list[str]
    responses: list[Any]
    references: list[Any]


def add_verify_route(app: FastAPI, service: Service) -> None:
    def admit(body: bytes) -> tuple[_Batch, dict[str, Any]]:
        batch, options = _read(parse_object(body))
        service.check_size(len(batch.responses))
        root, verifier = service.settings.data_root, batch.verifier
        # Even an empty batch hands its options to the backend.
        options = admit_verifier_options(verifier, options, root)
        references = admit_references(verifier, batch.references, root)
        return batch._replace(references=references), options

    def answer(verdicts: list[Verdict]) -> Response:
        service.count(verdicts)
        return json_response({"verdicts": [verdict.to_dict() for verdict in verdicts]})

    def verify_here(body: bytes) -> Response:
        batch, options = admit(body)
        with service.batch("verify", len(batch.responses)):
            return answer(verify_batch(*batch, **options))

    @app.post("/verify", openapi_extra=operation(VERIFY_REQUEST, VERIFY_RESPONSE))
    async def verify(request: Request) -> Response:
        """A verdict for each response, in order."""
        body = await service.read_body(request)
        if len(body) > INLINE_BYTES:
            return await service.in_request_thread(lambda: verify_here(body))
        batch, options = admit(body)
        with service.batch("verify", len(batch.responses)):
            return answer(await verify_batch_async(*batch, **options))


def _read(body: dict[str, Any]) -> tuple[_Batch, dict[str, Any]]:
    for name in body:
        if name not in VERIFY_REQUEST["properties"]:
            raise unknown("field", name, VERIFY_REQUEST["properties"])
    verifier, responses, references = map(body.get, ("verifier", "responses", "references"))
    if not isinstance(responses, list) or not isinstance(references, list):
        raise UsageError("'responses' and 'references' must be lists.")
    if not isinstance(verifier, str) and not (
        isinstance(verifier, list) and all(isinstance(name, str) for name in verifier)
    ):
        raise UsageError("'verifier' must be a name, or a list with one name for each item.")
    named = len(responses if isinstance(verifier, str) else verifier)
    if not named == len(responses) == len(references):
        raise UsageError("Give one response, reference and verifier for each item.")
    options = body.get("options") or {}
    if not isinstance(options, dict):
        raise UsageError("'options' must be an object.")
    return _Batch(verifier, responses, references), options

"""The routes."""

from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

import verdictgym
from verdictgym.core.errors import UsageError, describe, unknown
from verdictgym.server import schemas
from verdictgym.server.admission import Forbidden, admit_reference, admit_verifier_options
from verdictgym.server.guard import Guard
from verdictgym.server.service import Service, json_response
from verdictgym.server.session import serve_session
from verdictgym.server.trainer_routes import add_trainer_routes
from verdictgym.verifiers.backend import verify_batch_async


def create_app(service: Service) -> FastAPI:
    # The interactive pages would load scripts from a CDN; /openapi.json stays.
    app = FastAPI(title="VerdictGym", version=verdictgym.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, settings=service.settings)

    @app.exception_handler(UsageError)
    async def refuse(request: Request, error: UsageError) -> Response:
        return json_response({"detail": describe(error)}, 403 if type(error) is Forbidden else 400)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "healthy"}

    @app.get("/schema")
    async def schema() -> dict[str, Any]:
        """OpenEnv's action, observation and state schemas."""
        return schemas.OPENENV

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    described = schemas.operation(schemas.VERIFY_REQUEST, schemas.VERIFY_RESPONSE)

    @app.post("/verify", openapi_extra=described)
    async def verify(request: Request) -> Response:
        """A verdict for each response, in order."""
        return await _verify(await service.read_object(request), service)

    @app.websocket("/ws")
    async def session(socket: WebSocket) -> None:
        await serve_session(socket, service)

    add_trainer_routes(app, service)
    return app


async def _verify(body: dict[str, Any], service: Service) -> Response:
    for name in body:
        if name not in schemas.VERIFY_REQUEST["properties"]:
            raise unknown("field", name, schemas.VERIFY_REQUEST["properties"])
    verifier, responses, references = map(body.get, ("verifier", "responses", "references"))
    if not isinstance(responses, list) or not isinstance(references, list):
        raise UsageError("'responses' and 'references' must be lists.")
    names = [verifier] * len(references) if isinstance(verifier, str) else verifier
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UsageError("'verifier' must be a name, or a list with one name for each item.")
    if not len(names) == len(responses) == len(references):
        raise UsageError("Give one response, reference and verifier for each item.")
    options = body.get("options") or {}
    if not isinstance(options, dict):
        raise UsageError("'options' must be an object.")

    with service.batch("verify", len(responses)):
        root = service.settings.data_root
        for name in set(names):
            options = admit_verifier_options(name, options, root)
        references = [admit_reference(*item, root) for item in zip(names, references, strict=True)]
        chosen = verifier if isinstance(verifier, str) else names
        verdicts = await verify_batch_async(chosen, responses, references, **options)
    service.count(verdicts)
    return json_response({"verdicts": [verdict.to_dict() for verdict in verdicts]})

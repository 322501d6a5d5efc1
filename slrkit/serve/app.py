"""The ASGI application: the API, the page and the guard around them."""

import logging
import mimetypes

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import slrkit
from slrkit.errors import InputError
from slrkit.model import Model
from slrkit.serve.api import api_routes
from slrkit.serve.guard import OwnSiteOnly
from slrkit.serve.settings import ServerSettings
from slrkit.serve.uploads import UploadLimit

logger = logging.getLogger(__name__)

_DESCRIPTION = """\
Names isolated signs with one trained model.

`/api/live` is a WebSocket, which OpenAPI can't describe. Send each camera frame as one binary
message: its time in seconds as a big-endian float64, then a JPEG or PNG. Send the text `end` to
finish. Each reply is a JSON object whose `event` is `ready`, `frame`, `start`, `end` or `error`.
"""


def create_app(model: Model, settings: ServerSettings | None = None) -> FastAPI:
    """Build the application for a loaded model."""
    settings = settings or ServerSettings()
    app = FastAPI(
        title="slrkit",
        version=slrkit.__version__,
        description=_DESCRIPTION,
        # FastAPI's two documentation pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
    )

    async def explain(_request: Request, error: Exception) -> JSONResponse:
        status, cause = _failure(error)
        return JSONResponse({"error": cause}, status, getattr(error, "headers", None))

    for expected in (InputError, RequestValidationError, HTTPException, OSError):
        app.add_exception_handler(expected, explain)
    app.include_router(api_routes(model, settings))
    # Windows' registry can call scripts plain text, which browsers refuse to run as modules.
    mimetypes.add_type("text/javascript", ".js")
    app.router.default = StaticFiles(packages=[(__package__, "page")], html=True)
    app.add_middleware(UploadLimit, max_mb=settings.max_upload_mb)
    app.add_middleware(OwnSiteOnly, hosts=settings.hosts)
    return app


def _failure(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        case OSError():
            logger.error("A request failed: %s", error)
            return 500, f"the server could not use its disk: {error.strerror}"
    return 422, str(error)

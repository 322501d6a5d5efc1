"""The routes under /api."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import anyio
from anyio import to_thread
from fastapi import APIRouter, File, Form, HTTPException, Query, UploadFile, WebSocket

from slrkit.extraction.workers import Workers
from slrkit.model import Model
from slrkit.serve.recordings import Recordings, checked_label
from slrkit.serve.schemas import ClipAnswer, Failure, ModelInfo, Recorded
from slrkit.serve.settings import MAX_CLIP_S, ServerSettings
from slrkit.serve.streams import Streams
from slrkit.serve.uploads import uploaded_clip

_Result = TypeVar("_Result")

Top = Annotated[int, Query(ge=1, description="The number of glosses to list.")]
Mirrored = Annotated[bool, Query(description="The pictures are a mirror image.")]

_FAILURES: dict[int | str, dict[str, Any]] = {
    403: {"model": Failure, "description": "Another site's request, or recording is off"},
    413: {"model": Failure, "description": "The upload is too large"},
    422: {"model": Failure, "description": "The clip or a parameter can't be used"},
}


def api_routes(model: Model, settings: ServerSettings) -> APIRouter:
    router = APIRouter(prefix="/api", responses=_FAILURES)
    streams = Streams(model, settings)
    recordings = Recordings(settings.record) if settings.record else None
    cores = anyio.CapacityLimiter(Workers().size)

    async def in_turn(work: Callable[[], _Result]) -> _Result:
        """More clips at once than cores would finish no sooner, and take more memory."""
        return await to_thread.run_sync(work, limiter=cores)

    def folder() -> Recordings:
        if recordings is None:
            raise HTTPException(403, "recording is off; start the server with --record FOLDER")
        return recordings

    @router.get("/model")
    async def describe_model() -> ModelInfo:
        """Say what the model knows, and what the server allows."""
        return ModelInfo(
            name=model.recipe.header.name,
            glosses=list(model.glosses),
            unsure_below=model.unsure_below,
            caveat=model.caveat,
            why_not_live=model.inputs.why_not_live(),
            recording=recordings is not None,
            max_upload_mb=settings.max_upload_mb,
            max_clip_s=MAX_CLIP_S,
        )

    @router.post("/predict", response_model_exclude_none=True)
    async def predict(
        video: Annotated[UploadFile, File(description="A video of one sign, or a keypoint file.")],
        top: Top = 5,
        mirrored: Mirrored = False,
    ) -> ClipAnswer:
        """Name the sign in a clip. The clip is not kept."""

        def work() -> ClipAnswer:
            with uploaded_clip(video) as clip:
                features = model.inputs.of_clip(replace(clip, mirrored=mirrored))
                return ClipAnswer(**model.answer(features, clip.id, top=top).to_json())

        return await in_turn(work)

    @router.get("/recordings")
    def count_recordings() -> dict[str, int]:
        """Count the recorded clips of each gloss."""
        return folder().counts()

    @router.post("/recordings", status_code=201)
    async def record(
        video: Annotated[UploadFile, File(description="A video of one sign.")],
        gloss: Annotated[str, Form()],
        signer: Annotated[str, Form(description="Lets training hold signers out.")] = "",
    ) -> Recorded:
        """Add a labelled clip to the data set. One that shows no signer is refused."""
        target = folder()
        gloss = checked_label(gloss, "gloss", required=True)
        signer = checked_label(signer, "signer", required=False)

        def work() -> Recorded:
            with uploaded_clip(video) as clip:
                if not model.inputs.why_not_live():
                    model.inputs.of_clip(clip)
                name = target.add(clip, gloss, signer)
            return Recorded(video=name, gloss=gloss, counts=target.counts())

        return await in_turn(work)

    @router.websocket("/live")
    async def live(socket: WebSocket, top: Top = 5, mirrored: Mirrored = False) -> None:
        await streams.serve(socket, top=top, mirrored=mirrored)

    return router

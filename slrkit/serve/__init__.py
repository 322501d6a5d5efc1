"""A model behind an HTTP API and a camera page. It needs the `serve` extra."""

from importlib.util import find_spec

from slrkit.errors import missing_extra

if not all(map(find_spec, ["fastapi", "PIL", "python_multipart", "uvicorn", "websockets"])):
    raise missing_extra("serve", "`slrkit serve`")

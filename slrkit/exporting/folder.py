"""`slrkit.export`: a folder of ONNX graphs, with the labels and the fusion in `export.json`."""

import json
from pathlib import Path

from slrkit import progress
from slrkit.data.paths import PathLike
from slrkit.errors import InputError
from slrkit.exporting.graphs import import_runtime, stream_graph
from slrkit.model_folder import read_manifest, read_network, read_recipe
from slrkit.model_json import find_model
from slrkit.storage import write_file

EXPORT_FORMAT = 1
DESCRIPTION = "export.json"


def export(model: PathLike, *, out: PathLike, overwrite: bool = False) -> dict:
    """Write `out/<stream>.onnx` and `out/export.json`, and return the content of the latter.

    Every graph is checked against torch before anything is written.
    """
    import_runtime()
    source, folder = find_model(Path(model).expanduser()), Path(out).expanduser()
    manifest = read_manifest(source)
    recipe = read_recipe(source, manifest)
    files = {name: folder / f"{name}.onnx" for name in recipe.streams}
    for file in (folder / DESCRIPTION, *files.values()):
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists. Choose another --out, or add --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    graphs = {}
    with progress.task("Exporting", len(files)) as advance:
        for name, part in recipe.streams.items():
            stream = part.component.model_copy(update={"precision": "float32"})
            network = read_network(source, manifest, name, stream)
            graphs[name] = stream_graph(name, stream, network, manifest.views[name])
            advance()
    description = {
        "format": EXPORT_FORMAT,
        "caveat": manifest.caveat,
        "glosses": manifest.glosses,
        "fps": recipe.header.video.fps,
        "fusion": manifest.recipe["fusion"],
        "temperature": manifest.temperature,
        "unsure_below": recipe.header.unsure_below,
        "streams": {
            name: {
                "file": files[name].name,
                "feature": recipe.streams[name].component.feature,
                "inputs": graph.inputs,
                "least_frames": recipe.streams[name].component.least_frames(),
                "points": graph.points,
                "difference_from_torch": graph.difference,
            }
            for name, graph in graphs.items()
        },
        "features": manifest.recipe["features"],
    }
    (folder / DESCRIPTION).unlink(missing_ok=True)
    for name, graph in graphs.items():
        write_file(files[name], graph.content)
    write_file(folder / DESCRIPTION, json.dumps(description, indent=1) + "\n")
    return description

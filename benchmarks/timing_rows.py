"""What timing.py times. timing_inputs.py makes `in/`, and each pass starts with no `out/`."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Row:
    """A `slrkit` or `python` command, or else a statement that runs in the benchmark's process.

    Attributes:
        after: The rows whose files, variables or cache entries it needs, with spaces between.
        times: The table gives the median of so many runs.
    """

    name: str
    code: str
    note: str = ""
    after: str = ""
    times: int = 1


def _each(*rows: Row, **fields: object) -> list[Row]:
    return [replace(row, **fields) for row in rows]


_ONE_EPOCH = "--set streams.*.epochs=1"
_RUN_5 = "slrkit run lite --data in/5-glosses --out out/5"
_RUN_1000 = f"slrkit run lite --data in/1000-clips --out out/1000 {_ONE_EPOCH}"
_RUN_2000 = f"slrkit run lite --data in/2000-glosses --out out/2000 {_ONE_EPOCH}"
_DEMO = f"slrkit run ours6 --out out/demo {_ONE_EPOCH}"
_HOLISTIC = "--extractor holistic --out out/extracted"
_POSE = "in/2000-glosses/sign0/0.pose"
_LONG_POSE = "out/extracted/10min.pose"

ROWS = [
    *_each(
        Row("help", "slrkit --help"),
        Row("plugins", "slrkit plugins"),
        Row("recipes", "slrkit recipes"),
        Row("python/import", "python -c 'import slrkit'"),
        times=5,
    ),
    Row("plugins/options", "slrkit plugins lite"),
    Row("plugins/new", "slrkit plugins new mine --out out/mine"),
    Row("recipes/schema", "slrkit recipes --schema"),
    Row("extract/first", f"slrkit extract in/240p.mp4 {_HOLISTIC}", "compiles the networks"),
    *_each(
        Row("extract/240p", f"slrkit extract in/240p.mp4 {_HOLISTIC}"),
        Row("extract/4k", f"slrkit extract in/4k.mp4 {_HOLISTIC}"),
        Row("extract/10min", f"slrkit extract in/10min.mp4 {_HOLISTIC} --fps 5", "5 fps"),
        Row("preview/240p", "slrkit preview lite in/240p.mp4 --out out/240p.png"),
        Row("preview/4k", "slrkit preview lite in/4k.mp4 --out out/4k-preview.mp4"),
        after="extract/first",
    ),
    Row("check/5", "slrkit check in/5-glosses"),
    Row("check/1000", "slrkit check in/1000-clips", "cold"),
    Row("check/2000", "slrkit check in/2000-glosses", "cold"),
    Row("run/5", _RUN_5, "cold"),
    Row("run/5-again", _RUN_5, "finished", after="run/5"),
    Row("run/1000", _RUN_1000, "cold"),
    *_each(
        Row("run/1000-again", _RUN_1000, "finished"),
        Row("run/1000-seed", f"{_RUN_1000} --seed 1".replace("out/1000", "out/seed"), "warm"),
        Row("check/keypoints", "slrkit check in/1000-clips --keypoints", "warm"),
        Row("evaluate/1000", "slrkit evaluate out/1000 --data in/1000-clips --split all", "warm"),
        Row("lookup/1000", "slrkit lookup out/1000 in/240p.mp4 --dictionary in/1000-clips", "warm"),
        after="run/1000",
    ),
    Row("compare", "slrkit compare out/1000 out/seed", after="run/1000-seed"),
    Row("run/2000", _RUN_2000, "cold"),
    *_each(
        Row("run/2000-again", _RUN_2000, "finished"),
        Row("predict/2000", f"slrkit predict out/2000 {_POSE}"),
        Row("predict/1000-poses", "slrkit predict out/2000 in/1000-poses --json"),
        Row("evaluate/2000", "slrkit evaluate out/2000 --data in/2000-glosses", "warm"),
        Row("export/2000", "slrkit export out/2000 --out out/2000-onnx"),
        after="run/2000",
    ),
    Row("run/demo", _DEMO, "cold; six streams at the `quick` preset"),
    *_each(
        Row("run/demo-again", _DEMO, "finished"),
        Row("ablate", "slrkit ablate out/demo", "63 subsets"),
        after="run/demo",
    ),
    *_each(
        Row("predict/240p", "slrkit predict out/5 in/240p.mp4", times=3),
        Row("predict/4k", "slrkit predict out/5 in/4k.mp4"),
        Row("predict/4k-hdr", "slrkit predict out/5 in/4k-hdr.mp4"),
        Row("predict/10min", "slrkit predict out/5 in/10min.mp4"),
        Row("predict/25", "slrkit predict out/5 in/5-more"),
        Row("annotate/240p", "slrkit annotate out/5 in/240p.mp4"),
        Row("annotate/4k", "slrkit annotate out/5 in/4k.mp4"),
        Row("annotate/10min", "slrkit annotate out/5 in/10min.mp4 --out out/10min.eaf"),
        Row("evaluate/5", "slrkit evaluate out/5 --data in/5-glosses", "warm"),
        Row("add", "slrkit add out/5 --data in/5-more --out out/10", "cold"),
        Row("export/5", "slrkit export out/5 --out out/5-onnx"),
        after="run/5",
    ),
    *_each(
        Row("predict/10min-pose", f"slrkit predict out/5 {_LONG_POSE}"),
        Row("annotate/10min-pose", f"slrkit annotate out/5 {_LONG_POSE}"),
        after="extract/10min run/5",
    ),
    Row("serve/start", "server = serve('out/5', '--record', 'out/recorded')", after="run/5"),
    *_each(
        Row("serve/page", "server.get('')"),
        Row("serve/240p", "server.post('api/predict', 'in/240p.mp4')"),
        Row("serve/4k", "server.post('api/predict', 'in/4k.mp4')"),
        Row("serve/10min", "server.post('api/predict', 'in/10min.mp4', status=422)", "refused"),
        Row("serve/8", "server.post_at_once('api/predict', 'in/240p.mp4', clients=8)"),
        Row("serve/record", "server.post('api/recordings', 'in/480p.mp4', status=201, gloss='a')"),
        Row("serve/live", "server.stream(frames_of('in/480p.mp4'), fps=30)", "60 frames"),
        after="serve/start",
    ),
    Row("serve/2000-start", "large = serve('out/2000')", after="run/2000"),
    Row("serve/2000", f"large.post('api/predict', '{_POSE}')", after="serve/2000-start"),
    Row("python/load", "model = slrkit.load('out/5')", "imports torch", after="run/5"),
    *_each(
        Row("python/load-again", "slrkit.load('out/5')"),
        Row("python/240p", "model.predict('in/240p.mp4')", times=3),
        Row("python/4k", "model.predict('in/4k.mp4')"),
        Row("python/frames", "model.predict(frames_of('in/480p.mp4'), fps=30)"),
        Row("python/many", "model.predict_many(['in/240p.mp4', 'in/480p.mp4'])"),
        Row(
            "python/live",
            "live = slrkit.Live(model); "
            "[live.push(f, n / 30) for n, f in enumerate(frames_of('in/480p.mp4'))]",
            "60 frames",
        ),
        Row("python/annotate", "slrkit.annotate(model, 'in/240p.mp4')"),
        Row("python/evaluate", "slrkit.evaluate(model, 'in/5-glosses')", "warm"),
        Row("python/look_up", "slrkit.look_up(model, ['in/240p.mp4'], dictionary='in/5-glosses')"),
        Row("python/run", "slrkit.run('lite', data='in/5-glosses', out='out/5')", "finished"),
        Row(
            "python/repeat",
            "slrkit.repeat('lite', seeds=[1, 2], data='in/5-glosses', out='out/series', "
            "settings=['streams.*.epochs=1'])",
            "warm",
        ),
        Row("python/preview", "slrkit.preview('lite', 'in/240p.mp4', out='out/again.png')"),
        Row("python/extract", "slrkit.extract(['in/240p.mp4'], extractor='holistic', out='out')"),
        Row("python/export", "slrkit.export('out/5', out='out/again-onnx')"),
        Row("python/create", "slrkit.create('stream', 'lite')"),
        Row(
            "python/add_component",
            "slrkit.add_component('mine', type(slrkit.create('fusion', 'mean')))",
        ),
        Row("python/add_plugin", "slrkit.add_plugin('in/plugin.py')"),
        after="python/load",
    ),
    Row(
        "python/add_glosses",
        "slrkit.add_glosses('out/5', 'in/5-more', out='out/again-10')",
        "warm",
        after="add",
    ),
    Row("python/ablate", "slrkit.ablate('out/demo')", after="run/demo"),
    Row("python/compare", "slrkit.compare('out/1000', 'out/seed')", after="run/1000-seed"),
    Row("python/check", "slrkit.check('in/1000-clips')", "warm", after="run/1000"),
    Row("python/read", "data = slrkit.read_dataset('in/1000-clips')", "warm", after="run/1000"),
    Row(
        "python/features",
        "features = slrkit.extract_features(data.clips)",
        "warm",
        after="python/read",
    ),
    Row(
        "python/dataset",
        "slrkit.StreamDataset(slrkit.create('stream', 'lite'), features, data.clips, data.glosses)",
        after="python/features",
    ),
    *_each(
        Row("cache", "slrkit cache"),
        Row("cache/prune", "slrkit cache prune --all"),
        after="run/1000",
    ),
]

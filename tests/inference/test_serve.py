"""The HTTP API and the WebSocket, through a real server on loopback."""

import json
import socket
import struct
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import cv2
import httpx2
import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import puppet
from puppet import FPS, film
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions


def call(url, route, content=None, name="a.mp4", **options):
    files = None if content is None else {"video": (name, content)}
    method = "GET" if content is None else "POST"
    return httpx2.request(method, url + route, files=files, trust_env=False, timeout=60, **options)


def camera(url, query="", **options):
    return connect(f"ws{url[4:]}api/live{query}", proxy=None, max_queue=None, **options)


def message(pixels, time_s):
    return struct.pack(">d", time_s) + cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def reply(stream):
    return json.loads(stream.recv(60))


def watch(url, frames, query=""):
    """Send each frame once the last is answered, and return every reply."""
    with camera(url, query) as stream:
        replies = [reply(stream)]
        for n, pixels in enumerate(frames):
            stream.send(message(pixels, n / FPS))
            while replies[-1].get("time_s") != n / FPS:
                replies.append(reply(stream))
        stream.send("end")
        return replies + [json.loads(text) for text in stream]


def signs(replies):
    return [one["predictions"][0]["gloss"] for one in replies if one["event"] == "end"]


@pytest.fixture(scope="module")
def clips(puppet_data):
    return {gloss: (puppet_data / gloss / "0.mp4").read_bytes() for gloss in puppet.SIGNS}


def test_an_upload_gets_predicts_answer_and_is_not_kept(
    serve, model, puppet_data, clips, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    url, expected = serve(), model.predict(puppet_data / "wave" / "0.mp4", top=2).to_json()
    answer = call(url, "api/predict?top=2", clips["wave"], "../手话.mp4").json()
    assert answer == expected | {"video": "../手话.mp4"}
    mirrored = call(url, "api/predict?mirrored=true", clips["wave"]).json()
    assert mirrored["predictions"][0]["gloss"] == "cross"
    assert call(url, "api/recordings", clips["wave"], data={"gloss": "a"}).status_code == 403
    assert not list(tmp_path.iterdir())


def test_the_description_lists_the_routes_and_no_page_loads_from_outside(serve):
    url = serve()
    paths = call(url, "openapi.json").json()["paths"]
    assert paths.keys() == {"/api/model", "/api/predict", "/api/recordings"}
    assert "default-src 'self'" in call(url, "").headers["content-security-policy"]
    assert [call(url, route).status_code for route in ("docs", "api/predict")] == [404, 405]


def test_bad_uploads_get_clear_errors(serve, clips, tmp_path):
    url = serve(max_upload_mb=1)
    cases = [
        (b"", "a.mp4", 422, "a.mp4: "),
        (b"<html>Not found</html>", "a.mp4", 422, "a web page"),
        (clips["tap"][:2000], "a.mp4", 422, "a.mp4: "),
        (b"junk", "a.pose", 422, "a.pose: "),
        (b"junk", "a.json", 422, "a.json: "),
        (puppet.write(tmp_path / "a.mp4", [None] * 9).read_bytes(), "a", 422, "no signer found"),
        (puppet.write(tmp_path / "a.mp4", [None] * 620).read_bytes(), "a", 422, "limit of 30 s"),
        (bytes(1_100_000), "a.mp4", 413, "limit of 1 MB"),
    ]
    for content, name, status, expected in cases:
        response = call(url, "api/predict", content, name)
        assert response.status_code == status and expected in response.json()["error"]
    head = b'--x\r\nContent-Disposition: form-data; name="video"; filename="a"\r\n\r\n'
    unsized = httpx2.post(
        url + "api/predict",
        content=iter([head, bytes(1_100_000)]),
        headers={"Content-Type": "multipart/form-data; boundary=x"},
        trust_env=False,
    )
    assert unsized.status_code == 413 and "limit of 1 MB" in unsized.json()["error"]
    assert "top" in call(url, "api/predict?top=0", clips["tap"]).json()["error"]
    assert call(url, "api/predict", clips["tap"]).status_code == 200


def test_other_sites_are_refused(serve, clips):
    url = serve(hosts=("signs.test",))
    port = urlsplit(url).port
    for headers, status in [
        ({"Host": f"other.test:{port}"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": url.rstrip("/")}, 200),
        ({"Host": f"localhost:{port}"}, 200),
        ({"Host": "signs.test", "Origin": "https://signs.test"}, 200),
    ]:
        assert call(url, "api/predict", clips["tap"], headers=headers).status_code == status
    with pytest.raises(InvalidStatus, match="403"):
        camera(url, origin="http://other.test")


def test_a_stream_gives_landmarks_and_signs(serve):
    wrists = [None, *puppet.clip("wave"), *puppet.sign("tap")]
    ready, *replies = watch(serve(), film(wrists)[:, :, ::-1], "?mirrored=true&top=1")
    frames = [one for one in replies if one["event"] == "frame"]
    assert [one["event"] for one in replies if one not in frames] == ["start", "end"] * 2
    assert signs(replies) == ["wave", "tap"]
    assert [one["signer"] for one in frames] == [wrist is not None for wrist in wrists]
    wrist = frames[-1]["points"][ready["points"].index("right_wrist")]
    assert np.multiply(wrist, (160, 120)) == pytest.approx(puppet.points(wrists[-1])[-1], abs=1)


def test_eight_clients_among_broken_ones_each_get_their_own_answers(serve, clips, caplog):
    url, glosses = serve(max_streams=16), (list(puppet.SIGNS) * 3)[:8]
    address = urlsplit(url)

    def client(gloss):
        with socket.create_connection((address.hostname, address.port)) as quitter:
            quitter.sendall(
                b"POST /api/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
            )
        with camera(url) as stream:
            stream.send(message(film(puppet.sign("tap"))[0], 0))
            stream.socket.shutdown(socket.SHUT_RDWR)
        assert call(url, "api/predict", b"junk").status_code == 422
        uploaded = call(url, "api/predict", clips[gloss]).json()["predictions"][0]["gloss"]
        return [uploaded, *signs(watch(url, film(puppet.clip(gloss))))]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(client, glosses)) == [[gloss, gloss] for gloss in glosses]
    assert not [record for record in caplog.records if record.name.startswith("uvicorn")]


def test_a_burst_of_frames_is_thinned_and_the_last_is_answered(serve, monkeypatch):
    push = puppet.DotTracker.push
    monkeypatch.setattr(puppet.DotTracker, "push", lambda *a: time.sleep(0.05) or push(*a))
    with camera(serve()) as stream:
        for n, pixels in enumerate(film(puppet.rest(10))):
            stream.send(message(pixels, n))
        stream.send("end")
        _, *frames = map(json.loads, stream)
    assert frames[-1]["time_s"] == 199
    assert 0 < frames[-1]["dropped"] == 200 - len(frames)


def test_bad_frames_are_named_and_the_stream_goes_on(serve):
    good = message(film(puppet.rest(0.05))[0], 5)
    with camera(serve()) as stream:
        reply(stream)
        for sent, expected in [
            (b"", "a frame must be"),
            (good[:60], "a frame must be"),
            (message(np.zeros((2000, 2000, 3), np.uint8), 1), "2000x2000 is above the limit"),
            (good, ""),
            (struct.pack(">d", 4) + good[8:], "time must rise"),
            ("hello", "binary frame"),
        ]:
            stream.send(sent)
            answer = reply(stream)
            assert expected in answer["error"] if expected else answer["event"] == "frame"


def test_streams_are_limited_and_a_silent_one_gives_its_place_up(serve):
    with ExitStack() as streams:
        url = serve(max_streams=1)
        first = streams.enter_context(camera(url))
        assert reply(first)["event"] == "ready"
        assert "limit of 1 camera" in reply(streams.enter_context(camera(url)))["error"]
        first.send("end")
        assert list(first) == []
        assert reply(streams.enter_context(camera(url)))["event"] == "ready"
        silent = streams.enter_context(camera(serve(idle_s=0.1)))
        assert "no frame came" in list(silent)[-1]


def test_a_model_that_cannot_track_says_why(serve, openpose_model):
    url = serve(openpose_model)
    info = call(url, "api/model").json()
    assert "'openpose'" in info["why_not_live"] and "Synthetic" in info["caveat"]
    with camera(url) as stream:
        assert reply(stream)["error"] == info["why_not_live"]


def test_no_label_leads_outside_the_recording_folder(serve, puppet_data, tmp_path):
    url = serve(record=tmp_path / "a" / "set")
    glosses = ["../../up", str(tmp_path / "x")[:80], "..\\up", "CON", 'a,"b"', "手话", "..", "é"]

    def record(gloss, video):
        labels = {"gloss": gloss, "signer": "../one"}
        return call(url, "api/recordings", video.read_bytes(), "../../up.mp4", data=labels)

    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(record, glosses, puppet_data.glob("*/*.mp4")))
    assert [response.status_code for response in responses] == [201] * 8
    assert {file.parent for file in tmp_path.rglob("*.mp4")} == {tmp_path / "a/set/videos"}
    assert [path.name for path in (*tmp_path.iterdir(), *(tmp_path / "a").iterdir())] == [
        "a",
        "set",
    ]
    assert call(serve(record=tmp_path / "a/set"), "api/recordings").json() == dict.fromkeys(
        glosses, 1
    )
    read = load_dataset(tmp_path / "a/set", DataOptions())
    assert sorted(clip.gloss for clip in read.clips) == sorted(glosses)


def test_a_refused_recording_stores_nothing(serve, clips, tmp_path):
    url = serve(record=tmp_path / "set")
    room = puppet.write(tmp_path / "room.mp4", [None] * 9).read_bytes()
    for content, gloss, expected in [
        (clips["tap"], " ", "gloss"),
        (clips["tap"], "=1+1", "formula"),
        (clips["tap"], "a\0", "control character"),
        (clips["tap"], "a" * 81, "over 80"),
        (b"junk", "tap", "a.mp4: "),
        (room, "tap", "no signer found"),
    ]:
        response = call(url, "api/recordings", content, data={"gloss": gloss})
        assert response.status_code == 422 and expected in response.json()["error"]
    assert [path.name for path in (tmp_path / "set").iterdir()] == ["labels.csv"]


def test_a_faulty_call_gets_one_message(serve, run, tmp_path, cli, monkeypatch):
    (tmp_path / "mine.txt").write_text("not a certificate")
    for words, expected in [
        (["--port", urlsplit(serve()).port], "Choose another --port"),
        (["--record", tmp_path], "can't be recorded into"),
        (["--certificate", tmp_path / "mine.txt"], "not a PEM certificate"),
    ]:
        done = cli("serve", run.folder, *words)
        assert done.exit_code == 2 and expected in done.stderr
    for name in [name for name in sys.modules if name.startswith("slrkit.serve")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert 'pip install ".[serve]"' in cli("serve", run.folder).stderr

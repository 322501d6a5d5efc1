"""A plug-in file whose parts note the node that they run on, and stall on a doomed one."""

import os
import time
from pathlib import Path

import slrkit
from slrkit_plugins.crops.extractors import FaceCrop
from toy_plugin import FingerTips


def note(event):
    """Log an event, and wait to be killed if this node's time has come."""
    node, log = os.environ.get("TEST_NODE"), Path(os.environ.get("TEST_LOG", os.devnull))
    with log.open("a") as file:
        file.write(f"{node} {event}\n")
    if node == f"dies-at-{event}" and log.read_text().count(f"{node} {event}") >= 2:
        log.with_name(node).touch()
        time.sleep(600)
    # The head waits for the doomed node, which would otherwise be left nothing to die of.
    while node == "head" and not log.with_name(f"dies-at-{event}").exists():
        time.sleep(0.05)


class NotedCrop(FaceCrop):
    def extract(self, source, features):
        note("clip")
        return super().extract(source, features)


class NotedTips(FingerTips):
    def inputs(self):
        return {"keypoints": slrkit.Keypoints, "face": slrkit.Frames}

    def loss(self, output, labels):
        note("step")
        return super().loss(output, labels)


@slrkit.hookimpl
def slrkit_register(register):
    register.extractor("noted_crop", NotedCrop)
    register.stream("noted_tips", NotedTips)

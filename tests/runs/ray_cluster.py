"""What test_cluster.py runs in a network namespace: MODE FOLDER, then the words of a command.

It runs the command on Ray, and prints its outcome as JSON.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

MODE, FOLDER, COMMAND = sys.argv[1], Path(sys.argv[2]), [sys.executable, *sys.argv[3:]]
HEAD = "10.77.0.1:6379"


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def start(stack, name, command, **variables):
    files = [stack.enter_context((FOLDER / f"{name}.{kind}").open("w")) for kind in ("out", "err")]
    process = psutil.Popen(command, env=os.environ | variables, stdout=files[0], stderr=files[1])
    stack.callback(kill, process)
    return process


def wait_for(condition, process):
    deadline = time.monotonic() + 400
    while True:
        # Looked at first, since the process may meet the condition by ending.
        running = process.poll() is None
        if condition():
            return
        assert running and time.monotonic() < deadline
        time.sleep(0.05)


def start_node(stack, name, number, *options):
    """Start a node as docs/scale.md does, and wait until it is up."""
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=1"]
    command += [f"--node-ip-address=10.77.0.{number}", "--object-store-memory=80000000", *options]
    # The nodes share this machine's ports.
    command += [f"--min-worker-port={20 + number}000", f"--max-worker-port={20 + number}999"]
    variables = {"TEST_NODE": name, "TEST_LOG": str(FOLDER / "events"), "PYTHONUNBUFFERED": "1"}
    node = start(stack, name, command, **variables)
    wait_for(lambda: "Ray runtime started" in (FOLDER / f"{name}.out").read_text(), node)
    return node


def on_two_nodes(stack):
    """Kill the worker node during extraction, and its replacement during training."""
    # A lost node is given up after 3 s, not 30.
    os.environ.update(RAY_health_check_period_ms="1000", RAY_health_check_failure_threshold="3")
    start_node(stack, "head", 1, "--head", "--include-dashboard=false")
    node = start_node(stack, "dies-at-clip", 2, f"--address={HEAD}")
    run = start(stack, "run", [*COMMAND, "--ray", HEAD])
    wait_for((FOLDER / "dies-at-clip").exists, run)
    kill(node)
    node = start_node(stack, "dies-at-step", 3, f"--address={HEAD}")
    wait_for((FOLDER / "dies-at-step").exists, run)
    kill(node)
    return {"status": run.wait(400)}


def on_its_own(stack):
    """Note every listening address and program while the run lasts."""
    run, addresses, programs = start(stack, "run", [*COMMAND, "--ray", "local"]), set(), {}

    def ended():
        addresses.update(c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN")
        with suppress(psutil.NoSuchProcess):
            programs.update({p: " ".join(p.cmdline()) for p in run.children(True) if p.cmdline()})
        time.sleep(0.2)
        return run.poll() is not None

    wait_for(ended, run)
    left = [p for p in psutil.wait_procs(programs, 30)[1] if p.status() != psutil.STATUS_ZOMBIE]
    found = {"addresses": list(addresses), "programs": list(programs.values())}
    return found | {"status": run.returncode, "left": [programs[p] for p in left]}


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", "10.77.0.1/24", "dev", "lo"], check=True)
    with ExitStack() as stack:
        # Ray's sockets need a short path.
        temporary = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
        scratch = stack.enter_context(temporary)
        os.environ.update(RAY_TMPDIR=scratch, HOME=str(FOLDER))
        if MODE == "two-nodes":
            os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_USAGE_STATS_REPORT_URL="")
            os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
            (FOLDER / "ray_bootstrap_config.yaml").write_text("{}")
        print(json.dumps({"two-nodes": on_two_nodes, "local": on_its_own}[MODE](stack)))

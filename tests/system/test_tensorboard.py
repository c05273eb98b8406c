import json
import subprocess
import sys
import time
import urllib.request


def test_tensorboard_starts_and_shows_the_run(run):
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", run, "--load_fast=false"]
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("TensorBoard 2"))
            address = next(word for word in line.split() if word.startswith("http://127.0.0.1:"))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            tags = {}
            for _ in range(60):
                for plugin in ("scalars", "text"):
                    with direct.open(f"{address}data/plugin/{plugin}/tags", timeout=30) as reply:
                        tags[plugin] = set(json.load(reply).get("tensorboard", ()))
                if "train/sampled_reward" in tags["scalars"]:
                    break
                time.sleep(0.5)
        finally:
            server.terminate()
    assert {"train/loss", "train/sampled_reward", "validation/rougeL"} <= tags["scalars"]
    assert "examples/1" in tags["text"]

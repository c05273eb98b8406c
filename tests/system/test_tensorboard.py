import json
import urllib.request

from tests.servers import tensorboard, wait_for


def test_tensorboard_starts_and_shows_the_run(run):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with tensorboard(run) as server:

        def tags(plugin):
            with direct.open(f"{server.url}/data/plugin/{plugin}/tags", timeout=30) as reply:
                return set(json.load(reply).get("tensorboard", ()))

        wait_for(lambda: "train/sampled_reward" in tags("scalars"))  # of the last phase
        assert {"train/loss", "validation/rougeL"} <= tags("scalars")
        assert "examples/1" in tags("text")

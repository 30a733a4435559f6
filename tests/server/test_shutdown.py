import json
import signal
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx2


def test_clients_that_are_waiting_when_the_server_stops_get_a_503(onhand, installed):
    server = onhand.start("serve", "--port", 0, "--queue", 1)
    url = server.stdout.readline().decode().split()[-1] + "/chat/completions"
    body = {"messages": [{"role": "user", "content": "word " * 20_000}]}
    with httpx2.Client(trust_env=False, timeout=60) as client, ThreadPoolExecutor() as pool:
        with client.stream("POST", url, json=body | {"stream": True}) as stream:
            # There is room for two requests, so once one of these is refused, the other is waiting.
            posts = [pool.submit(client.post, url, json=body) for _ in range(2)]
            assert next(as_completed(posts)).result().status_code == 429
            server.send_signal(signal.SIGTERM)
            last_event = [line for line in stream.iter_lines() if line.startswith("data: ")][-1]
        [waiting] = [post.result() for post in posts if post.result().status_code != 429]
    assert (waiting.status_code, waiting.json()["error"]["code"]) == (503, "shutting_down")
    assert json.loads(last_event.removeprefix("data: ")) == waiting.json()
    assert b"Traceback" not in server.communicate(timeout=30)[1]

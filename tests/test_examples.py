import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from examples import web_service
from tests.support.serving import serving

pytestmark = pytest.mark.usefixtures("installed")


def run(name, *arguments, typed=""):
    script = Path(web_service.__file__).with_name(name)
    command = [sys.executable, "-X", "utf8", script, *arguments]
    return subprocess.run(command, input=typed, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def test_the_home_changes_only_as_approved():
    lines = ["Turn on the kitchen light", "Unlock the front door", "y", "Unlock the back door", "n"]
    output = run("smart_home.py", typed="\n".join([*lines, "Set the thermostat to 21", ""]))
    assert output.count("Allow ") == 2 and 'Allow unlock_door({"door": "back"})?' in output
    assert "I did not run unlock_door" in output
    assert "'kitchen': 'on'" in output and "locked={'front': False, 'back': True}, celsius=21" in output


@pytest.mark.parametrize(
    ("question", "result", "number"),
    [
        ("How many orders are pending?", "[{'orders': 3}]", 3),
        ("How much has Harbour Cafe spent?", "[{'total': 65.0}]", 65),
        ("What is the price of order 3?", "Order(id=3, customer='Mill Bakery'", 18),
    ],
)
def test_the_shop_gives_typed_results(tmp_path, question, result, number):
    first, *_, answer = run("shop_questions.py", tmp_path / "shop.db", question).splitlines()
    assert result in first
    assert answer.startswith("Answer(") and answer.endswith(f"value={number}.0)")


def test_requests_at_once_share_the_model_and_nothing_else():
    foods = ["milk", "bread", "apples", "rice"]
    with serving(web_service.app, lifespan="on") as client, ThreadPoolExecutor() as pool:
        replies = pool.map(lambda it: client.post(f"/lists/{it}", json={"text": f"Add {it} to my list"}).json(), foods)
        *_, last = replies = list(replies)
        assert [it["items"] for it in replies] == [[it] for it in foods]
        more = client.post("/lists/rice", json={"text": "Add tea too", "history": last["messages"]})
        assert more.json()["items"] == ["rice", "tea"]
        assert client.post("/lists/a", json={"text": "Hi", "history": [{"role": "king"}]}).status_code == 400

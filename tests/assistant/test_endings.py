import pytest

from onhand.assistant.chat import Answer, notices_of
from onhand.assistant.workbench import Workbench
from onhand.store import conversations, settings
from onhand.testing import ScriptedModel, call

SUM = call("calculator", expression="1+1")
SLIP = call("calculator", expression="1/0")


@pytest.mark.parametrize(
    ("limits", "replies", "is_told"),
    [
        ({"max_rounds": 1}, ["Two."], False),
        ({"max_rounds": 1}, [SUM, "Two."], False),
        ({"max_tool_calls": 1}, [SUM, "Two."], False),
        ({"max_rounds": 1}, [SLIP, "No."], True),
        ({"max_rounds": 1}, [SUM, SUM], True),
        ({"max_tool_calls": 1}, [[SUM, SUM], "Two."], True),
        ({"max_rounds": 2}, [SUM, SUM, "Two."], True),
    ],
)
def test_a_limit_is_mentioned_only_where_it_may_have_cut_the_work_short(limits, replies, is_told):
    settings.update_preferences(limits)
    answer = Answer(ScriptedModel(replies), Workbench(), None, "Go")
    list(answer.events(lambda *_: "deny"))
    notices = notices_of(conversations.records(answer.conversation)[-1])
    assert any("limit" in notice for notice in notices) == is_told

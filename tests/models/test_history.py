from onhand import Message, ToolCall
from onhand.models.history import in_order


def test_results_follow_their_calls_and_system_text_comes_first():
    calls = Message("assistant", "", tuple(ToolCall(id, "f") for id in "abc"))
    messages = [
        Message("user", "Go"),
        calls,
        Message("tool", "B", tool_call_id="b"),
        Message("system", "One."),
        Message("user", "Well?"),
        Message("tool", "A", tool_call_id="a"),
        Message("tool", "stray", tool_call_id="z"),
        Message("system", "Two."),
    ]
    assert [(it.role, it.content) for it in in_order(messages)] == [
        ("system", "One.\n\nTwo."),
        ("user", "Go"),
        ("assistant", ""),
        ("tool", "A"),
        ("tool", "B"),
        ("tool", "Error: this call was not run."),
        ("user", "Well?"),
        ("user", "A tool returned: stray"),
    ]

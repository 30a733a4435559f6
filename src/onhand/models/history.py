"""Put a conversation in the order that every model expects, and make it fit a context."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate, takewhile

from onhand.messages import Message


def in_order(messages: Sequence[Message]) -> list[Message]:
    """One system message at most, first; and after each message with calls, one result for each, in their order."""
    system = "\n\n".join(it.content for it in messages if it.role == "system" and it.content)
    ordered = [Message("system", system)] if system else []
    waiting: dict[str | None, list[int]] = {}  # by call id: the places kept for results
    for message in messages:
        if message.role == "tool":
            # A result with no id answers the first call that has none.
            key = message.tool_call_id or next((id for id, places in waiting.items() if places), None)
            if waiting.get(key):
                ordered[waiting[key].pop(0)] = Message("tool", message.content, tool_call_id=key)
            else:
                ordered.append(Message("user", f"A tool returned: {message.content}"))
        elif message.role != "system":
            ordered.append(message)
            waiting |= {call.id: [] for call in message.tool_calls}  # some clients use the same ids in every turn
            for call in message.tool_calls:
                waiting[call.id].append(len(ordered))
                ordered.append(Message("tool", "Error: this call was not run.", tool_call_id=call.id))
    return ordered


def latest_request(messages: Sequence[Message]) -> str:
    return next((it.content for it in reversed(messages) if it.role == "user"), "")


def latest_results(messages: Sequence[Message]) -> list[Message]:
    """The results that the conversation ends with, the last first."""
    return list(takewhile(lambda it: it.role == "tool", reversed(messages)))


def size(message: Message) -> int:
    """Roughly its characters in a prompt."""
    return 16 + len(message.content) + sum(len(str(call.arguments)) for call in message.tool_calls)


def newest_turns(messages: list[Message], fits: Callable[[list[Message]], bool], stride: int) -> list[Message]:
    """The system message and the newest whole turns that fit, or else the last turn.

    Turns are dropped about `stride` characters at a time, counted from the start of the conversation.
    The cut then stays put for several turns, and with it the cached prefix.
    """
    system = list(takewhile(lambda it: it.role == "system", messages))
    offsets = list(accumulate((size(it) for it in messages[len(system) :]), initial=0))
    starts = [index for index, it in enumerate(messages[len(system) :]) if index and it.role == "user"]
    first_in_stride = {offsets[start] // stride: start for start in reversed(starts)}
    cuts = sorted({0, *first_in_stride.values(), *starts[-1:]})

    def from_cut(cut: int) -> list[Message]:
        return system + messages[len(system) + cut :]

    return from_cut(cuts[bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda cut: fits(from_cut(cut)))])

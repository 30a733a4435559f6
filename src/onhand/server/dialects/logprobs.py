"""The odds of an answer's tokens, in the form that OpenAI's and Ollama's protocols share."""

from onhand.events import TokenOdds
from onhand.server.dialects.replies import Reply
from onhand.server.wires import Json


def logprobs_of(reply: Reply) -> list[Json]:
    """None are given for words that the model did not write, such as a guard's question."""
    odds = reply.end.token_odds
    written = b"".join(token.piece for token in odds).decode(errors="replace")
    if reply.text not in written:
        return []
    return [_entry(token) | {"top_logprobs": list(map(_entry, token.alternatives))} for token in odds]


def _entry(odds: TokenOdds) -> Json:
    return {"token": odds.piece.decode(errors="replace"), "logprob": odds.log_chance, "bytes": list(odds.piece)}

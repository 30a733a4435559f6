"""Questions about a SQLite file, with typed results and a typed answer.

python examples/shop_questions.py shop.db "How many orders are pending?"

A file that does not exist is made, with a few orders in it.
"""

import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from onhand import Agent, Choices

SAMPLE = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, item TEXT, price REAL, status TEXT);
INSERT INTO orders VALUES
    (1, 'Harbour Cafe', 'kettle', 40, 'shipped'), (2, 'Harbour Cafe', 'toaster', 25, 'pending'),
    (3, 'Mill Bakery', 'scales', 18, 'pending'), (4, 'Corner Deli', 'kettle', 40, 'pending');
"""


@dataclass
class Order:
    id: int
    customer: str
    item: str
    price: float
    status: str


@dataclass
class Answer:
    sentence: str
    value: float


def tools_for(database: sqlite3.Connection) -> list:
    """The model picks among fixed queries. It writes no SQL, so it can neither change the file nor get SQL wrong."""

    def customers() -> list[str]:
        return [name for (name,) in database.execute("SELECT DISTINCT customer FROM orders")]

    def count_orders(status: Literal["pending", "shipped"]) -> sqlite3.Cursor:
        """Count the orders that have a status."""
        return database.execute("SELECT count(*) AS orders FROM orders WHERE status = ?", [status])

    def total_spent(customer: Annotated[str, Choices(customers)]) -> sqlite3.Cursor:
        """Get the total that a customer has spent."""
        return database.execute("SELECT sum(price) AS total FROM orders WHERE customer = ?", [customer])

    def get_order(id: int) -> Order | None:
        """Look up an order by its number."""
        row = database.execute("SELECT * FROM orders WHERE id = ?", [id]).fetchone()
        return row and Order(*row)

    return [count_orders, total_spent, get_order]


def main(file: str, question: str) -> None:
    is_new = not Path(file).exists()
    with closing(sqlite3.connect(file)) as database:
        if is_new:
            database.executescript(SAMPLE)
        agent = Agent(tools=tools_for(database))
        result = agent.generate_with_tools(question, tool_choice="required", answer_type=Answer, temperature=0)
    for call, outcome in zip(result.tool_calls, result.tool_results, strict=True):
        print(call, "gave", outcome.result)
    print(result.answer)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)

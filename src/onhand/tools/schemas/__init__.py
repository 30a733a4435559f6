"""What is done to a JSON Schema before it is trusted: its slips are repaired, and its cost is measured."""

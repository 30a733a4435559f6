"""The toolboxes that are only measured. Nothing is developed or fitted on them."""

"""The toolboxes that the guards were developed and fitted on."""

"""Whole turns on small working toolboxes, judged by what was changed and what was said. All are model-labelled."""

"""Score a model on requests whose right calls are known. No tool is ever run: results are canned."""

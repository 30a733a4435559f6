"""Questions over documents of every kind. The documents and questions are model-written."""

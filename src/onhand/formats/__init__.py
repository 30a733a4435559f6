"""How each family of models writes a call. One description gives its prompt, grammar and parser."""

"""Small schemas whose expansion is exponential or endless, and schemas with the usual slips."""

TEXT = {"type": "string"}
ITSELF = {"$ref": "#/properties/v"}


def holding(schema):
    return {"type": "object", "properties": {"v": schema}, "required": ["v"]}


def nested(wrap, times, innermost):
    for _ in range(times):
        innermost = wrap(innermost)
    return innermost


def chain(link, length=40, last=TEXT, label=lambda n: {}, refer=lambda n: {"$ref": f"#/$defs/d{n}"}):
    """Definitions, each made by `link` from a reference to the next."""
    definitions = {f"d{n}": label(n) | link(refer(n + 1)) for n in range(length)}
    definitions[f"d{length}"] = label(length) | last
    return holding(refer(0)) | {"$defs": definitions}


def twice(keyword):
    return lambda reference: {keyword: [reference, reference]}


def arrays_of_999(innermost):
    return holding(nested(lambda inner: {"type": "array", "items": inner, "minItems": 999}, 3, innermost))


PAST_A_LIMIT = {
    "allOf": chain(twice("allOf")),
    "anyOf": chain(twice("anyOf")),
    "oneOf": chain(twice("oneOf")),
    "conditions": chain(lambda reference: {"if": reference, "then": reference, "else": {"not": reference}}),
    "dependents": chain(lambda reference: {"dependentSchemas": {"a": reference, "b": reference}}),
    "anchors": chain(twice("allOf"), label=lambda n: {"$anchor": f"a{n}"}, refer=lambda n: {"$ref": f"#a{n}"}),
    "ids": chain(twice("allOf"), label=lambda n: {"$id": f"urn:d:{n}"}, refer=lambda n: {"$ref": f"urn:d:{n}"}),
    "relative ids": chain(twice("anyOf"), label=lambda n: {"$id": f"d{n}"}, refer=lambda n: {"$ref": f"d{n}"}),
    "dynamic anchors": chain(
        twice("allOf"), label=lambda n: {"$dynamicAnchor": f"a{n}"}, refer=lambda n: {"$dynamicRef": f"#a{n}"}
    ),
    "anchors of draft 7": {
        "properties": {"v": {"$ref": "#a0"}},
        "definitions": {f"d{n}": {"$id": f"#a{n}", "allOf": [{"$ref": f"#a{(n + 1) % 40}"}] * 2} for n in range(40)},
    },
    "cycles": chain(lambda _: {"allOf": [{"$ref": f"#/$defs/d{n}"} for n in range(12)]}, 12),
    "a long chain": chain(lambda reference: reference, 2000),
    "unevaluated": holding(nested(lambda inner: {"anyOf": [inner], "unevaluatedItems": False}, 40, {})),
    "repeats": holding({"pattern": "^((a{1000}){1000}){1000}$"}),
    "many patterns": holding({"allOf": [{"pattern": f"^\\p{{L}}{{200}}{n}$"} for n in range(100)]}),
}

# These are admitted, though neither their grammars nor all the paths through them can be written out.
ENDLESS = {
    "properties": chain(lambda reference: holding(reference) | {"properties": {"v": reference, "w": reference}}),
    "items": chain(lambda reference: {"type": "array", "allOf": [{"items": reference}, {"items": reference}]}),
    "tuples": chain(
        lambda reference: {"type": "array", "prefixItems": [reference] * 2, "minItems": 2, "items": False},
        last={"const": "a" * 1000},
    ),
    "products": holding(
        {"allOf": [{"anyOf": [holding({"allOf": [ITSELF, {"maxLength": n + m}]}) for m in (0, 9)]} for n in range(9)]}
    ),
    "cycle": holding({"allOf": [ITSELF, ITSELF]}),
    "counts": arrays_of_999({"type": "string", "pattern": "^(a{300}){300}$"}),
    "length": holding({"type": "string", "pattern": "^a*$", "minLength": 10**12}),
    "itself": holding({"type": "object", "properties": {"a" * 1000: ITSELF}, "required": ["a" * 1000]}),
}

# The validator takes a value like this down each of the 2**50 paths.
FORKING = chain(lambda reference: {"properties": {"a": {"allOf": [reference, reference]}}}, 50, {"type": "object"})
DOWN_EVERY_FORK = nested(lambda inner: {"a": inner}, 55, {})

CITY = {"type": "object", "properties": {"city": TEXT}}
NEEDED_CITY = CITY | {"required": ["city"]}
NOTHING = {"type": "object", "properties": {}}

# What is written, and what it is read as.
SLIPS = {
    "no_type": ({"properties": {"city": TEXT}}, CITY),
    "null_type": (CITY | {"type": None}, CITY),
    "wrong_type": (CITY | {"type": "string"}, CITY),
    "list_of_types": (CITY | {"type": ["object", "null"]}, CITY),
    "other_type_names": ({"type": "dict", "properties": {"city": {"type": "STRING"}}}, CITY),
    "only_properties": ({"city": TEXT}, CITY),
    "required_false": (CITY | {"properties": {"city": TEXT | {"required": False}}}, CITY),
    "required_true": (CITY | {"properties": {"city": TEXT | {"required": True}}}, NEEDED_CITY),
    "required_both_ways": (NEEDED_CITY | {"properties": {"city": TEXT | {"required": True}}}, NEEDED_CITY),
    "required_null": (CITY | {"required": None}, CITY),
    "required_name": (CITY | {"required": "city"}, NEEDED_CITY),
    "required_at_the_top": (CITY | {"required": True}, CITY),
    "null_keywords": (CITY | {"properties": {"city": TEXT | {"enum": None, "description": None}}}, CITY),
    "null_properties": ({"type": "object", "properties": None}, NOTHING),
    "list_of_no_properties": ({"type": "object", "properties": []}, NOTHING),
    "null": (None, NOTHING | {"required": []}),
    "empty": ({}, NOTHING | {"required": []}),
    "inside": (
        holding({"items": {"anyOf": [CITY | {"properties": {"city": TEXT | {"required": True}}}]}}),
        holding({"items": {"anyOf": [NEEDED_CITY]}}),
    ),
}

# Data and property names that only look like slips.
NO_SLIP = {
    "type": "object",
    "properties": {
        "required": {"type": "boolean", "default": None},
        "type": {"const": None},
        "properties": {"enum": [{"required": False, "type": "str", "items": None}]},
    },
    "required": [],
}

BEYOND_REPAIR = {
    "not_an_object": {"type": "array", "items": TEXT},
    "unknown_type": holding({"type": "harbour"}),
    "bare_word": holding("string"),
    "text": "city",
    "number": 5,
    "too_deep": nested(holding, 60, TEXT),
    "exponential": PAST_A_LIMIT["allOf"],
}

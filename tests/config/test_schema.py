"""The config's JSON schema, and the reference that is rendered from it."""

import runpy

import jsonschema
import yaml

from moregin.config.schema import json_schema
from support.workflow import ROOT

SCHEMA = json_schema()
SETTINGS = SCHEMA["properties"]["settings"]["properties"]


def described_keys(node, path=""):
    """Yield the path and the schema of every key, at any depth."""
    for name, held in node.items() if isinstance(node, dict) else enumerate(node):
        if name == "properties":
            yield from ((f"{path}.{key}", schema) for key, schema in held.items())
        if isinstance(held, dict | list):
            yield from described_keys(held, f"{path}.{name}")


def test_the_schema_takes_our_configs_and_refuses_faults():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    for path in ROOT / "config.yaml", *ROOT.glob("configs/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    validator.validate({"settings": {"BPRMF": {"lr": [0.1, 1]}, "Mine": {"use": "a.py:f"}}})
    validator.validate({"engine": "elliot", "fairness": [{"attribute": "a", "at_most": {"x": 1}}]})
    for config in (
        {"k": 0},
        {"Seeds": [1]},
        {"settings": {"CL": {"weight": 2}}},
        {"datasets": {"a": {"synthetic": {"user": 1}}}},
        {"fairness": [{"attribute": "a", "atleast": {"x": 1}}]},
        {"fairness": [{"attribute": "a", "at_least": {"x": 2}}]},
    ):
        assert not validator.is_valid(config)


def test_every_key_has_a_description_of_one_line():
    keys = {path: schema.get("description", "") for path, schema in described_keys(SCHEMA)}
    assert len(keys) > 200
    assert [path for path, text in keys.items() if len(text.splitlines()) != 1] == []


def test_a_setting_has_its_type_range_default_and_description():
    neighbors = SETTINGS["UserKNN"]["properties"]["neighbors"]
    assert neighbors["anyOf"][0] == {"type": "integer", "minimum": 1, "maximum": 10_000}
    assert neighbors["default"] == 50 and "similar users" in neighbors["description"]


def test_the_reference_is_current_and_has_the_keys_with_each_protocols_default():
    page = (ROOT / "docs/config-keys.md").read_text(encoding="utf-8")
    assert page == "\n".join(runpy.run_path(ROOT / "docs/generate.py")["page"]()), "run `make docs`"
    keys = [*SCHEMA["properties"], *SCHEMA["$defs"]["DatasetEntry"]["properties"]]
    keys += ["split.ties", "fairness[].within", "synthetic.users", "category_tolerance"]
    assert [key for key in keys if f"| `{key}` |" not in page] == []
    assert "standard: `random`<br>paper: `file`" in page
    assert "whole number from 1 to 100 |" in page

"""Only the table of built-in components, `paper` and a component's own file know its name."""

import ast
import re

from moregin.components import builtin
from support.workflow import ROOT


def test_no_other_code_names_a_component():
    homes = {
        name: address.rpartition(":")[0].replace(".", "/")
        for names in builtin.ADDRESSES.values()
        for name, address in names.items()
    }
    files = [*ROOT.glob("src/moregin/**/*.py"), *ROOT.glob("scripts/*.py")]
    named = [
        (path.name, node.value)
        for path in files
        if path.parent.name != "paper" and path.name != "builtin.py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant)
        and node.value in homes
        and homes[node.value] not in path.as_posix()
        and (path.name, node.value) != ("attributes.py", "popularity")  # An attribute's name too.
    ]
    for path in [
        ROOT / "Snakefile",
        *ROOT.glob("workflow/rules/*"),
        *ROOT.glob("src/moregin/report/templates/*"),
    ]:
        named += [
            (path.name, word)
            for word in re.findall(r"[\"'](\w+)[\"']", path.read_text(encoding="utf-8"))
            if word in homes
        ]
    assert len(files) > 100 and not named


def test_the_report_imports_nothing_of_the_paper():
    for path in ROOT.glob("src/moregin/report/*.py"):
        assert "moregin.paper" not in path.read_text(encoding="utf-8")

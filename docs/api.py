"""Writes api.md from the docstrings of the names that `import mavscout` offers."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path

import mavscout
from mavscout.core.config import Config

HEAD = """# Python API

`import mavscout` offers these names, and imports each when it is first used. The configs' keys are in
[Parameters](parameters.md). `python docs/api.py` writes this page.

```python
import mavscout

flight = mavscout.run(mavscout.RunConfig.parse({"scene": "office:2", "query": "kitchen", "duration": 120}))
map = mavscout.load_map(flight.folder)
for finding in mavscout.Search(map, "fire extinguisher").findings():
    print(finding.position, finding.score, finding.picture.shape)
```

To fly a robot of your own, see [`examples/own_loop.py`](../examples/own_loop.py):

```python
stack = mavscout.Stack({"query": "bed", "mission.until": "found"}, mavscout.Robot())
while not isinstance(command := stack.step(drone.read()), mavscout.Stop):
    drone.send(command)
```
"""


def one_line(text):
    return " ".join(text.split()).replace("|", r"\|")


def call(name, function):
    """Its parameters, without their types."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{name}({ast.unparse(function.args).removeprefix('self').removeprefix(', ')})"


def attributes(body):
    """Those that are followed by a docstring."""
    for node, after in pairwise(body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(after.value, ast.Constant):
                yield ast.unparse(target).removeprefix("self."), after.value.value


def members(definition):
    yield from attributes(definition.body)
    for node in definition.body:
        if isinstance(node, ast.FunctionDef):
            is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
            name = definition.name if node.name == "__init__" else node.name
            yield name if is_property else call(name, node), ast.get_docstring(node)
            yield from attributes(node.body if node.name == "__init__" else [])


def section(name):
    thing = getattr(mavscout, name)
    (definition,) = ast.parse(inspect.getsource(thing)).body
    if isinstance(definition, ast.FunctionDef):
        return f"\n## {name}\n\n`{call(name, definition)}`\n\n{ast.get_docstring(definition)}\n"
    listed = [(member, text) for member, text in members(definition) if text and not member.startswith("_")]
    if issubclass(thing, Config):
        listed = [(member, text) for member, text in listed if member not in thing.model_fields]
    rows = "".join(f"| `{member}` | {one_line(text)} |\n" for member, text in listed)
    table = f"\n| member | meaning |\n| --- | --- |\n{rows}" if rows else ""
    return f"\n## {name}\n\n{ast.get_docstring(definition)}\n{table}"


def page():
    return HEAD + "".join(map(section, mavscout.__all__))


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")

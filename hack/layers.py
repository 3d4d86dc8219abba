"""What each folder's C code may depend on. hack/lint checks every file against this."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

# A file may include from its own folder and from the rows below it.
LAYERS = [
    ["tests", "hack"],
    ["controller"],
    ["controller/cli"],
    ["controller/runtime", "controller/sidecar"],
    ["controller/report"],
    ["controller/apply"],
    ["controller/observe"],
    ["controller/state"],
    ["controller/kafka"],
    ["controller/plan"],
    ["controller/model"],
    ["k8s"],
    ["common"],
]
LEVELS = {folder: level for level, row in enumerate(LAYERS) for folder in row}

# Headers, by the start of their paths, that only these parts of the product may include.
PRIVATE = {
    "controller/kafka/protocol/": ("controller/kafka/",),
    "controller/kafka/auth/": ("controller/kafka/",),
    "controller/kafka/client/routes.h": ("controller/kafka/",),
    "controller/kafka/client/client.h": ("controller/kafka/",),
    "librdkafka/": ("controller/kafka/", "controller/cli/commands/version.c"),
    "curl/": ("controller/kafka/", "k8s/", "common/tls."),
    "event2/": ("common/",),
}

# The planner is a pure function, and so is what it uses of the model. Their headers bring in
# stdio.h and the clock's units, so the calls that those offer are refused by name.
PURE = re.compile(r"controller/(plan/|model/(?!policy/)).*")
PURE_HEADERS = re.compile(
    r"controller/plan/.*|controller/model/(\w+|snapshot/\w+|policy/policy|policy/units)\.h"
    r"|common/(base64|clock|error|json|json_fields|map|memory|number|suggest|text|vec)\.h"
    r"|(ctype|float|inttypes|limits|math|std(arg|ckdint|def|int|lib)|strings?)\.h"
)
IMPURE_CALL = re.compile(
    r"(?<![\w.>])(clock_(wall|steady)_ms|getenv|s?rand(om)?|system|[fp]open|fread|fwrite"
    r"|v?f?printf|f?puts|json_(load|dump)(f|fd|_file))\("
)

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')

# Names are found by the layout that clang-format gives: only what is at file scope starts a line.
NOT_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.[0-9a-f]*|[^'\\])'""", re.DOTALL
)
DEFINITION = re.compile(
    r"^(?!typedef|extern)(static |constexpr )?[\w\[][\w *\[\]]*?[ *](\w+)"
    r"(?:\([^;{]*\) \{|(?:\[[^;={]*\])?(?: =|;))",
    re.MULTILINE,
)
DECLARATION = re.compile(r"^(?!DEFINE_AUTO)[\w\[][^;{]*;", re.MULTILINE)
VARIABLE = re.compile(r"^extern .*|\b(?!return|else)\w+ \**(\w+)(?= =|[;,)])", re.MULTILINE)
NAME = re.compile(r"(?<![\w.])(?<!->)\w+")


def folder_of(path: Path) -> str:
    nested = path.parts[0] == "controller" and len(path.parts) > 2
    return "/".join(path.parts[: 2 if nested else 1])


def include_fault(source: Path, header: Path, quoted: bool) -> str | None:
    own, other = folder_of(source), folder_of(header)
    if ".." in header.parts or quoted != (other in LEVELS):
        return "write the project's headers in quotes, from the root of the repository"
    for start, users in PRIVATE.items():
        if str(header).startswith(start) and not str(source).startswith((*users, "tests/")):
            return f"{start} is private to {' and '.join(users)}"
    if quoted and other != own and LEVELS[other] <= LEVELS[own]:
        return "includes point down the layers in hack/layers.py"
    if PURE.fullmatch(str(source)) and not PURE_HEADERS.fullmatch(str(header)):
        return "the planner has no I/O and no clock"
    return None


def faults(source: Path, text: str) -> Iterator[str]:
    """`source` is a path from the root of the repository."""
    if folder_of(source) not in LEVELS:
        yield f"{source}: its folder is in none of the layers in hack/layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if include := INCLUDE.match(line):
            if fault := include_fault(source, Path(include[2]), quoted=include[1] == '"'):
                yield f"{source}:{number}: {include[2]}: {fault}"
        elif PURE.fullmatch(str(source)) and (call := IMPURE_CALL.search(line)):
            yield f"{source}:{number}: {call[1]}: the planner has no I/O and no clock"


def dependencies(texts: Mapping[Path, str]) -> dict[Path, dict[Path, str]]:
    """For each module, which is a .c file with its header, the modules that it needs, and why."""
    code = {path: NOT_CODE.sub("", text) for path, text in texts.items()}
    needs: dict[Path, dict[Path, str]] = {path.with_suffix(""): {} for path in sorted(texts)}
    own: dict[Path, set[str]] = {module: set() for module in needs}
    homes: dict[str, Path] = {}
    for path, text in code.items():
        for static, name in DEFINITION.findall(text):
            own[path.with_suffix("")].add(name)
            if path.suffix == ".c" and not static:
                homes[name] = path.with_suffix("")
    for path in sorted(texts):
        module = path.with_suffix("")
        for header in (Path(name) for _, name in INCLUDE.findall(texts[path])):
            if header in texts:
                needs[module].setdefault(header.with_suffix(""), f"{path} includes {header}")
        # A header that only declares a name does not use it.
        text = DECLARATION.sub("", code[path]) if path.suffix == ".h" else code[path]
        foreign = homes.keys() - own[module] - set(VARIABLE.findall(text))
        for name in sorted(foreign.intersection(NAME.findall(text))):
            needs[module].setdefault(homes[name], f"{path} uses {name} of {homes[name]}.c")
        needs[module].pop(module, None)
    return needs


def ways_from(start: Path, needs: Mapping[Path, Mapping[Path, str]]) -> dict[Path, list[str]]:
    """The shortest chain of reasons to each module that `start` depends on."""
    ways: dict[Path, list[str]] = {}
    queue: deque[tuple[Path, list[str]]] = deque([(start, [])])
    while queue:
        module, way = queue.popleft()
        for other, reason in needs[module].items():
            if other not in ways:
                ways[other] = [*way, reason]
                queue.append((other, ways[other]))
    return ways


def circles(texts: Mapping[Path, str]) -> Iterator[str]:
    """Names each set of modules that depend on each other, with its shortest circle."""
    needs = dependencies(texts)
    ways = {module: ways_from(module, needs) for module in needs}
    for module in needs:
        members = sorted(other for other in ways[module] if module in ways[other])
        if members and module == members[0]:
            shortest = min((ways[member][member] for member in members), key=len)
            heading = f"a circle between the modules {', '.join(map(str, members))}:"
            yield "\n    ".join([heading, *shortest])

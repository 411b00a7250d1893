"""The layering of the C sources, read from their text."""

import functools
import graphlib
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent

# What each folder may include, besides itself and base/.
BELOW = {
    "cli": ("extraction/extract.h",),
    "extraction": ("document/", "grammar/", "engine/"),
    "engine": ("kernels/",),
    "document": (),
    "grammar": (),
    "kernels": (),
    "base": (),
}
# strings.h has only string functions.
PORTABLE_HEADER = re.compile(
    r"""(assert|ctype|errno|float|inttypes|limits|locale|math|setjmp|stdalign|stdarg|stdatomic
        |stdbool|stddef|stdint|stdio|stdlib|stdnoreturn|string|strings|time  # the C library
        |cpuid|\w+intrin|arm_neon  # the compiler
        |allheaders|archive\w*|glib|gumbo|pcre2|tiffio|xxhash  # libraries
        |(gmime|gsf|json-c|leptonica|level_zero|libexif|libxml|mupdf|tesseract|unicode)/.+
        )\.h""",
    re.VERBOSE,
)
# What portable headers and those of base/os declare, but reaches the system.
SYSTEM_CALL = re.compile(
    r"[ (!=](getenv|fopen|tmpfile|mko?stemp|realpath|rename|remove|system|popen"
    r"|time|clock_gettime|nanosleep|pthread_\w+|sched_\w+|inet_\w+)\("
)
OTHER_PROGRAMS_FLAGS = re.compile(r"qpdf --decrypt|'--device /dev/dri'")
LITERAL_OR_COMMENT = re.compile(
    r"""/\*.*?\*/|'(?:\\.|[^'\\])+'|"(?:\\.|[^"\\])*"(?:\s*"(?:\\.|[^"\\])*")*""", re.DOTALL
)

SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for folder in BELOW
    for path in sorted((ROOT / folder).rglob("*.[ch]"))
}
LIBRARY = {path: text for path, text in SOURCES.items() if not path.startswith("cli/")}
PORTABLE = {path: text for path, text in LIBRARY.items() if not path.startswith("base/os/")}


def includes(sources: dict[str, str], opening: str) -> list[tuple[str, str]]:
    line = re.compile(rf'^\s*#\s*include\s*{opening}([^">]+)', re.MULTILINE)
    found = [(path, header) for path, text in sources.items() for header in line.findall(text)]
    assert found
    return found


def own_includes() -> list[tuple[PurePosixPath, PurePosixPath]]:
    """Each source with each of our headers that it includes, both from the root."""
    pairs = [(PurePosixPath(path), header) for path, header in includes(SOURCES, '"')]
    return [
        (path, PurePosixPath(header) if "/" in header else path.parent / header)
        for path, header in pairs
    ]


@functools.cache
def strings(source: str) -> list[str]:
    """The string literals, with adjacent ones joined."""
    runs = [match for match in LITERAL_OR_COMMENT.findall(source) if match[0] == '"']
    return ["".join(re.findall(r'"((?:\\.|[^"\\])*)"', run)) for run in runs]


def assert_no_circle(edges: Iterable[tuple[str, str]]) -> None:
    graph: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for user, used in edges:
        if user != used:
            graph.add(user, used)
    graph.prepare()  # raises CycleError, which lists the circle


def test_includes_point_down() -> None:
    assert [
        (str(path), str(header))
        for path, header in own_includes()
        if not str(header).startswith((f"{path.parts[0]}/", "base/", *BELOW[path.parts[0]]))
    ] == []


def test_modules_form_no_circle() -> None:
    """A module is a .c file together with the .h file of the same name."""
    assert_no_circle(
        (str(path.with_suffix("")), str(header.with_suffix(""))) for path, header in own_includes()
    )


def test_sibling_folders_form_no_circle() -> None:
    """A folder's own files may stand both above and below its subfolders."""
    assert_no_circle(
        ("/".join(path.parts[:depth]), "/".join(header.parts[:depth]))
        for path, header in own_includes()
        for depth in range(1, min(len(path.parts), len(header.parts)))
        if path.parts[: depth - 1] == header.parts[: depth - 1]
    )


def test_only_base_os_includes_system_headers_below_cli() -> None:
    assert [
        (path, header)
        for path, header in includes(PORTABLE, "<")
        if not PORTABLE_HEADER.fullmatch(header)
    ] == []


def test_only_base_os_calls_the_system_below_cli() -> None:
    assert [
        (path, call)
        for path, text in PORTABLE.items()
        for call in SYSTEM_CALL.findall(LITERAL_OR_COMMENT.sub("", text))
    ] == []


def test_no_result_depends_on_the_c_library_s_functions_of_floats() -> None:
    """base/float_math.h has those that give the same bits on every system."""
    inexact = re.compile(r"\b(?:exp\w*|log\w*|pow|a?(?:sin|cos|tan)\w*|erf)f\(")
    assert [
        (path, call)
        for path, text in SOURCES.items()
        if path.startswith(("engine/", "extraction/", "kernels/")) and "/gpu/" not in path
        for call in inexact.findall(LITERAL_OR_COMMENT.sub("", text))
    ] == []


def test_the_library_names_no_flag() -> None:
    flag = re.compile(r"(?:^|[ '(`])--[a-z]|['`]extract [a-z]")
    assert [
        (path, string)
        for path, text in LIBRARY.items()
        for string in strings(text)
        if flag.search(OTHER_PROGRAMS_FLAGS.sub("", string))
    ] == []


def test_the_library_names_each_setting_that_has_a_flag() -> None:
    """Rewording a remedy in the library would otherwise drop its flag from the program's."""
    settings = re.findall(r'\{EXTRACT_ERROR_\w+, "([^"]+)"', SOURCES["cli/remedy.c"])
    messages = "\n".join(string for text in LIBRARY.values() for string in strings(text))
    assert settings
    assert [setting for setting in settings if setting not in messages] == []

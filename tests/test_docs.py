"""The manual's links, and the source files that it names."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SOURCE_FILE = re.compile(
    r"(?<![\w/])(?:\.ci|base|cli|datasets|document|engine|extraction|golden|grammar|kernels|tests)"
    r"/[a-z0-9_/-]+\.\w+"
)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_somewhere() -> None:
    link = re.compile(r"\]\((?!https?:)([^)\s]+)\)")
    links = [(page, found) for page in PAGES for found in link.findall(page.read_text())]
    assert links
    assert [(page.name, found) for page, found in links if not leads_somewhere(page, found)] == []


def test_named_source_files_exist() -> None:
    paths = {path for page in PAGES for path in SOURCE_FILE.findall(page.read_text())}
    assert paths
    assert [path for path in sorted(paths) if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page() -> None:
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []

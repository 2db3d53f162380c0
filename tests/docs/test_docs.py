import re

from forestay.base.settings import Settings, load_settings
from tests.docs.reference import DOCS, pages

README = DOCS.parent / "README.md"


def test_the_references_match_the_code():
    for path, text in pages():
        assert path.read_text() == text, "run `make docs`"


def test_every_setting_is_documented_with_its_true_default(home):
    rows = re.findall(
        r"^\| `(\w+)` \| (?:`(.*?)`|\w+) \|", (DOCS / "settings.md").read_text(), re.M
    )
    assert [name for name, _ in rows] == list(Settings._fields)
    assert load_settings(home, {f"FORESTAY_{k.upper()}": value for k, value in rows}) == Settings()


def test_the_readme_leads_to_every_page():
    assert [p.name for p in DOCS.glob("*.md") if f"(docs/{p.name})" not in README.read_text()] == []


def test_no_link_is_broken():
    broken = []
    for page in (*README.parent.glob("*.md"), *DOCS.glob("*.md")):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

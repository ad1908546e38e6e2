"""The commands and the rules in the manual, as they are written."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from test_libraries import run

ROOT = Path(__file__).parents[2]
RULE_TUTORIAL = (ROOT / "docs/rule-tutorial.md").read_text()
MEMBERS = '[members]\n"/board" = ["ann", "bo", "cy"]\n"/people" = ["di"]\n'


def rows(heading):
    """The pieces of code in each row of the table under `heading`, for the rows that have any."""
    section = RULE_TUTORIAL.split(f"## {heading}\n")[1].split("\n## ")[0]
    found = [re.findall(r"`(.*?)`", line) for line in section.splitlines() if line.startswith("|")]
    return [codes for codes in found if codes]


def check(binaries, folder, formula):
    (folder / "r.rules").write_text(f"r: {formula}\n")
    (folder / "r.test.toml").write_text(MEMBERS + "[[claim]]\nanything = true\nnever = true\n")
    checked = subprocess.run(
        [binaries / "contract", "check", "--json", "r.rules"], cwd=folder, capture_output=True, check=False
    )
    return json.loads(checked.stdout)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("concepts", ["refused by both_agree", "That was refused.", "accepted as entry 3", "sound:"]),
        ("rule-tutorial", ["replaceable-approvers", "The claim is not true yet.", "(proved)", "9 rules"]),
    ],
)
def test_a_page_works_as_written(with_programs, tmp_path, page, expected):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    said = run("".join(blocks), tmp_path, with_programs | {"TMPDIR": str(tmp_path)})
    assert [text for text in expected if text not in said] == []


@pytest.mark.parametrize("codes", rows("Patterns"))
def test_a_pattern_is_a_rule_that_refuses_something(binaries, tmp_path, codes):
    report = check(binaries, tmp_path, codes[0])
    assert report["rules"] == 1
    assert not re.search("never-refuses|refuses-all|no-always", json.dumps(report))


@pytest.mark.parametrize("codes", rows("Traps"))
def test_a_trap_draws_its_warning(binaries, tmp_path, codes):
    assert f'"{codes[-1]}"' in json.dumps(check(binaries, tmp_path, codes[0]))


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        return {*slugs, *(f"{slug}-1" for slug in slugs if slugs.count(slug) > 1)}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("spec/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []

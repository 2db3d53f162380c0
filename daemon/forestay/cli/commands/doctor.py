from dataclasses import asdict

import click

from forestay.base.home import Home
from forestay.cli.common import json_option, print_json, printable
from forestay.cli.diagnosis import diagnose
from forestay.install.findings import Finding

_MARKS = {"ok": ("ok", "green"), "warning": ("warn", "yellow"), "failure": ("FAIL", "red")}


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check the daemon, the service and each editor. Exits 1 if anything fails."""
    findings = list(diagnose(Home.find()))
    healthy = all(finding.status != "failure" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    else:
        _show(findings)
    if not healthy:
        raise SystemExit(1)


def _show(findings: list[Finding]) -> None:
    width = max(len(finding.check) for finding in findings)
    for finding in findings:
        mark, colour = _MARKS[finding.status]
        text = printable("\n".join(filter(None, (finding.detail, finding.repair))))
        hanging = text.replace("\n", "\n" + " " * (width + 8))
        click.echo(f"{click.style(f'{mark:4}', fg=colour)}  {finding.check:{width}}  {hanging}")

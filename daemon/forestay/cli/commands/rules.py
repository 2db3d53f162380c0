import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from forestay.base.settings import parse_duration
from forestay.base.text import plural, shorten
from forestay.cli.common import (
    absolute,
    call,
    json_option,
    local_time,
    print_json,
    printable,
    table,
    warn,
)

Json = dict[str, Any]
_Command = TypeVar("_Command", bound=Callable[..., None])

_LISTS = {"path": "paths", "command": "commands", "package": "packages", "term": "terms"}
_BY_HAND = "Changed with `forestay rules`"

_project = click.option(
    "--project", metavar="DIR", help="The project. Default: the current folder."
)
_reason = click.option("--reason", metavar="TEXT", default=_BY_HAND, help="Why, for the log.")


def _json_here_or_before(context: click.Context, _: object, given: bool) -> bool:
    """Take --json from before or after the subcommand."""
    return given or bool(context.parent and context.parent.params["as_json"])


_json = click.option(
    "--json", "as_json", is_flag=True, callback=_json_here_or_before, help="Print JSON."
)


def _rule_options(function: _Command) -> _Command:
    options = [
        click.option(
            "--severity", type=click.Choice(["warn", "ask", "error"]), help="What a hit does."
        ),
        click.option("--rationale", metavar="TEXT", help="Why the rule exists."),
        click.option("--path", metavar="GLOB", multiple=True, help="Files that must not change."),
        click.option(
            "--command", metavar="REGEX", multiple=True, help="Commands that must not run."
        ),
        click.option("--package", metavar="NAME", multiple=True, help="Packages not to add."),
        click.option("--term", metavar="WORD", multiple=True, help="Words not to add to code."),
        click.option("--within", metavar="GLOB", multiple=True, help="Hold only in these paths."),
        click.option("--before", metavar="REGEX", help="Hold this command back..."),
        click.option("--passed", metavar="REGEX", help="...until this one has passed."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@click.group("rules", invoke_without_command=True)
@_project
@json_option
@click.pass_context
def command(context: click.Context, project: str | None, as_json: bool) -> None:
    """List, add, change, waive or try the rules that agents must keep."""
    if context.invoked_subcommand:
        return
    listed = call("list_rules", project=_folder(project))
    warn(listed["problems"])
    if as_json:
        print_json(listed)
        return
    for rule in listed["rules"]:
        _show(rule, f"{rule['id']}  {rule['source']}  {plural(rule['recentHits'], 'recent hit')}")
    if not listed["rules"]:
        click.echo(
            'No rules yet. Add one with `forestay rules add "TEXT"`, or try `rules suggest`.'
        )


@command.command()
@click.argument("text")
@_rule_options
@click.option("--shared", is_flag=True, help="Write it to .forestay/rules.toml, to be committed.")
@click.option("--global", "everywhere", is_flag=True, help="Make it hold in all your projects.")
@_project
@_json
def add(
    text: str, shared: bool, everywhere: bool, project: str | None, as_json: bool, **options: Any
) -> None:
    """Add a rule. With a pattern, tool calls are checked against it."""
    if shared and everywhere:
        raise click.UsageError("Give --shared or --global, not both.")
    source = "repository" if shared else "user" if everywhere else "project"
    fields = {"description": text, "source": source} | _fields(options, {})
    if everywhere:
        saved = call("save_own_rule", fields)
    else:
        saved = call("save_rule", fields, project=_folder(project))
    where = f" It is in {saved['file']}." if saved["file"] else ""
    _finish(saved, f"{saved['ruleId']}: {saved['message']}{where}", as_json)


@command.command()
@click.argument("rule_id", metavar="ID")
@click.argument("text", required=False)
@_rule_options
@_reason
@_project
@_json
def edit(
    rule_id: str, text: str | None, reason: str, project: str | None, as_json: bool, **options: Any
) -> None:
    """Change a rule's text or options.

    Each option replaces the rule's list of that kind, and an empty value clears it.
    """
    rules = call("list_rules", project=_folder(project))["rules"]
    rule: Json = next((each for each in rules if each["id"] == rule_id), {})
    fields = _fields(options, rule) | ({"description": text} if text else {})
    if not fields:
        raise click.UsageError("Give the new text, or an option such as --severity.")
    _amend(rule_id, fields | {"reason": reason}, project, as_json)


@command.command()
@click.argument("rule_id", metavar="ID")
@_reason
@_project
@_json
def retire(rule_id: str, reason: str, project: str | None, as_json: bool) -> None:
    """Lift a rule for good."""
    _amend(rule_id, {"action": "retire", "reason": reason}, project, as_json)


@command.command()
@click.argument("rule_id", metavar="ID")
@click.option(
    "--for", "duration", metavar="TIME", default="1h", help="Default: 1h. 0s ends a waiver."
)
@_reason
@_project
@_json
def waive(rule_id: str, duration: str, reason: str, project: str | None, as_json: bool) -> None:
    """Lift a rule in this project for a while."""
    try:
        fields = {"id": rule_id, "seconds": parse_duration(duration), "reason": reason}
    except ValueError as expected:
        raise click.UsageError(f"--for must be {expected}.") from None
    waived = call("waive_rule", fields, project=_folder(project))
    _finish(waived, waived["message"], as_json)


@command.command("try")
@click.argument("rule_id", metavar="[ID]", required=False)
@_rule_options
@click.option("--limit", metavar="N", type=click.IntRange(1, 1000), default=50, help="Default: 50.")
@_project
@_json
def try_(
    rule_id: str | None, limit: int, project: str | None, as_json: bool, **options: Any
) -> None:
    """List the captured calls that a rule, or the given patterns, would have hit."""
    fields = _fields(options, {}) | {"id": rule_id, "limit": limit}
    tried = call("try_rule", fields, project=_folder(project))
    if tried["hits"] and not as_json:
        rows = (
            (local_time(hit["ts"]), hit["client"], hit["messageId"], shorten(hit["target"], 100))
            for hit in tried["hits"]
        )
        table(("When", "Editor", "Message", "Hit"), rows)
    calls = ("" if tried["complete"] else "the latest ") + plural(tried["calls"], "captured call")
    _finish(tried, f"{plural(tried['total'], 'hit')} in {calls}.", as_json)


@command.command()
@_project
@_json
def suggest(project: str | None, as_json: bool) -> None:
    """Offer rules from AGENTS.md and the like, and from orders that you have repeated."""
    found = call("suggest_rules", project=_folder(project))
    if as_json:
        print_json(found)
        return
    for each in found["suggestions"]:
        _show(each, each["origin"])
        if sys.stdin.isatty():
            answers = click.Choice(["no", "warn", "ask", "error"])
            if (answer := click.prompt("  Add it?", "no", type=answers)) != "no":
                saved = call("save_rule", each | {"severity": answer}, project=_folder(project))
                click.echo(f"  Added {saved['ruleId']}.")
    if not found["suggestions"]:
        click.echo("Nothing to suggest.")
    elif not sys.stdin.isatty():
        click.echo("Nothing was added. Run this in a terminal to accept some.")


def _folder(project: str | None) -> Path:
    """Take --project from before or after the subcommand."""
    parent = click.get_current_context().parent
    return absolute(None, None, project or (parent.params.get("project") if parent else None))


def _fields(options: Json, rule: Json) -> Json:
    """Turn the options that were given into a rule's fields, on top of those that it has."""
    fields = {key: options[key] for key in ("severity", "rationale") if options[key] is not None}
    if lists := {
        key: list(filter(None, options[name])) for name, key in _LISTS.items() if options[name]
    }:
        fields["forbids"] = rule.get("forbids", {}) | lists
    if options["within"]:
        fields["within"] = list(filter(None, options["within"]))
    if requires := {key: options[key] for key in ("before", "passed") if options[key] is not None}:
        fields["requires"] = rule.get("requires", {}) | requires if any(requires.values()) else {}
    return fields


def _amend(rule_id: str, fields: Json, project: str | None, as_json: bool) -> None:
    amended = call("amend_plan", {"kind": "rule", "id": rule_id} | fields, project=_folder(project))
    _finish(amended, f"{amended['id']}: {amended['message']}", as_json)


def _show(rule: Json, heading: str) -> None:
    click.secho(printable(heading), bold=True)
    lines = [rule["description"], f"severity: {rule['severity']}"]
    lists = rule.get("forbids", {}) | {"within": rule.get("within")}
    lines += [f"{name}: {'  '.join(entries)}" for name, entries in lists.items() if entries]
    if requires := rule.get("requires"):
        lines.append(f"requires: {requires['passed']}  before: {requires['before']}")
    if "waivedUntil" in rule:
        lines.append(f"waived until {local_time(rule['waivedUntil'])}")
    click.echo(printable("\n".join(f"  {line}" for line in lines)))


def _finish(result: Json, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo(printable(sentence))

"""An import-linter contract that follows the one list of editors."""

from importlinter import Contract, ContractCheck, output

from forestay.agents.known import EDITORS


def home_of(module):
    """The editor that a module belongs to, if any."""
    for name in EDITORS:
        for package in ("forestay.agents", "forestay.install.editors"):
            if f"{module}.".startswith(f"{package}.{name.replace('-', '_')}."):
                return name
    return None


class EditorHomes(Contract):
    def check(self, graph, verbose):
        strays = sorted(
            f"{importer} -> {module}"
            for module in filter(home_of, graph.modules)
            for importer in graph.find_modules_that_directly_import(module)
            if home_of(importer) != home_of(module) and importer != "forestay.agents.known"
        )
        return ContractCheck(kept=not strays, metadata={"strays": strays})

    def render_broken_contract(self, check):
        for stray in check.metadata["strays"]:
            output.print_error(f"{stray}: ask forestay.agents.known for a trait instead.")

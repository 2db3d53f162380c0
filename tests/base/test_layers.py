import sys

import grimp
import pytest


@pytest.mark.parametrize("layer", ["base", "edge"])
def test_what_hooks_and_the_bridge_load_needs_only_the_standard_library(layer):
    graph = grimp.build_graph("forestay", include_external_packages=True, cache_dir=None)
    imported = graph.find_upstream_modules(f"forestay.{layer}", as_package=True)
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names <= {"forestay"}

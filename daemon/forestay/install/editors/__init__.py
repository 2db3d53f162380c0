"""What `setup` writes for each editor. Its module bears its name and holds a class `Setup`."""

from importlib import import_module

from forestay.install.editors.setup import EditorSetup


def setup_of(name: str) -> type[EditorSetup]:
    setup: type[EditorSetup] = import_module(f"{__name__}.{name.replace('-', '_')}").Setup
    return setup

"""Real coding clients, set up by `forestay setup`, talking to a scripted model."""

from tests.clients.lab.script import Delegate, Own, Request, Run, Say, Shell, Tool, Write

__all__ = ["Delegate", "Own", "Request", "Run", "Say", "Shell", "Tool", "Write"]

"""Tells the time. Tests replace the clock with one that they can move."""

import asyncio
import time


class Clock:
    def now(self) -> float:
        """Wall time, in seconds since the epoch."""
        return time.time()

    async def sleep(self, seconds: float) -> None:
        """Wait. Timers pause while a laptop sleeps, so wait briefly and then check `now`."""
        await asyncio.sleep(seconds)

"""The system's Chromium, driven by Playwright."""

import re
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"

CHROMIUM = next(filter(None, map(shutil.which, (*_NAMES, _ON_MACOS))), None)


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--no-proxy-server"]
        )
        try:
            yield browser
        finally:
            await browser.close()


async def sign_in_link(app):
    async with app.http() as http:
        return (await http.post("/login/link")).json()["url"]


async def open_live(page, url):
    await page.goto(url)
    await expect(page.locator("#connection")).to_have_text("Live")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


async def fill_in(place, opener, **fields):
    """Open a fold, and type into the fields whose labels start with these names."""
    fold = place.get_by_text(opener, exact=True).first
    await fold.click()
    form = fold.locator("xpath=following-sibling::form")
    for label, text in fields.items():
        await form.get_by_label(re.compile(f"^\\s*{label.replace('_', ' ')}")).fill(text)
    return form


async def save(form):
    await form.locator("button.primary").click()
    await expect(form).to_be_hidden()

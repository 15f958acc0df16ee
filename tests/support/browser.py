"""Headless Chromium that can reach no host."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

DRIVER = shutil.which("chromedriver")
FLAGS = ["headless", "disable-background-networking", "host-resolver-rules=MAP * ~NOTFOUND"]


def chromium():
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


def wait(page, condition):
    return WebDriverWait(page, 30, poll_frequency=0.02).until(lambda _: condition())


def find(within, selector):
    return within.find_elements("css selector", selector)


def texts(within, selector):
    return [each.text for each in find(within, selector)]


def click(within, selector):
    """In the middle of the window, where no bar covers it."""
    target = find(within, selector)[0]
    target.parent.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
    target.click()


def settle(page):
    """Until every list of the page shows what its filters ask for."""
    wait(page, lambda: not find(page, ".list:not([aria-busy=false])"))


def visit(page, address):
    """Afresh, even where only the part after # differs."""
    page.get("about:blank")
    page.get(address)
    settle(page)


def choose(page, section, **filters):
    for name, value in filters.items():
        (control,) = find(page, f"{section} .filters [name={name}]")
        if control.tag_name == "select":
            Select(control).select_by_value(value)
        else:
            control.send_keys("\b" * len(control.get_property("value")), value)
    settle(page)


def unfold(page, section, place=0):
    """Open an entry of a list, and give it once it is filled."""
    entry = find(page, f"{section} .list > details")[place]
    click(entry, "summary")
    wait(page, lambda: find(entry, ".body > *"))
    return entry

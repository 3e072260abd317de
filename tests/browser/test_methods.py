"""Comparing methods on Sizes, and a Unigram's splits on Explore."""

from playwright.sync_api import expect

import tok
from tests.browser.conftest import field, press, settle, visit
from tests.helpers import DOCUMENTS
from tok.app.logic import saved


def test_methods_are_compared_under_the_bound(app, page):
    visit(page, f"{app}/sizes?corpus=parallel-sample")
    page.get_by_text("Several methods").click()
    field(page, "Sizes").fill("500, 7oo")
    press(page, "Draw the curves")
    expect(page.locator(".fault")).to_contain_text("7oo")
    field(page, "Sizes").fill("500, 600, 700")
    page.get_by_text("Show the bound").click()
    press(page, "Draw the curves")
    expect(page.get_by_text("4 methods at 3 sizes")).to_be_visible()
    expect(page.get_by_text("No vocabulary of 700 can save more than")).to_be_visible()
    page.get_by_text("600", exact=True).last.click()
    expect(page.get_by_text("No vocabulary of 600 can save more than")).to_be_visible()
    press(page, "at this size")
    expect(field(page, "Vocabulary size")).to_have_value("600")


def test_a_unigram_shows_its_next_best_splits(app, page):
    saved.add_tokenizer("uni", tok.train(DOCUMENTS, 900, method="unigram", val_frac=0))
    visit(page, f"{app}/?t=uni&text=The%20train")
    page.locator(".token").last.click()
    settle(page)
    expect(page.get_by_text("Why ␣train is split this way")).to_be_visible()
    expect(page.locator(".splits tr").nth(1)).to_contain_text("this split")
    expect(page.locator(".splits tr").last).to_contain_text("lower")

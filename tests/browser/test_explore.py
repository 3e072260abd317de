import csv
import re
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import download, pick, press, serving, settle, visit
from tok.app.explore import token_panels
from tok.app.logic import saved
from tok.base.paths import cache

# Streamlit imports a component's script from a blob. That of the panels is by far the largest.
HOLD_THE_PANELS_SCRIPT = """{
  const create = URL.createObjectURL;
  URL.createObjectURL = (blob) => (blob.size > 10000 ? "/held.js" : create(blob));
}"""


@pytest.fixture
def explore(app, page, tiny, tmp_path):
    (template := tmp_path / "chat.jinja").write_text(
        "{% for m in messages %}[{{ m.role }}]{{ m.content }}{{ eos_token }}{% endfor %}"
    )
    saved.add_tokenizer("chatty", tok.train(helpers.DOCUMENTS, 300, chat_template=template))
    saved.add_tokenizer("tiny", tiny)

    def open_with(text, *tokenizers):
        visit(page, f"{app}/?{urlencode({'text': text, 't': tokenizers}, doseq=True)}")
        expect(page.locator(".panel .name")).to_have_text(list(tokenizers))
        return page.get_by_label("Text to tokenize")

    return open_with


def test_the_first_run_works_offline_and_trains_with_one_button(app, page):
    visit(page, app)
    expect(page.locator(".panel .tokens").first).to_contain_text("Tokenizers cut text")
    press(page, "Train on the sample")
    page.wait_for_url("**job=**")
    page.reload()
    expect(page.get_by_text("sample-bpe is trained")).to_be_visible()
    expect(page.locator(".panel .name").first).to_have_text("sample-bpe")


def test_the_newest_tokens_are_drawn_when_several_runs_wait_for_the_script(app, page):
    held = []
    page.route("**/held.js", lambda route: held.append(route))
    page.add_init_script(HOLD_THE_PANELS_SCRIPT)
    visit(page, f"{app}/?t=bytes&mode=Ids")
    for count in range(1, 6):
        page.get_by_label("Token ids").fill("33 " * count)
        settle(page)
    held[0].fulfill(path=Path(token_panels.__file__).with_name("token_panels.js"))
    expect(page.locator(".tokens")).to_have_text("!!!!!")


@pytest.mark.parametrize("was_typing", [False, True])  # Streamlit itself runs again only after a fragment's run
def test_a_restart_keeps_the_view_and_what_was_typed_meanwhile(was_typing, page):
    box, port = page.get_by_label("Text to tokenize"), helpers.free_port()
    with serving(port=port) as app:
        visit(page, f"{app}/?t=bytes")
        pick(page, "Tokenizers", "tok-demo")
        if was_typing:
            box.fill("before")
        expect(page).to_have_url(re.compile("text=before" if was_typing else "t=tok-demo"))
    box.fill("meanwhile")
    with serving(port=port):
        expect(page.locator(".tokens")).to_have_text(["meanwhile", "meanwhile"])
        expect(page).to_have_url(re.compile("meanwhile"))
        expect(box).to_have_value("meanwhile")


def test_fast_typing_and_composing_lose_nothing(explore, page, tiny):
    box, text = explore("", "tiny"), "The quick brown fox, typed faster than any rerun. " * 3
    box.press_sequentially(text, delay=8)
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "きつね", "selectionStart": 3, "selectionEnd": 3})
    expect(page.locator(".tokens")).to_have_text(text + "きつね")  # a rerun has come back mid-composition
    keyboard.send("Input.insertText", {"text": "狐"})
    expect(page.locator(".ids span")).to_have_text(list(map(str, tiny.encode(text + "狐"))))
    expect(box).to_have_value(text + "狐")
    expect(page).to_have_url(re.compile(quote("狐")))  # the address is written after the tokens
    page.reload()
    expect(page.locator(".tokens").first).to_have_text(text + "狐")


def test_linked_highlight_keyboard_and_merge_tree(explore, page, tiny):
    explore("a the 🦊", "tiny", "bytes")
    first, second = page.locator(".panel").all()
    first.locator(".token").nth(1).hover()
    expect(second.locator(".token.lit")).to_have_text([" ", "t", "h", "e"])
    expect(first.locator(".ids .lit")).to_have_text([str(the := tiny.encode(" the")[0])])
    page.mouse.move(0, 0)
    second.locator(".tokens").press("End")
    expect(first.locator(".token.lit")).to_have_text(["🦊"])
    expect(page.locator(".status")).to_contain_text("id 240 (hex f0) at bytes 6–7, characters 6–7")
    first.locator(".token").nth(1).click()
    expect(page.locator(".tree .node").first).to_have_text(f"␣theid {the} · merge {the - 256}")
    expect(page.locator(".tree .node:only-child bdi")).to_have_text(["␣", "t", "h", "e"])


def test_a_link_restores_text_and_tokenizers_and_markup_stays_text(explore, page):
    explore("", "bytes", "tiny").fill(text := "<b>__a__</b> & ![](x) ->\n$1 or $2 #=1+1")
    expect(page.locator(".tokens").last).to_have_text(text)
    press(page, "Copy link")
    link = page.evaluate("navigator.clipboard.readText()")
    visit(page, link)
    expect(page.locator(".panel .name")).to_have_text(["bytes", "tiny"])
    expect(page.get_by_label("Text to tokenize")).to_have_value(text)
    pick(page, "Tokenizers", "chatty")
    page.reload()
    expect(page.locator(".panel .name")).to_have_text(["bytes", "tiny", "chatty"])
    page.get_by_text("The same from the command line").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("tok encode -t chatty")
    page.get_by_text("Offsets as a table").click()
    rows = list(csv.DictReader(download(page, "button", "Download CSV").read_text(encoding="utf-8-sig").splitlines()))
    assert {"'=", "'+", "'-"} <= {row["token"] for row in rows}


def test_a_link_holds_only_the_input_that_is_shown(explore, page):
    def copied():
        page.get_by_role("button", name="Copy link").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        return page.evaluate("navigator.clipboard.readText()")

    explore("", "bytes").fill("Qprivate")
    expect(page.locator(".tokens")).to_have_text("Qprivate")
    page.locator(".token").first.click()
    expect(page).to_have_url(re.compile("token_id=81"))
    page.get_by_text("Chat", exact=True).click()
    page.get_by_label("Message 1").fill("deleted")
    expect(page).to_have_url(re.compile("deleted"))
    settle(page)
    page.get_by_label("Message 1").fill("confidential")
    link = copied()
    assert "confidential" in link
    assert not re.search("private|token_id|deleted", link)
    assert not re.search("private|token_id", page.url)
    page.get_by_text("Text", exact=True).click()
    expect(page.get_by_role("textbox", name="Text to tokenize")).to_have_value("Qprivate")
    settle(page)
    link = copied()
    assert "confidential" not in link
    visit(page, link)
    expect(page.get_by_text("How token 81 was built")).to_be_visible()


def test_chat_ids_and_long_text(explore, page):
    explore("", "chatty", "bytes").fill("ab " * 9000)
    expect(page.locator(".total").last).to_have_text("27,000 tokens")
    press(page, "Copy link")
    helpers.wait_for(lambda: [path.read_text() for path in cache().glob("links/[!.]*")].count("ab " * 9000))
    assert len(page.locator(".tokens").last.text_content()) == 10_000
    page.get_by_text("Chat", exact=True).click()
    expect(page.locator(".tokens").last).to_contain_text("bytes has no chat template")
    assert "".join(page.locator(".panel .template").all_text_contents()) == "[system]<|endoftext|>[user]<|endoftext|>"
    page.get_by_text("Ids", exact=True).click()
    page.get_by_label("Token ids").fill("[197, 188, 33]")
    expect(page.locator(".tokens").last).to_have_text("ż!")


def test_vocabulary_search(app, page, tiny):
    saved.add_tokenizer("tiny", tiny)
    visit(page, f"{app}/vocabulary")
    pick(page, "Compare with", "bytes")
    expect(page.get_by_text("Shared 256")).to_be_visible()
    table = page.get_by_test_id("stDataFrame").first.bounding_box()
    assert 800 - table["y"] > 12 * 30  # rows on the first screen
    pick(page, "Search by", "Regular expression")
    page.get_by_role("textbox", name="Search", exact=True).fill("^ the$")
    expect(page.get_by_text("1 token matches")).to_be_visible()
    expect(page.locator(".tree .node bdi").first).to_have_text("␣the")
    settle(page)  # until then, the table of the last run is there too
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_role("button", name="Download as CSV")).to_be_hidden()  # it would not guard against formulas
    page.get_by_role("textbox", name="Search", exact=True).fill("(")
    expect(page.get_by_role("alert")).to_contain_text("not a valid regular expression")


def test_tokens_lead_the_page_and_stay_in_view_while_a_text_or_a_chat_is_typed(app, page):
    visit(page, f"{app}/?t=tok-demo")
    first = page.locator(".tokens .token").first
    assert first.bounding_box()["y"] < 800 * 0.35
    assert first.evaluate("token => parseFloat(getComputedStyle(token).fontSize)") >= 20
    page.get_by_label("Text to tokenize").fill("a line\n" * 60)
    expect(page.locator(".total")).to_have_text("180 tokens")
    expect(page.locator(".panel")).to_be_in_viewport(ratio=1)
    visit(page, f"{app}/?t=tok-demo&mode=Chat&messages=12")
    page.get_by_label("Message 12").fill("the last word")
    expect(page.locator(".tokens")).to_contain_text("the last word")
    expect(page.locator(".panel")).to_be_in_viewport(ratio=1)


def test_a_deep_merge_tree_is_not_clipped(explore, page):
    explore(" implementation", "tok-demo")
    page.locator(".token").first.click()
    expect(page.locator(".tree .node:only-child")).to_have_count(len(" implementation"))
    assert page.locator(".tree").evaluate("tree => tree.scrollHeight <= tree.clientHeight")


def test_pasted_windows_line_ends_are_said_to_change(explore, page):
    box, note = explore("", "bytes"), page.get_by_text("Windows line ends")
    for pasted, expectation in (("a\nb", expect(note).to_be_hidden), ("a\r\nb", expect(note).to_be_visible)):
        box.clear()
        page.evaluate("text => navigator.clipboard.writeText(text)", pasted)
        box.press("ControlOrMeta+v")
        expect(box).to_have_value("a\nb")
        expectation()
    box.clear()
    expect(note).to_be_hidden()

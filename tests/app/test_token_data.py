from tests import helpers
from tok.app.explore import token_data


def test_explore_pages_cover_a_long_text_once(tiny):
    view = token_data.of_text(tiny, text := "".join(helpers.LANGUAGES.values()) * 3)
    pages = [view.page(number, with_pretokens=False) for number in range(view.pages)]
    assert len(pages) > 2
    assert "".join(page["text"] for page in pages) == text
    assert [token for page in pages for token in page["ids"]] == tiny.encode(text)
    assert {page["totals"]["tokens"] for page in pages} == {len(tiny.encode(text))}

import tok


def test_every_public_name_resolves():
    assert [getattr(tok, name).__name__ for name in tok.__all__] == tok.__all__

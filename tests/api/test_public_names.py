import pickle

import tok


def test_every_public_name_resolves():
    assert [getattr(tok, name).__name__ for name in tok.__all__] == tok.__all__


def test_a_verb_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(tok.count)) is tok.count

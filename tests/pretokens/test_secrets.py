import base64
import random
import string
import uuid

import pytest

from tests.helpers import DOCUMENTS
from tok.kernels.packing import packed
from tok.secrets.scan import KINDS, find_secrets

BASE62, HEX = string.ascii_letters + string.digits, "0123456789abcdef"


def secrets_in(*texts):
    data = packed([text.encode() for text in texts])
    return [
        (data[start:end].tobytes().decode(), KINDS[kind]) for start, end, kind in zip(*find_secrets(data), strict=True)
    ]


def assert_found(marked, kind):
    """The secret is the text between « and », or else all of it. It is tried at every place in the scan's step."""
    secret = marked.partition("«")[2].partition("»")[0] or marked
    text = marked.replace("«", "").replace("»", "") if "«" in marked else f"See {marked}. Then"
    for shift in range(64):
        assert secrets_in("\n" * shift + text) == [(secret, kind)]


@pytest.mark.parametrize(
    "marked",
    [
        "ann.lee+news@mail.example.co.uk",
        "«a@example.org»",
        "Ann <«ann_lee@example.org»>",
        "mailto:«ANN@EXAMPLE.ORG»?subject=x",
        "józef@przykład.example",
        "иван@пример.рф",
        "请写信到«ann@example.org»或者打电话",
        "«ann@example.org».谢谢",
        "?to=«ann%40example.org»&",
        "ann [at] example [dot] org",
        "ann(at)example.org",
        r"bug\-report@example\&.org",
        "ann\uff20example.jp",
        "ann&#64;example.org",
        "From «ann at stats.example.ac.uk»  Mon Jan  2 15:57:51 2012",
        "From: «ann at example.org» (Ann Lee)",
        "Ann Lee <«Ann at example.org»> wrote:",
        "[mailto:«ann at example.org»]",
        "Ann Lee,     «ann at example.org»\n",
        "> «dev-list at example.org» mailing list",
        "From: «Ann at example.name» (Ann Lee)",
        "On Monday, «ann at example.org» wrote:",
        'Cc: "«ann at example.org»"',
        "example.org («ann at example.org»)",
        "ann.lee at example.org",
        "ann at gmail.com",
        "ann AT example DOT org",
        "<«ann at mail dot example dot org»>",
        "<«ann @ example.org»>",
    ],
)
def test_email_addresses(marked):
    assert_found(marked, "emails")


@pytest.mark.parametrize(
    "marked",
    [
        "+1 202-555-0147",
        "+12025550147",
        "(202) 555-0147",
        "(202)555-0147",
        "202.555.0147",
        "1-800-555-0199",
        "202 555 0147",
        "«202-555-0147»x12",
        "7,Ann,«202-555-0147»,31",
        "(«202-555-0147»)",
        "202\u2011555\u20110147",
        "+44 (0)20 7946 0958",
        "020 7946 0958",
        "07700 900123",
        "0044 20 7946 0958",
        "+33 1 99 00 12 34",
        "01\u00a099\u00a000\u00a012\u00a034",
        "01.99.00.12.34",
        "030/23125123",
        "(02) 5550 1234",
        "+7 (495) 123-45-67",
        "8-800-123-45-67",
        "(11) 91234-5678",
        "+91 98765 43210",
        "601-234-567",
        "03-1234-5678",
        "138 1234 5678",
        "Tel.: «555-0147»",
        '{"phone_number": "«2025550147»"}',
        "电话：«13812345678»。",
        "тел. «123-45-67»",
        "+4721234567",
        "+46 8 12 34 56",
        "+298 211234",
        "612 34 56 78",
        "12 345 67 89",
        "21 234 5678",
        "061 123 456",
        "030 123456",
        "081234 56789",
        "03\u22121234\u22125678",
        r'"Ann\n«020 7946 0958»\n"',
    ],
)
def test_phone_numbers(marked):
    assert_found(marked, "phone_numbers")


@pytest.mark.parametrize(
    "marked",
    [
        "sk-FAKEabcDEFghiJKLmnoPQRstu0123456789xyz",
        "AKIA" + "NOTAREALKEYATALL",
        'DB_PASSWORD="«x7Kq!m2Zp9»"',
        '"apiKey": "«3f2b8c1e-9d4a-4e7b-a1c6-5f0e2d9b7a43»",',
        "Authorization: Bearer «3f2b8c1e-9d4a-4e7b-a1c6-5f0e2d9b7a43»\n",
        "Authorization: «3f2b8c1e-9d4a-4e7b-a1c6-5f0e2d9b7a43»\n",
        '"password": "«x7&Kq(m2Zp9;w»",',
        "postgres://«ann:sunshine»@localhost/db",
        "«" + "q7Zx" * 16 + "\nab1c»\n-----END",
    ],
)
def test_keys(marked):
    assert_found(marked, "keys")


@pytest.mark.parametrize(
    ("prefix", "alphabet", "length"),
    [
        ("", BASE62, 40),
        ("", BASE62 + "+/", 64),
        ("", HEX, 32),
        ("SK", HEX, 32),
        ("dapi", HEX, 32),
        ("AKIA", string.ascii_uppercase + "234567", 16),
        ("ghp_", BASE62, 36),
        ("hf_", string.ascii_letters, 34),
        ("glpat-", BASE62 + "_-", 20),
        ("AIza", BASE62 + "_-", 35),
        ("sk_live_", BASE62, 24),
        ("xoxb-1234567890-1234567890123-", BASE62, 24),
        ("123456789:AA", BASE62 + "_-", 33),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", BASE62 + "_-", 43),
    ],
)
def test_random_keys_are_found_whole(prefix, alphabet, length):
    choose = random.Random(0).choices
    keys = [prefix + "".join(choose(alphabet, k=length)) for _ in range(300)]
    whole = {text for text, _ in secrets_in(*(f"use {key} here" for key in keys))} & set(keys)
    assert len(whole) >= 0.98 * len(keys)


@pytest.mark.parametrize(
    "text",
    [
        "AbstractSingletonProxyFactoryBean XMLHttpRequestEventTarget convertUTF8ToUTF16LE _mm512_mask_cvtepi32_epi16",
        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 x86_64-unknown-linux-gnu /usr/lib/python3/dist-packages/numpy",
        "Donaudampfschifffahrtsgesellschaft Konstantynopolitanczykowianeczka szczebrzeszynskiego",
        "hf_hub_download_with_retries sk-learn-compatible-estimators npm_config_cache_folder",
        "token = tokenizer.next_token; key=operator.itemgetter(1); password: required; cache_key = sha256_digest",
        string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/ 0123456789abcdef0123456789abcdef",
        "@property\ndef f(x): return x@self.weight + a @ b.T  # icon@2x.png getty@tty1.service lodash@4.17.21",
        "2024-01-15 10:30:00 +0100, 01.02.2024 1030, 01/02/2024, 15-01-2024, 1914-1918, 2024-01-15T10:30:00Z",
        "version 10.15.7.1234, 5.15.0-1034, 192.168.100.200, 010.001.002.003, ISBN 978-0-306-40615-7, 0-306-40615-2",
        "1,234,567,890 or 1 234 567 890 or 123.456.789 or +3.14159265358979 or +2147483647 or 1700000000",
        "0x4cc5d4becb3e42b6 0xC2B2AE3D27D4EB4FULL #ff00aa 00 f9 ff 6d 01 00 00 00 00 42 e8 21",
        "+2024-01-15 12 lines\n+1 2 3 4 5 6 7 8 9 10 11\nsize += (928 - 128) - 128",
        "+4294967295, +250 000 000, Boston MA 02134-1234, values 10 20 30 40",
        "It is hosted at example.org, and she works at Amazon.com.\nAvailable at example.org\n(hosted at example.org)",
        "Docs: found at www.example.org\nv2 at example.org/docs\nfoo.bar at main.py\nError at java.lang.Thread.run(",
        "The data (available at example.org) and its code (mirrored at git.example.org)",
        "We met at the dot com boom.\ny = w.grad @ x.to(device)\nout = q @ k.mT\n",
    ],
)
def test_what_only_resembles_a_secret(text):
    assert secrets_in(text) == []


def test_prose_tables_and_sequences_have_none():
    generator = random.Random(0)

    def table(cell, columns, between):
        return "\n".join(between.join(cell() for _ in range(columns)) for _ in range(300))

    cells = [
        lambda: str(generator.randrange(10_000)),
        lambda: f"{generator.gauss(0, 1000):+.{generator.randrange(9)}f}",
        lambda: f"{generator.randrange(256):02x}",
        lambda: str(uuid.UUID(int=generator.getrandbits(128))),
    ]
    tables = [table(cell, columns, between) for cell in cells for columns in (3, 8) for between in " ,\t"]
    alphabets = ["ACGT", "ACGTacgtN", "ACDEFGHIKLMNPQRSTVWY"]
    sequences = [table(lambda letters=letters: generator.choice(letters), 60, "") for letters in alphabets]
    assert secrets_in(*DOCUMENTS, *tables, *sequences) == []


def test_any_number_of_secrets_and_none_across_texts():
    assert len(secrets_in("a@b.cc " * 10_000)) == 10_000
    blob = base64.b64encode(random.Random(0).randbytes(30_000)).decode()
    assert secrets_in("ann@", "example.org", blob, "202-555", "-0147") == [(blob, "keys")]

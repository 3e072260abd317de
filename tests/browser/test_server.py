import http.client
from urllib.parse import urlsplit

from playwright.sync_api import expect

import tok
from tests.browser.conftest import TOKEN, answer, press, serving, visit
from tok.base import limits
from tok.workspace import store


def test_the_host_header_is_checked(tmp_path):
    tok.export(["a"], "bytes", tmp_path)
    store.save_export("mine", tmp_path)
    with serving("--allow-host", "tok.lab") as url:
        for path in (f"/?token={TOKEN}", f"/download/exports/mine?token={TOKEN}"):
            statuses = {
                host: answer(url + path, Host=host) for host in ("localhost:9", "[::1]", "tok.lab:80", "evil.example")
            }
            assert statuses == {"localhost:9": 200, "[::1]": 200, "tok.lab:80": 200, "evil.example": 403}
        for host, status in (("localhost", 101), ("evil.example", 403)):
            connection = http.client.HTTPConnection(urlsplit(url).netloc)
            upgrade = {
                "Connection": "Upgrade",
                "Upgrade": "websocket",
                "Sec-WebSocket-Version": "13",
                "Sec-WebSocket-Key": "A" * 22 + "==",
            }
            connection.request("GET", f"/_stcore/stream?token={TOKEN}", headers={"Host": host, **upgrade})
            assert connection.getresponse().status == status
        for missing in (f"exports/{tmp_path.name}", "jobs/mine"):
            assert answer(f"{url}/download/{missing}?token={TOKEN}") == 404


def test_the_data_root_and_the_upload_limit(page, tmp_path, corpus_file):
    (root := tmp_path / "root").mkdir()
    (root / "link.jsonl").symlink_to(corpus_file)
    (root / "fine.txt").write_text("inside the root")
    with (large := tmp_path / "large.txt").open("wb") as file:
        file.truncate(2 * limits.UPLOAD_BYTES)
    with serving("--data-root", root) as url:
        visit(page, f"{url}/train")  # a new server's first page
        press(page, "Add")
        for typed, shown in (
            (corpus_file, "outside the data root"),
            ("fine.txt", "inside the root"),
            ("link.jsonl", "outside the data root"),
        ):
            page.get_by_label("File, folder, glob or URL").fill(str(typed))
            expect(page.get_by_role("dialog")).to_contain_text(shown)
        page.get_by_text("Upload", exact=True).click()
        page.locator("input[type=file]").set_input_files(large)
        expect(page.get_by_text("or smaller")).to_be_attached()

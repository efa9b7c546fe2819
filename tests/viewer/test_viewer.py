"""The viewer in real Chromium."""

import http.client
import shutil
import threading
import webbrowser
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

import somagent
from somagent.corpus import columns
from somagent.errors import RunError
from somagent.runs.why import PairAccount
from somagent.viewer import offline
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.server import Viewer

MARKUP = "</script><script>window.ran=1</script> <img src=x onerror=window.ran=1> <!--"
MARKER = f"""
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import ANNOTATIONS
from somagent.corpus.annotations import Annotations, Span

class Marker(Agent):
    def behaviours(self):
        yield Behaviour(self.mark, ANNOTATIONS)
    def mark(self, view):
        fields, spans = [[Span({MARKUP!r}, target=[1])]], [[Span("pair", source=[0, 2])]]
        yield ANNOTATIONS, Annotations.of(view.text, fields={{"f": fields}}, spans={{"s": spans}})
"""


@contextmanager
def served(run, gold=None):
    with Viewer(Catalogue(run, gold)) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield viewer
        viewer.shutdown()


@pytest.fixture(scope="module")
def viewer(demo):
    with served(demo) as viewer:
        yield viewer


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.close()
    assert not faults


def test_the_keyboard_reaches_any_cells_evidence_and_the_next_pair(page, viewer, demo):
    page.goto(viewer.address)
    page.locator(".matrix").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#evidence")).to_contain_text("spielt–Peter is not linked")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#evidence")).to_contain_text(
        PairAccount(*demo.messages_about(1)).summary((1, 1))
    )
    expect(page.locator("#evidence tr", has_text="lexical").first).to_contain_text("+0.")
    page.locator("main").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".matrix")).to_contain_text("Fußball")


def test_the_slider_replays_the_board(page, viewer):
    page.goto(viewer.address + "#conversation/1")
    expect(page.locator("main")).to_contain_text("arbiter: links")
    page.locator("#round").fill("3")
    expect(page.locator("main")).to_contain_text("lexical: posteriors")
    expect(page.locator("#said")).not_to_contain_text("arbiter")


def test_the_board_marks_disputes_and_what_a_draft_changed(page, viewer, demo):
    messages = [m for m in demo.board.shards[0] if m.envelope.topic in ("draft", "disputes")]
    first, asked, second = (message.handle.get() for message in messages[:3])
    added = [set(second.links.links(n)) - set(first.links.links(n)) for n in range(len(demo))]
    pair = next(n for n, links in enumerate(added) if links)
    page.goto(f"{viewer.address}#conversation/{pair + 1}")
    page.locator("#round").fill(str(messages[1].envelope.round))
    expect(page.locator("line.doubted, line.objected")).to_have_count(len(asked.links(pair)))
    page.locator("#round").fill(str(messages[2].envelope.round))
    expect(page.locator("main")).to_contain_text("arbiter: draft 2")
    expect(page.locator("line.added")).to_have_count(len(added[pair]))
    expect(page.locator("line.doubted, line.objected")).to_have_count(0)


def test_annotations_and_cognates_are_shown(page, write):
    write("marker.py", MARKER)
    society = write("s.yaml", "extends: fast\nagents:\n  marker: {class: marker.py:Marker}")
    run = somagent.align([("Peter Telefon liest", "Peter teléfono lee")], society=society)
    with served(run) as viewer:
        page.goto(viewer.address)
        expect(page.locator("svg .annotation")).to_have_text([MARKUP])
        expect(page.locator("svg .cognate")).to_have_text(["Telefon", "teléfono"])
        page.get_by_role("button", name="Peter … liest = pair").click()
        expect(page.locator("rect.wash")).to_have_count(2)
        assert page.evaluate("window.ran") is None


def test_a_search_and_a_map_unit_lead_to_sentences(page, viewer):
    page.goto(viewer.address + "#concordance/")
    page.locator("#word").fill("spielt")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="toca").first.click()
    expect(page.locator("mark").nth(1)).to_contain_text("toca")
    page.goto(viewer.address + "#map/spielen")
    page.locator(".map button", has_text="Gitarre").first.click()
    expect(page.locator("#uses")).to_contain_text("Peter spielt Gitarre")


@pytest.mark.parametrize("view", ["doubt", "cognates", "catenae", "rules", "agents"])
def test_each_table_has_rows(page, viewer, view):
    page.goto(f"{viewer.address}#{view}/")
    expect(page.locator("tr").nth(3)).to_be_visible()


def test_dark_mode_follows_the_system(page, viewer):
    page.goto(viewer.address)
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_gold_is_laid_over_the_links(page):
    path = ROOT / "examples" / "gold.de-es.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    with served(somagent.align([row[:2] for row in rows], tokenized=True), path) as viewer:
        page.goto(viewer.address)
        expect(page.locator("line.gold")).to_have_count(len(rows[0][2].split()))


def test_an_export_works_offline_and_holds_only_its_pairs_as_text(page, command, tmp_path):
    pairs = [(MARKUP, MARKUP), ("אני קורא ספר", "我 读 书"), ("geheim", "secreto")]
    somagent.align(pairs, tokenized=True, out=tmp_path / "run")
    command("view", "run", "--export", "pairs.html", "--pairs", "1-2")
    assert "geheim" not in (tmp_path / "pairs.html").read_text()
    page.on("request", lambda request: requests.append(request.url))
    requests = []
    page.goto(address := (tmp_path / "pairs.html").as_uri())
    expect(page.locator(".matrix")).to_contain_text(MARKUP.split()[0])
    assert page.evaluate("window.ran") is None
    page.locator(".matrix").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#evidence")).to_contain_text("is linked: its confidence")
    page.locator("main").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".matrix")).to_contain_text("书")
    words = page.get_by_role("img", name="The links").locator("text")
    first, last = (words.filter(has_text=w).first.bounding_box()["x"] for w in ("אני", "ספר"))
    assert first > last
    assert requests == [address]


def test_the_server_answers_only_to_its_name_and_token_and_serves_no_files(viewer):
    def status(path, **headers):
        connection = http.client.HTTPConnection(*viewer.server_address)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert viewer.server_address[0] == "127.0.0.1"
    root = f"/{viewer.token}/"
    assert status(root) == status(root + "api/pair?q=1") == 200
    assert status(root + "api/pair?q=1", Host="other.example") == 403
    assert status(root + "../README.md") == status(root + "api/../run.json") == 404
    with Viewer(viewer.catalogue) as another:
        for wrong in ("/", "//", f"/{viewer.token[:-1]}/", f"/{another.token}/"):
            assert status(wrong) == status(wrong + "api/pair?q=1") == 403


def test_the_token_reaches_the_browser_in_a_private_file(page, demo, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with served(demo) as viewer:
        viewer.open_browser()
        [address] = opened
        assert viewer.token not in address
        folder = Path(address.removeprefix("file://")).parent
        assert folder.stat().st_mode & 0o777 == 0o700
        page.goto(address)
        expect(page.locator(".matrix")).to_contain_text("Gitarre")
    assert not folder.exists()


def test_an_export_reads_a_shard_once(fast_folder, tmp_path, monkeypatch):
    load, reads = columns.load, []
    monkeypatch.setattr(columns, "load", lambda path: reads.append(path) or load(path))
    offline.export(Catalogue(somagent.load(fast_folder)), range(1, 11), tmp_path / "pairs.html")
    assert 0 < len(reads) == len(set(reads))


def test_an_export_replaces_only_an_export_and_keeps_its_mode(fast_folder, write, tmp_path):
    gold = write("gold.tsv", "a\tb\t0-0\n")
    catalogue, path = Catalogue(somagent.load(fast_folder), gold), tmp_path / "pairs.html"
    offline.export(catalogue, [1], path)
    path.chmod(0o600)
    offline.export(catalogue, [2], path, force=True)
    assert path.stat().st_mode & 0o777 == 0o600
    for kept in (gold, fast_folder / "links.txt", write("other.html", "<!doctype html>")):
        before = kept.read_bytes()
        with pytest.raises(RunError):
            offline.export(catalogue, [1], kept, force=True)
        assert kept.read_bytes() == before


def test_a_pair_draws_itself_in_jupyter():
    pair = somagent.align([(MARKUP, MARKUP)], tokenized=True)[0]
    drawing = ElementTree.fromstring(pair._repr_html_())
    assert MARKUP.split()[0] in drawing.itertext()
    assert 0 < len(drawing.findall(".//{*}line")) == len(pair.links)

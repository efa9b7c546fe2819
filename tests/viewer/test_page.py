"""The viewer in real Chromium and Firefox, on a run of five shards."""

import threading
import webbrowser
from pathlib import Path

import browsers
import pytest
from conftest import SAMPLE
from viewing import MARKUP, served

import somagent
from somagent.corpus.formats import gold, table
from somagent.runs.why import PairAccount
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.export import export

both_browsers = pytest.mark.parametrize("tab", ["chromium", "firefox"], indirect=True)
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 760}
MARKER = f"""
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import ANNOTATIONS
from somagent.corpus.annotations import Annotations, Span

class Marker(Agent):
    def behaviours(self):
        yield Behaviour(self.mark, ANNOTATIONS)
    def mark(self, view):
        others = [[]] * (len(view.text) - 1)
        fields = {{"f": [[Span({MARKUP!r}, target=[1])], *others]}}
        spans = {{"s": [[Span("pair", source=[0, 2])], *others]}}
        yield ANNOTATIONS, Annotations.of(view.text, fields=fields, spans=spans)
"""
ODD_PAIRS = [
    ("Peter Telefon liest", "Peter teléfono lee"),
    ("Amazon Web Services (a firm) is big.", "Amazon Web Services (חברה אחת) גדולה."),
    ("ספר טוב", "كتاب جيد"),
    (" ".join(f"word{n}" for n in range(60)), " ".join(f"word{n}" for n in range(60))),
    (MARKUP, MARKUP),
    ("alone", ""),
    *[(f"I read book {n}.", "אני קורא את הספר הישן של אבא שלי " * 3 + f"{n}.") for n in range(9)],
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    (society := folder / "society.yaml").write_text("extends: default\nshard_size: 60")
    somagent.align_files(*SAMPLE, src_lang="de", tgt_lang="es", society=society, out=folder / "run")
    run = somagent.load(folder / "run")
    assert len(run.board.shards) > 3
    return run


@pytest.fixture(scope="module")
def viewer(run):
    with served(run) as viewer:
        yield viewer


@pytest.fixture(scope="module")
def odd_viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    (folder / "marker.py").write_text(MARKER)
    society = folder / "society.yaml"
    society.write_text("extends: fast\nagents:\n  marker: {class: marker.py:Marker}")
    with served(somagent.align(ODD_PAIRS, society=society)) as viewer:
        yield viewer


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as tab:
        faults = []
        tab.page.on("pageerror", faults.append)
        yield tab
    assert not faults


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def tab(request):
    """The tests share one tab of each browser, because a new one is slow to open."""
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def resize(chromium):
    yield chromium.page.set_viewport_size
    chromium.page.set_viewport_size(WIDE)


def rows_of_all_pages(tab):
    """Turn through a list with the arrow key, and return the texts of all its cells."""
    tab.each("main", "e.focus()")
    rows = []
    while True:
        rows += tab.each(
            ".card:last-child tbody tr", "[...e.cells].map((cell) => cell.textContent)"
        )
        if not tab.each('[aria-label="The next page"]:enabled'):
            return rows
        tab.press("ArrowRight")


def from_the_left(tab, selector):
    return [
        text
        for _, text in sorted(tab.each(selector, "[e.getBoundingClientRect().x, e.textContent]"))
    ]


def is_in_view(tab, selector):
    """Tell whether an element is on the screen, and neither scrolled away nor covered."""
    on_top = (
        "document.elementsFromPoint(box.x + box.width / 2, box.y + Math.min(box.height / 2, 10))[0]"
    )
    is_seen = f"((box) => [e, e.ownerSVGElement].some((part) => part?.contains({on_top})))"
    return tab.each(selector, f"{is_seen}(e.getBoundingClientRect())") == [True]


def source_shown(tab):
    return tab.each(".text")[:1]


@both_browsers
def test_a_concordance_has_every_use_in_every_shard(tab, viewer, run):
    uses = [p.pair for p in run for token in p.target.tokens if token.text.lower() == "el"]
    assert len(uses) > 50 and uses[-1] > run.summary.shard_starts[3]
    tab.visit(viewer.address + "#concordance")
    tab.fill("#search", ["e", "l", "Enter"])
    assert [int(row[0]) for row in rows_of_all_pages(tab)] == uses


def test_a_concordance_finds_phrases_keeps_languages_apart_and_leads_to_the_lemma(tab, viewer):
    tab.visit(viewer.address + "#concordance/spielt%20Gitarre")
    assert "Peter spielt Gitarre" in tab.text("tbody")
    tab.visit(viewer.address + "#concordance/Peter?side=target")
    assert set(tab.each("td:nth-child(3) mark")) == {"Peter"}
    tab.visit(viewer.address + "#concordance/Gitarre")
    tab.click("button", "In the target")
    assert "No target sentence has" in tab.text("#content")
    tab.visit(viewer.address + "#concordance/spielt")
    tab.click("#content a", "spielen")
    tab.click("button", "tocar")
    marked = {text.lower() for text in tab.each("mark")}
    assert {"spielt", "spielen", "toca"} <= marked and "juega" not in marked


@both_browsers
def test_a_list_is_complete_and_a_row_leads_to_its_own_sentences(tab, viewer, run):
    index = somagent.RunIndex(run)
    listed = index.rows("catenae", containing="sp", limit=None).rows
    assert len(listed) > 50
    tab.visit(viewer.address + "#catenae")
    tab.fill("#filter", "sp")
    assert [row[:2] for row in rows_of_all_pages(tab)] == [list(row.cells[:2]) for row in listed]
    tab.click("tbody a", number=-1)
    pairs = [use.pair for use in index.row_uses("catenae", listed[-1].id).rows]
    assert [int(row[0]) for row in rows_of_all_pages(tab)] == pairs
    tab.click("tbody a")
    assert tab.each(".grouped") == " ".join(listed[-1].cells[:2]).replace("… ", "").split()


@pytest.mark.parametrize("view", ["cognates", "rules"])
def test_the_other_lists_lead_to_sentences_too(tab, viewer, view):
    tab.visit(f"{viewer.address}#{view}")
    tab.click("tbody a")
    assert tab.each("mark")


@both_browsers
def test_back_and_a_shared_address_restore_the_page_and_its_scroll_position(tab, viewer, run):
    tab.visit(viewer.address + "#doubt")
    tab.press("ArrowRight")
    tab.evaluate("document.querySelectorAll('tbody a')[40].scrollIntoView({block: 'center'})")
    scrolled = tab.evaluate("Math.round(scrollY)")
    tab.click("tbody a", number=40)
    assert source_shown(tab) == [somagent.RunIndex(run).pairs("need", offset=90).rows[0].source]
    assert tab.evaluate("scrollY") == 0 < scrolled
    tab.evaluate("history.back()")
    tab.wait_until(lambda: "51–100" in tab.text(".pager"))
    assert tab.evaluate("Math.round(scrollY)") == scrolled
    tab.reload()
    assert "51–100" in tab.text(".pager") and tab.evaluate("Math.round(scrollY)") == scrolled


def test_ten_quick_arrows_go_ten_pairs_on_and_back_returns_to_the_first(tab, viewer, run):
    tab.load(viewer.address)
    tab.evaluate("""for (let n = 0; n < 10; n++)
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}))""")
    tab.settle()
    assert source_shown(tab) == [run[10].source.text]
    tab.evaluate("history.go(-10)")
    tab.wait_until(lambda: source_shown(tab) == [run[0].source.text])


def test_a_map_shows_the_last_click_however_late_the_first_is_answered(
    tab, viewer, run, monkeypatch
):
    tab.visit(viewer.address + "#map/spielen")
    assert sorted(tab.each("#legend b")) == ["jugar", "tocar"]
    tab.fill("#filter", "toca")
    assert tab.each("#words a > bdi") == ["spielen"]
    index, answer = somagent.RunIndex(run), viewer.catalogue.questions["unit"]
    first, last = list(index.unit_counts("spielen"))[:2]
    may_answer = threading.Event()

    def slow_for_the_first(query):
        if (query.number("row"), query.number("column")) == first:
            may_answer.wait()
        return answer(query)

    monkeypatch.setitem(viewer.catalogue.questions, "unit", slow_for_the_first)
    tab.click('[aria-label^="Unit {}, {}:"]'.format(*first), settle=False)
    tab.click('[aria-label^="Unit {}, {}:"]'.format(*last))
    with tab.page.expect_request_finished():
        may_answer.set()
    tab.evaluate("new Promise((done) => setTimeout(done, 50))")
    pairs = [str(use.pair) for use in index.unit_uses("spielen", last).rows]
    assert tab.each("#uses tbody a") == pairs


def test_the_page_says_that_the_index_is_being_built(tab, odd_viewer, monkeypatch):
    may_finish, build = threading.Event(), somagent.RunIndex.build

    def slow_build(index, part, progress):
        progress("words", 1, 4)
        may_finish.wait()
        build(index, part, progress)

    monkeypatch.setattr(somagent.RunIndex, "build", slow_build)
    tab.goto(odd_viewer.address + "#doubt")
    tab.wait_until(lambda: "Indexing the whole run (words, 25%)" in tab.text("#status"))
    may_finish.set()
    tab.settle()
    assert len(tab.each("tbody tr")) == len(ODD_PAIRS)


def test_the_keyboard_reaches_any_cell_which_is_explained_and_survives_a_reload(tab, viewer, run):
    account = PairAccount(*run.messages_about(1))
    tab.visit(viewer.address + "#pair/1")
    tab.each("#cells", "e.focus()")
    tab.press("ArrowDown", "ArrowDown")
    assert tab.text("#summary") == account.summary((1, 0))
    tab.press("ArrowRight")
    tab.reload()
    assert tab.text("#summary") == account.summary((1, 1))
    lexical = next(effect for effect in account.effects((1, 1)) if effect.agent == "lexical")
    assert f"lexical{lexical.change:+.2f}{lexical.without:.2f}" in tab.text("#evidence tr")
    assert "Threshold" in tab.each("#evidence dfn")


def test_a_link_is_followed_through_the_conversation(tab, viewer, run):
    drafts = [m for m in run.board.shards[0] if m.envelope.topic == "draft"]
    asked = next(m for m in run.board.shards[0] if m.envelope.topic == "disputes")
    first, second = (message.handle.get().links for message in drafts[:2])
    added = [set(second.links(n)) - set(first.links(n)) for n in range(first.pairs)]
    place = next(n for n, links in enumerate(added) if links)
    i, j = min(added[place])
    tab.visit(f"{viewer.address}#pair/{place + 1}?cell={i}-{j}&layout=lines")
    tab.click("nav a", "Conversation")
    draft, dispute, next_draft = [said for said in tab.each("#said article") if "arbiter" in said][
        :3
    ]
    assert draft.endswith(": not linked") and next_draft.endswith(": linked")
    assert "asks about it" in dispute
    assert tab.each("#changes .added + button", "e.ariaPressed")[0] == "true"
    tab.click("#rounds button", str(asked.envelope.round))
    assert len(tab.each("line.doubted, line.objected")) == len(asked.handle.get().links(place))
    tab.click("#changes button", "draft 2")
    tab.reload()
    assert tab.each("line.added, line.doubted", "e.classList[0]") == ["added"] * len(added[place])
    tab.press("Escape")
    assert tab.text("#said li").count("adds ") == len(added[place])


def test_a_long_pair_wraps_and_keeps_its_evidence_and_labels_in_view(tab, odd_viewer, resize):
    for size in (NARROW, WIDE):
        resize(size)
        tab.load(odd_viewer.address + "#pair/4")
        tab.click("#source .token", "word59")
        assert tab.each("#target .partner") == ["word59"] and is_in_view(tab, "#summary")
    tab.each("#matrix", "e.scrollIntoView()")
    assert all(is_in_view(tab, part) for part in (".cursor", ".rows .chosen", ".columns .chosen"))
    tab.visit(odd_viewer.address + "#conversation/4?layout=lines")
    tab.each("#lines", "e.scrollTo(900, 0)")
    tab.press(",")
    assert tab.each("#lines", "e.scrollLeft") == [900]


@both_browsers
def test_right_to_left_text_has_unicodes_order(tab, odd_viewer):
    # Brackets are mirrored here, so ")" is drawn as "(".
    expected = [".", "גדולה", ")", "אחת", "חברה", "(", "Amazon", "Web", "Services"]
    for layout in ("text", "lines"):
        tab.visit(f"{odd_viewer.address}#pair/2?layout={layout}&cell=0-0")
        assert from_the_left(tab, ".text[dir=rtl] .token") == expected
    [line_end] = tab.each(
        "line.chosen", "e.ownerSVGElement.getBoundingClientRect().x + e.x2.baseVal.value"
    )
    [word] = tab.each("[dir=rtl] .chosen", "e.getBoundingClientRect().toJSON()")
    assert line_end == pytest.approx(word["x"] + word["width"] / 2, abs=1)
    tab.visit(odd_viewer.address + "#pair/3?cell=0-0")
    assert from_the_left(tab, "#summary bdi:nth-of-type(-n+2)") == ["ספר", "كتاب"]


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])
def test_no_view_is_cut_off(tab, viewer, resize, size):
    resize(size)
    views = ["pair/1?cell=1-1", "conversation/1", "concordance/spielt", "doubt", "cognates"]
    for view in [
        *views,
        "map/spielen?unit=0-0",
        "catenae",
        "catenae/non-literal",
        "rules",
        "agents",
    ]:
        tab.visit(f"{viewer.address}#{view}")
        boxes = "html, .card, td, .map button, #evidence"
        assert not any(tab.each(boxes, "e.scrollWidth > e.clientWidth + 1")), view
        assert not tab.each("[role=alert]")


def test_a_bad_number_or_a_stopped_server_is_explained_and_the_controls_stay(tab, run):
    with served(run) as viewer:
        for number in (0, 99999):
            tab.visit(f"{viewer.address}#pair/{number}")
            assert f"has the pairs 1 to {len(run)}" in tab.text("[role=alert]")
        tab.click("#previous")
        assert source_shown(tab) == [run[-1].source.text]
    tab.fill("#number", ["7", "Enter"])
    assert "server does not answer" in tab.text("[role=alert]") and tab.each("#next:enabled")


def test_annotations_cognates_markup_and_an_empty_side_are_shown(tab, odd_viewer):
    tab.visit(odd_viewer.address + "#pair/1")
    assert tab.each("svg .annotation") == [MARKUP]
    assert tab.each(".text .cognate") == ["Telefon", "teléfono"]
    tab.click("button", "Peter … liest = pair")
    assert tab.each(".grouped") == ["Peter", "liest"]
    for number in (5, 6):
        tab.visit(f"{odd_viewer.address}#pair/{number}")
        assert tab.each(".text") == list(ODD_PAIRS[number - 1])
    assert tab.evaluate("window.ran") is None


def test_dark_mode_follows_the_system(tab, viewer):
    tab.visit(viewer.address + "#agents")
    colours = set()
    for scheme in ("dark", "light"):
        tab.page.emulate_media(color_scheme=scheme)
        colours.update(tab.each("body", "getComputedStyle(e).backgroundColor"))
    assert len(colours) == 2


def test_gold_names_and_counts_wrong_and_missed_links(tab, run, write):
    links = set(run.links()[0]) - {(0, 0)} | {(0, 1)}
    sides = (
        " ".join(token.text for token in side.tokens) for side in (run[0].source, run[0].target)
    )
    path = write("gold.tsv", "\t".join([*sides, " ".join(f"{i}-{j}" for i, j in links)]))
    with served(run, path) as viewer:
        tab.visit(viewer.address + "#gold")
        assert "1 wrong and 1 missed links in 1 pair." in tab.text("#totals")
        tab.click("tbody a")
        assert tab.each("#gold .chips > *") == ["1 wrong", "Peter–Peter", "1 missed", "Peter–toca"]
        assert len(tab.each("line.wrong, line.missed")) == 2


@both_browsers
def test_links_and_senses_are_corrected_by_mouse_and_keyboard_with_undo(tab, run, tmp_path):
    path, links = tmp_path / "fixes.tsv", set(run.links()[0])

    def saved():
        return [(pair.sure, pair.possible - pair.sure) for pair in gold.read(path)]

    with served(run, corrections=path) as viewer:
        tab.visit(viewer.address + "#correct/1")
        tab.press("ArrowDown", "Space")
        assert saved() == [(links - {(0, 0)}, set())]
        tab.press("ArrowRight", "p")
        assert saved() == [(links - {(0, 0)}, {(0, 1)})]
        tab.click(".text .token", "Gitarre")
        tab.click(".text .token", "Peter", number=-1)
        assert saved() == [(links - {(0, 0)} | {(2, 0)}, {(0, 1)})]
        tab.click(".text .token", "spielt")
        tab.click("button", "jugar")
        assert tab.each("svg .sense")[0] == "jugar"
        tab.press("s", *"act", "Enter")
        examples = table.read(tmp_path / "fixes.senses.tsv", ("word", "sentence", "sense"))
        assert examples == [("spielen", run[0].source.text, "act")]
        tab.reload()
        tab.press("u", "u", "Control+z")
        assert saved() == [(links - {(0, 0)}, {(0, 1)})] and tab.each("svg .sense")[0] == "tocar"


def test_the_pairs_that_teach_most_come_first_and_a_failed_save_is_shown(tab, run, tmp_path):
    first, second = somagent.RunIndex(run).pairs("teaching", limit=2).rows
    with served(run, corrections=(path := tmp_path / "fixes.tsv")) as viewer:
        tab.visit(viewer.address + "#correct")
        for key, expected in (("n", first), ("a", second)):
            tab.press(key)
            tab.wait_until(lambda pair=expected: tab.each("#number", "e.value") == [str(pair.pair)])
            tab.settle()
        tab.visit(viewer.address + "#correct")
        assert tab.each("tr:has(.raises) a") == [str(first.pair)]
        tab.visit(viewer.address + "#correct/1")
        path.write_text("something else")
        tab.press("a")
        assert "Nothing was saved" in tab.text("#failure") and path.read_text() == "something else"


@both_browsers
def test_an_export_works_offline_and_says_which_pairs_it_holds(tab, run, tmp_path):
    export(Catalogue(run), [1, 2, 3, 200], path := tmp_path / "pairs.html")
    tab.visit(path.as_uri())
    assert f"pairs 1–3, 200 of the run's {len(run)}" in tab.text("#exported")
    tab.click(".text .token", "spielt")
    assert "spielt–toca is linked: its confidence" in tab.text("#summary")
    tab.press("ArrowRight", "ArrowRight", "ArrowRight")
    assert source_shown(tab) == [run[199].source.text]
    tab.fill("#number", ["4", "Enter"])
    assert "does not hold pair 4" in tab.text("[role=alert]")
    assert tab.evaluate("performance.getEntriesByType('resource').length") == 0


def test_the_token_reaches_the_browser_in_a_private_file(tab, run, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with served(run) as viewer:
        viewer.open_browser()
        [address] = opened
        assert viewer.token not in address
        folder = Path(address.removeprefix("file://")).parent
        assert folder.stat().st_mode & 0o777 == 0o700
        tab.goto(address)
        tab.page.wait_for_selector(".matrix")
    assert not folder.exists()

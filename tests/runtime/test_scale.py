import resource
import signal
import stat
import subprocess
import sys

import psutil
import pytest
from conftest import ROOT

import somagent
from somagent.blackboard import topics
from somagent.cli.align import align
from somagent.errors import AgentError, InputError, RunError
from somagent.methods.kernels.split_tally import SplitTally
from somagent.runtime import scheduler as scheduling
from somagent.runtime.checkpoint import StepStore
from somagent.runtime.cluster_tasks import OnWorker

SMALL = {"shard_size": 40}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "timings.csv")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def stop_at(step, shard):
    def progress(now, done, total):
        if (now, done) == (step, shard):
            raise KeyboardInterrupt

    return progress


def test_a_killed_run_resumes_to_the_same_bytes(command, pairs, write, tmp_path):
    corpus = write("a.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs))
    arguments = ["align", str(corpus), "--set=shard_size=20", "--set=lessons=2", "--out"]
    whole = command(*arguments, "whole")
    killing = (
        "import os, sys; from somagent.cli.main import main; from somagent.runtime import checkpoint\n"
        "record = checkpoint.StepStore.record\n"
        "checkpoint.StepStore.record = lambda self, step, posts: (\n"
        "    os.kill(os.getpid(), 9) if step.startswith('2.') and step.endswith('decide.5')\n"
        "    else record(self, step, posts))\n"
        "main(sys.argv[1:])"
    )
    killed = subprocess.run(
        [sys.executable, "-c", killing, *arguments, tmp_path / "run"], check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert not (tmp_path / "run").exists()
    resumed = command(*arguments, "run")
    assert "Resuming from" in resumed.stderr
    assert resumed.stdout == whole.stdout
    assert contents(tmp_path / "run") == contents(tmp_path / "whole")
    assert {path.name for path in tmp_path.iterdir()} == {"a.tsv", "run", "whole"}


def test_finished_steps_are_not_done_again_and_serve_no_other_corpus(pairs, tmp_path, monkeypatch):
    options = {"out": tmp_path / "run", "settings": SMALL, "force": True, "notify": print}
    for corpus, trains in ((pairs[::-1], True), (pairs, False)):
        with pytest.raises(KeyboardInterrupt):
            somagent.align(pairs, progress=stop_at("aligning", 3), **options)
        expected, steps = somagent.align(corpus, settings=SMALL).links(), set()
        run = somagent.align(corpus, progress=lambda step, *_: steps.add(step), **options)  # noqa: B023
        assert run.links() == expected
        assert ("lexical: study" in steps) == trains


def test_a_full_disk_keeps_the_finished_steps(command, pairs, write, tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    corpus = write("a.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs))
    arguments = ["align", corpus, "--set=shard_size=40", "--out"]
    failed = command(*arguments, "run", preexec_fn=small_disk, status=1)
    assert "File too large" in failed.stderr
    assert "The same command resumes from" in failed.stderr
    assert "Resuming from" in command(*arguments, "run").stderr
    command(*arguments, "whole")
    assert contents(tmp_path / "run") == contents(tmp_path / "whole")


def test_a_run_in_a_teams_folder_inherits_its_group(tmp_path):
    tmp_path.chmod(0o2775)
    somagent.align([("a", "b")], society="fast", out=tmp_path / "run")
    assert (tmp_path / "run").stat().st_mode & stat.S_ISGID


def test_a_strangers_folder_is_not_taken_for_a_checkpoint(tmp_path, write):
    (tmp_path / "run.checkpoint").mkdir()
    notes = write("run.checkpoint/notes", "mine")
    with pytest.raises(RunError, match="is not SOMAgent's"):
        somagent.align([("a", "b")], out=tmp_path / "run")
    assert notes.exists()


def test_a_run_that_spilled_is_usable_after_saving(pairs, tmp_path, monkeypatch):
    expected = list(somagent.align(pairs, settings=SMALL))
    monkeypatch.setattr(scheduling, "MEMORY_BUDGET", 0)
    assert list(somagent.align(pairs, settings=SMALL, out=tmp_path / "run")) == expected


def test_a_model_answers_each_line_as_it_comes(fast_folder, pairs):
    arguments = [sys.executable, "-m", "somagent", "align", "--model", fast_folder, "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    expected = (fast_folder / "links.txt").read_text().splitlines(keepends=True)
    questions = ["", *(f"{source} ||| {target}" for source, target in pairs[:3])]
    with subprocess.Popen(arguments, encoding="utf-8", **pipes) as process:
        for question, answer in zip(questions, ["\n", *expected], strict=False):
            print(question, file=process.stdin, flush=True)
            assert process.stdout.readline() == answer
        output, errors = process.communicate("a ||| a\nbroken\n")
    assert (output, process.returncode) == ("0-0\n", 1)
    assert "standard input, line 6" in errors


def test_a_stream_from_python_gives_the_links_of_the_run(fast_folder, pairs):
    streamed = [pair for run in somagent.stream(iter(pairs), fast_folder) for pair in run]
    assert streamed == list(somagent.load(fast_folder))


@pytest.mark.parametrize("name", ["a.txt", "a.tmx", "a.yaml"])
def test_refusals_fit_under_a_memory_cap(command, write, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    content = {
        "a.txt": "a " * 400_000 + "||| " + "b " * 50_000,
        "a.tmx": "<tmx>" * 1_000_000,
        "a.yaml": "a0: &a0 [x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    }
    path = write(name, content[name])
    arguments = (write("b", "a ||| b\n"), "--society", path) if name == "a.yaml" else (path,)
    errors = command("align", *arguments, preexec_fn=cap, status=1).stderr
    assert "limit" in errors or "over 20,000 values" in errors


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, as processes of their own on the loopback interface."""
    folder, local = tmp_path_factory.mktemp("dask"), ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "scheduler.json")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
    roles = [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--no-nanny")] * 2]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *r, *local], **quiet) for r in roles
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=folder / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_runs_your_own_agent(cluster, pairs):
    own = {"society": ROOT / "examples" / "glossary.yaml", "settings": SMALL}
    there = somagent.align(pairs, cluster=cluster[0], **own)
    assert list(there) == list(somagent.align(pairs, **own))


def test_a_cluster_prints_the_same_links_and_sends_back_no_shard_for_it(
    cluster, pairs, write, monkeypatch, capfd
):
    corpus = write("a.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs))
    expected = b"".join(somagent.align(pairs, settings={"shard_size": 20}).pharaoh()).decode()
    fetched, get = [], OnWorker.get
    monkeypatch.setattr(OnWorker, "get", lambda place: fetched.append(get(place)) or fetched[-1])
    monkeypatch.setattr("somagent.corpus.shards.tokenise", None)  # so that nothing is done here
    monkeypatch.setattr(SplitTally, "add", None)
    align([corpus], assignments=["shard_size=20"], cluster=cluster[0])
    assert capfd.readouterr().out == expected
    # The first shard's text shows whether there are spaces between its words.
    assert [text.first_pair for text in fetched] == [0]


def test_a_cluster_adds_to_a_model_and_refuses_what_one_machine_does(cluster, pairs):
    learning = {"model": somagent.align(pairs[:80], settings=SMALL), "learn": True}
    here = somagent.align(pairs[80:200], **learning)
    there = somagent.align(pairs[80:200], cluster=cluster[0], **learning)
    assert there.learned["lexical"].same_as(here.learned["lexical"])
    with pytest.raises(InputError, match="target of pair 2: 5,000 tokens"):
        somagent.align([("a", "b"), ("a", "b " * 5000)], cluster=cluster[0])


def test_a_cluster_aligns_a_run_again(cluster, pairs, tmp_path):
    options = {"src_lang": "de", "tgt_lang": "es", "settings": SMALL}
    somagent.align(pairs[:120], society="default", out=tmp_path / "first", **options)
    for name, address in (("here", None), ("there", cluster[0])):
        again = {"society": "default", "seed": 1, "cluster": address, "out": tmp_path / name}
        run = somagent.align_files(tmp_path / "first", **again, **options)
    assert all(view.get(topics.EARLIER_PARSE) for view in run.views())
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_cluster_resumes_with_the_turns_that_were_worth_saving(
    cluster, pairs, tmp_path, monkeypatch
):
    options = {"settings": SMALL, "cluster": cluster[0], "out": tmp_path / "run", "notify": print}
    monkeypatch.setattr("somagent.runtime.remote_turns._WORTH_SAVING", 0)
    with pytest.raises(KeyboardInterrupt):
        somagent.align(pairs[:120], progress=stop_at("lexical: propose", 2), **options)
    taken_again, record = [], StepStore.record
    monkeypatch.setattr(StepStore, "record", lambda *a: taken_again.append(a[1]) or record(*a))
    somagent.align(pairs[:120], **options)
    assert taken_again[0].endswith("lexical.propose.2")
    somagent.align(pairs[:120], settings=SMALL, out=tmp_path / "here")
    assert contents(tmp_path / "run") == contents(tmp_path / "here")


def test_a_cluster_parses_encodes_and_survives_a_worker(cluster, pairs, tmp_path, monkeypatch):
    address, (_, victim, _) = cluster
    options = {"src_lang": "de", "tgt_lang": "es", "society": "contextual", "settings": SMALL}
    somagent.align(pairs[:160], out=tmp_path / "here", **options)

    def progress(step, done, total):
        if (step, done) == ("syntactic: tagger", 1):
            victim.kill()

    monkeypatch.setattr(
        "somagent.methods.syntax.parsing._load", None
    )  # so that nothing is done here
    monkeypatch.setattr("somagent.methods.contextual.encoder.Encoder.encode", None)
    somagent.align(
        pairs[:160], out=tmp_path / "there", cluster=address, progress=progress, **options
    )
    assert victim.wait(5) == -signal.SIGKILL
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_the_cluster_listens_on_loopback_only_and_its_end_is_an_error(cluster, monkeypatch):
    address, (scheduler, _, worker) = cluster
    sockets = [s for p in (scheduler, worker) for s in psutil.Process(p.pid).net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
    monkeypatch.setattr("somagent.runtime.cluster._CONNECT_TIMEOUT", 1)

    def progress(step, done, total):
        if step == "lexical: propose":
            scheduler.kill()

    for cause in ("lost a task", "Cannot reach a Dask scheduler"):
        with pytest.raises(AgentError, match=cause):
            somagent.align([("a", "b")], cluster=address, progress=progress)

import json
import os
import pty
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

import somagent
from somagent.cli.escaping import escaped

RED = "\x1b[31m"
CORPUS = f"=SUM(A1) {RED}Hund ||| =SUM(A1) {RED}perro\n" * 3


@given(st.text(st.characters(max_codepoint=0x200)))
def test_no_control_character_is_left_and_json_keeps_its_meaning(text):
    left = {
        char for char in escaped(text).replace("\r\n", "") if unicodedata.category(char) == "Cc"
    }
    assert left <= {"\t", "\n"}
    assert json.loads(escaped(json.dumps(text, ensure_ascii=False))) == text


def test_reports_and_errors_are_escaped_and_tables_hold_no_formula(command, write, tmp_path):
    somagent.align_files(write("a.txt", CORPUS), tokenized=True, out=tmp_path / "run")
    for arguments in (("explain", "run", 1), ("trace", "run", "--pair", 1)):
        printed = command(*arguments).stdout
        assert "\\u001b[31mHund" in printed
        assert "\x1b" not in printed
    assert "\\u001b[31m" in command("align", f"{RED}.txt", status=1).stderr
    treebank = write("a.conllu", f"1\t=1+1{RED}\t_\tX\t_\t_\t0\troot\t_\t_\n\n")
    assert command("catenae", treebank).stdout == "1\t1\t'=1+1\\u001b[31m\n"


def test_a_corpus_is_intact_in_a_pipe_and_escaped_on_a_terminal(command, write):
    arguments = "sentences", write("a", f"=1 {RED}Hund\n"), write("b", f"=1 {RED}perro\n")
    assert command(*arguments).stdout == f"=1 {RED}Hund ||| =1 {RED}perro\n"
    screen, terminal = pty.openpty()
    command(*arguments, stdout=terminal)
    os.close(terminal)
    assert (
        os.read(screen, 1000).removesuffix(b"\x1b[0m")
        == b"=1 \\u001b[31mHund ||| =1 \\u001b[31mperro\r\n"
    )
    os.close(screen)

import random
import re


def test_align_names_the_line_where_two_files_slip(command, pairs, write):
    shuffled = random.Random(0).sample(pairs, len(pairs))
    source, target = ([pair[side] + "\n" for pair in shuffled] for side in (0, 1))
    files = write("a", "".join(source[:-1])), write("b", "".join(target[:179] + target[180:]))
    named = re.search(r"slip apart at line (\d+):", command("align", *files).stderr)
    assert abs(int(named[1]) - 180) <= 2
    assert (
        "do not look parallel" in command("align", files[0], write("d", "".join(target[1:]))).stderr
    )
    assert "slip" not in command("align", files[0], write("c", "".join(target[:-1]))).stderr

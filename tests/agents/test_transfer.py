def test_the_demo_finds_rules_with_arguments(demo):
    pair = demo[0]
    words = [
        tuple(
            side.tokens[n].text
            for side, positions in ((pair.source, r.source), (pair.target, r.target))
            for n in positions
        )
        for r in pair.rules
    ]
    assert ("spielt", "Gitarre", "toca", "guitarra") in words
    assert ("Buch", "libro") in words

import somagent
from somagent.society import run_cognates


def test_a_run_shows_cognates_and_false_friends(pairs):
    places = [
        ("im Haus", "en la casa"),
        ("im Park", "en el parque"),
        ("im Hotel", "en el hotel"),
    ] * 3
    more = [(f"Die Firma ist {de}.", f"La empresa está {es}.") for de, es in places]
    more += [(f"Die Unterschrift ist {de}.", f"La firma está {es}.") for de, es in places]
    run = somagent.align(pairs + more)
    assert [row for row in run_cognates.false_friends(run) if row.similarity == 1] == [
        ("firma", "firma", 1, "empresa")
    ]
    found = {row[:2] for row in run_cognates.cognates(run)}
    assert ("gitarre", "guitarra") in found
    assert ("firma", "firma") not in found

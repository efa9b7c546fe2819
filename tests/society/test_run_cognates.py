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


def run_of(words, times=3):
    """A run in which each pair is one link."""
    pairs = [tuple(pair.split("/")) for pair in words.split()]
    return somagent.align(pairs * times, society="fast", notify=lambda _: None)


REGULAR = (
    "Nation/nación Station/estación Portion/porción Lektion/lección Produkt/producto Text/texto"
)


def test_regular_cognates_come_first_and_names_are_left_out():
    run = run_of(f"Obama/Obama Berlin/Berlín Hotel/hotel liest/lee lesen/leer {REGULAR}")
    scores = {f"{source}/{target}": score for source, target, score in run_cognates.cognates(run)}
    assert set(scores) == set(f"hotel/hotel {REGULAR.lower()}".split())
    assert scores["nation/nación"] == max(scores.values()) > scores["hotel/hotel"]


def test_a_false_friend_differs_only_as_cognates_do_and_has_another_meaning():
    false = "Gast/invitado Ausgabe/gasto"
    by_chance = "Woche/semana Auto/coche oder/o Macht/poder"
    synonyms = "Kontrakt/acuerdo Vertrag/contracto Vertrag/acuerdo"
    related = "Fundament/fundamental Basis/fundamento"
    run = run_of(f"{REGULAR} {false} {by_chance} {synonyms} {related}")
    found = run_cognates.false_friends(run)
    assert [(row.source, row.look_alike, row.translation) for row in found] == [
        ("gast", "gasto", "invitado")
    ]


def test_a_run_without_links_has_no_cognates():
    for pairs in ([], [("", "")]):
        run = somagent.align(pairs, society="fast", notify=lambda _: None)
        assert run_cognates.cognates(run) == run_cognates.false_friends(run) == []

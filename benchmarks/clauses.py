"""German sentences that begin with their object: does the English keep who does what to whom?"""

import somagent
from benchmarks import data

# Model-written, after the restructuring was settled. With the subject's and the object's English.
_SENTENCES = """
Den Vorschlag lehnt die Kommission ab. | commission | proposal
Den Haushalt billigt das Parlament. | parliament | budget
Den Kandidaten unterstützt die Partei. | party | candidate
Einen Kompromiss sucht die Regierung. | government | compromise
Den Fahrer befragte die Polizei. | police | driver
Den Richter kritisierte die Presse. | press | judge
Diesen Text hat der Rat geändert. | council | text
Den Spieler hat der Trainer gelobt. | coach | player
Den Patienten besucht der Arzt. | doctor | patient
Den Markt kontrolliert das Unternehmen. | company | market
Den Bürgermeister wählen die Bürger. | citizens | mayor
Die Richtlinie begrüßt der Ausschuss. | committee | directive
Das Abkommen unterzeichnete der Minister. | minister | agreement
Den Krieg hat die Armee verloren. | army | war
Den Preis erhielt eine Frau. | woman | prize
Den Präsidenten hat das Volk gewählt. | people | president
Den Bericht des Ausschusses nimmt das Parlament an. | parliament | report
Keinen Fehler hat die Bank gemacht. | bank | mistake
Dem Opfer hilft die Familie. | family | victim
Den Sohn wird der Vater morgen treffen. | father | son
"""
_OTHER_WORDS = {"prize": "price", "mistake": "error", "company": "enterprise", "coach": "trainer"}


def _kept(text: str, subject: str, object: str) -> bool:
    """Subject first in the active voice, or object first in the passive."""
    places = [
        max(text.find(form) for form in (w, _OTHER_WORDS.get(w, w))) for w in (subject, object)
    ]
    return min(places) >= 0 and (places[0] < places[1]) != (" by " in text)


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    news = data.parallel(folder, "text/news", "de", "en")
    pairs = data.parallel(folder, "text/europarl.de-en", "de", "en") + news[1000:]
    run = somagent.align(pairs, src_lang="de", tgt_lang="en")
    rows = [line.split(" | ") for line in _SENTENCES.strip().splitlines()]
    for clauses in (False, True):
        system = somagent.train_system(run, news[:1000], settings={"clauses": clauses})
        found = system.translate([row[0] for row in rows])
        kept = [_kept(text.lower(), *row[1:]) for text, row in zip(found, rows, strict=True)]
        print(f"clauses: {clauses}: {sum(kept)} of {len(rows)}. {found[0]}")
        print(
            *(f"  {text}" for text, right in zip(found, kept, strict=True) if not right), sep="\n"
        )


if __name__ == "__main__":
    main()

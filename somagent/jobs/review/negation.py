"""Whether one side of a pair is negated and the other is not.

Each language has two patterns. The first matches what plainly negates, such as "not". The second
matches what may carry a negation over from another language, such as "invalid" or "failed".
"""

from functools import cache, partial
from typing import NamedTuple

import regex

from somagent.corpus.languages import Languages

_QUESTION_MARKS = ("?", "？", "؟")
_SENTENCE_BREAK = regex.compile(r"(?<=\w\w[.!?؟])\s+(?=[^\p{Ll}\d\s])|(?<=[。！？])(?=\w)")
_NO_AS_DETERMINER = regex.compile(r"(?i)(?:^|\b(?:is|are|was|were|be|ha(?:s|ve|d)|with) )no ")
_UNSPACED = ("ja", "zh")  # A tokeniser may have put spaces into these.
_ROMANCE_PREFIX = (
    r"i[nmlr]\w+(?:bles?|bil[ei]|ve(?:l|is)|lid\w+|[cte]t[oae]\w?|let\w+|iv\w+|ad[oa]s?|ent\w*)"
)
_SCANDINAVIAN = (
    r"ikke|ikkje|ingen|intet|aldrig?|ej",
    r"u(?!d|nder|t|ge|ke)\w{4,}|nej|nei|hverken|verken|uden|uten|\w*fe[ji]l\w*|mangl\w+|mis\w+|kun"
    r"|bare|forbud\w*|næppe|\w+løs\w?|in(?:aktiv|kompat|korrekt)\w*|ingenting|tom\w*|undgå|unngå",
)
# Patterns match whole words, in any case.
_BY_WORDS = {
    "en": (
        r"not(?! only| just| least| to mention)(?<!or not)|\w*n['’]t|cannot|never"
        r"|no(?=\s+\p{L})(?! (?:more|less|fewer|later) than| doubt| matter)",
        r"no|not|none|nothing|no(?:body|where|r|n\w*)|neither|without|cant|dont|\w+less(?:ly|ness)?"
        r"|un(?!der|i[tovqf]|ix|til)\w{3,}|(?!in(?:spe|je|te|den|cre|sta|dic|iti)|imp(?:or|le))"
        r"i[nmlr]\w+(?:bl[ey]|[ae]nt|lid|ect|ete|ive|ate|gal|lar|ure)"
        r"(?:ly)?|dis(?!pl|tr|k|cu|c\b)\w+|mis\w+|fail\w*|error\w*|lack\w*|den(?:y|ie[sd])|refus\w+"
        r"|forbid\w*|prohibit\w*|reject\w*|prevent\w*|avoid\w*|ignor\w+|skip\w*|omit\w*|suppress\w*"
        r"|only|just|hardly|barely|scarcely|rarely|few|little|bad\w*|wrong\w*|false|empty|except"
        r"|exclud\w+|out|outside|off|stop\w*|instead|rather|yet|still|differ\w*|illegal\w*|absen\w+"
        r"|orphan\w*|anonymous|bogus|malformed|broken|optional|free|short|otherwise|else|too"
        r"|at\s+(?:most|least)|forg[eo]t\w*|trouble|problems?|whether",
    ),
    "de": (
        r"nicht(?! nur)(?<!oder nicht)|kein(?:e[mnrs]?)?|nie|niemals",
        r"nicht\w*|kein\w*|nein|niemand\w*|nirgend\w*|weder|ohne|\w*un(?!ter|d\b|ser|g\b|gen\b|gs)"
        r"(?:ge|be|ver|zu|g|m|s|v|er)\w{3,}|un(?!ter|ser|i)\w{3,}|\w+los(?:e[mnrs]?)?|\w*fehl\w*"
        r"(?<!befehle?[ns]?)|miss\w+|kaum|nur|erst|falsch\w*|leer\w*|verbot\w+|verweiger\w+|außer\w*"
        r"|scheiter\w+|gescheitert|in(?:aktiv|kompat|korrekt|konsist)\w*|deaktiv\w+|wenig\w*"
        r"|unterdrück\w+|ignorier\w+|unterscheid\w+|unterschiedlich\w*|\w+frei|statt|anstatt",
    ),
    "es": (
        r"no(?! s[oó]lo| obstante)(?<!o no)|nunca|jamás|ning[uú]n[oa]?|tampoco",
        rf"no|ni|nada|nadie|sin|{_ROMANCE_PREFIX}|des(?!de|pu|cri|ti|ar|ea|car|cu)\w{{4,}}|fall\w+"
        r"|falt\w+|err[oó]\w+|care[cz]\w+|s[oó]lo|solamente|apenas|poc[oa]s?|mal[oa]?s?|vací[oa]s?"
        r"|prohib\w+|evit\w+|ileg\w+|nul[oa]s?|ni?eg\w+|fuera|dej\w+|ignor\w+|omit\w+|salvo",
    ),
    "pt": (
        r"não(?! s[oó]\b| apenas)(?<!ou não)|nunca|jamais|nenhuma?",
        rf"não|nem|nada|ninguém|sem|{_ROMANCE_PREFIX}|des(?!de|cri|t[aeio]|ej|en)\w{{4,}}|falh\w+"
        r"|falt\w+|err\w+|só|somente|apenas|pouc[oa]s?|ma[lu]|vazi[oa]s?|proib\w+|evit\w+|ileg\w+"
        r"|neg\w+|fora|deix\w+|ignor\w+|omit\w+|ausen\w+",
    ),
    "it": (
        r"non(?! solo| soltanto| appena)|nessun[oa]?",
        rf"no|non|né|mai|niente|nulla|nessun\w*|senza|ne(?:anche|mmeno|ppure)|{_ROMANCE_PREFIX}"
        r"|dis(?!p|c|t)\w{4,}|sconosciut\w|fallit\w|manc\w+|err\w+|solo|soltanto|poc\w+|vuot\w"
        r"|vietat\w|evit\w+|illegal\w|neg\w+|fuori|ignor\w+|priv[oaie]|meno|sbagliat\w|assen\w+",
    ),
    "fr": (
        r"pas(?! seulement)(?<!ou pas)(?<!(?:un|le|de|du|ce|premiers?) pas)|jamais|aucune?"
        r"|ne (?:peu[xt]|peuvent|pourr\w+|saurai\w+)(?!.{0,40} qu[e'’])|n(?:e |['’])\w+ plus",
        rf"ne|n(?=\s?['’])|pas|non|ni|rien|nul\w*|sans|guère|{_ROMANCE_PREFIX}|in(?:connu|attendu"
        r"|défini|util|chang|actif|correct|complet|exist|suffis|terdi)\w*|dés(?!ir|ig|or)\w+|échec"
        r"|échou\w+|manqu\w+|err\w+|seul\w*|uniquement|peu|mal|mauvais\w*|vides?|évit\w+|illéga\w+"
        r"|refus\w*|hors|ignor\w+|absen\w+|sauf|faute|aucun\w*",
    ),
    "nl": (
        r"niet(?! alleen)(?<!of niet)|geen|nooit",
        r"niet\w*|nee|niemand|nergens|noch|zonder|on(?!der|ze|t|line)\w{3,}|ontbre\w+|\w*fout\w*"
        r"|mis\w+|\w+lo(?:os|ze)|alleen|slechts|pas|nauwelijks|le(?:eg|ge)|verb(?:od|ied)\w*|in(?:actie|corr)\w+",
    ),
    **dict.fromkeys(("da", "nb", "nn", "no"), _SCANDINAVIAN),
    "sv": (
        r"inte(?! bara| enbart| endast| minst)|ej|ing(?:en|et|a)|aldrig",
        r"inte|nej|icke|varken|utan\w*|ingen\w+|o(?!bj|ch|m|ck|rd|rg|ff|ft|lika)\w{4,}|\w*fel\w*"
        r"|sakna\w+|miss\w+|\w+lös\w?|bara|endast|knappast|tom\w*|förbjud\w+|inaktiv\w*|undvik\w*",
    ),
    "pl": (
        r"nie(?! tylko)|nigdy|brak",
        r"nie\w*|bez\w*|brak\w*|żad\w+|nic|nikt|ani|bł[ąę]d\w*|tylko|poza",
    ),
    "cs": (
        r"není|nejsou|nelze|nebyl[aoiy]?|nemá\w*|nemůž\w+|nesmí|nikdy|žádn\w+",
        r"ne(?!bo\b|j(?!s|d|e)|ž\b)\w*|bez\w*|nic|nikd\w+|ani\w?|chyb\w+|selh\w+|jen|pouze|zakáz\w+",
    ),
    "ru": (
        r"не(?! только| менее| более)|нет|нельзя|невозможно|никогда",
        r"не(?!го\b|[её]\b|му\b|й\b|сколь|котор|обходим)\w*|ни(?!х\b|ми?\b|[жз])\w*|бе[зс]\w*"
        r"|отсутств\w+|ошиб\w+|сбо[йяе]|запре[тщ]\w*|только|лишь|пуст\w+|отка[зж]\w*|вне|мало|вряд",
    ),
    "uk": (
        r"не(?! лише| тільки| менше| більше)|немає?|ніколи",
        r"не(?!ї\b|ю\b|обхідн)\w*|ні\w*|без\w*|жодн?\w+|відсутн\w+|помил\w+|заборон\w+|лише|тільки"
        r"|порожн\w+|бракує|поза",
    ),
    "bg": (
        r"не(?! само)|няма\w*|никога",
        r"не(?!го|я\b|йн|що|ка\b|обходим)\w*|ни(?:то|що|к\w+)|без\w*|липс\w+|греш\w+|забран\w+|само",
    ),
    "hu": (
        r"nem(?! csak)|ne|nincs\w*|soha\w*",
        r"nem\w*|se[mn]?|se[mnh]\w+|sincs\w*|nélkül\w*|\w+t[ae]?l[ae]n\w*|hi[bá]\w+|til[ot]\w+|csak",
    ),
    "fi": (
        r"ei(?! vain| ainoastaan)|eivät|emme|ette|älä|älkää",
        r"e[nt]|ei\w*|\w*ei(?:vät)?|e[nt]kä|ilman|epä\w+|\w+t[oö]n|\w+tt[oö]m\w+|\w+m[aä]tt[aä]"
        r"|virhe\w*|puutt?u\w+|vain|kiel\w+|tyhj\w+",
    ),
    "ro": (
        r"nu(?! numai| doar)|niciodată|nici(?:un|o)",
        r"nu|n|ne\w{4,}|nici\w*|nimic|nimeni|fără"
        rf"|{_ROMANCE_PREFIX}|invalid\w*|incorect\w*|lips\w+|e[sșş]u\w+|ero\w+|doar|numai",
    ),
    "tr": (
        r"değil\w*|yok(?:tur)?|asla|\w\w+(?:m[ae]z(?:s[ıi]n[ıi]z|l[ae]r)?|m[ıiuü]yor\w*"
        r"|m[ae]d[ıi](?:n[ıi]z|l[ae]r|[mnk])?|m[ae]m[ıi]ş\w*|m[ae]y[ae]c[ae][kğ]\w*)",
        r"hayır|hiç\w*|yok\w*|ne|\w+s[ıiuü]z\w*|\w+m[ae](?:y|z|d|m|ks|s[ıi]n|s[ae])\w*|\w+m[ae]"
        r"|hata\w*|eksik\w*|yanlış\w*|yasak\w*|dış\w+|sadece|yalnız\w*|boş|gayri\w*",
    ),
    "ar": (
        r"[وف]?(?:لا|لم|لن|ليس|ليست)",
        r"[أاوف]{0,2}(?:ما|لم|لا|لن|ليس|ب?غير|الغير|ب?دون|ب?عدم|بلا|[أإ]لا|لست\w*|ليس\w+|لاي\w+|لات\w+|[تي]?تعذّ?ر|فشل\w*"
        r"|خطأ|خاطئ\w*|فقط|مجهول\w*|لئلا)",
    ),
    "he": (
        r"[וש]?(?:לא|אין|אינו|אינה|אינם|אינן)",
        r"\w{0,2}(?:אל|אי|בלי|ללא|בלתי|לא|אינ\w+"
        r"|נכשל\w*|שג\w+|רק)",
    ),
    "hi": (r"नहीं|नही", r"न|ना|मत|बिना|बगैर|गैर|अ\w{3,}|नि[रःषस]\w+|बे\w+|विफल|गलत|त्रुटि|केवल|मना"),
    "id": (
        r"tidak(?! hanya)|tak|bukan|jangan|belum",
        r"tidak|tanpa|tiada|non\w*|gagal|\w*salah\w*|hanya",
    ),
    "vi": (r"không(?! chỉ| gian| khí)|chưa|đừng|chẳng", r"không|vô|bất|phi|thiếu|lỗi|sai|chỉ|cấm"),
}
# Patterns match anywhere, since words are not spaced or take the negation as an affix.
_BY_CHARACTERS = {
    "ja": (
        r"(?<!少|危|なら|なり|いけ|しれ|すみ|訳あり|ござい|(?:しか|以外).{0,12})"
        r"(?:ません|ない|なかった)(?![かと])",
        r"ませ|な[いかくけしき]|[ずぬ無不非未否禁外]|いいえ|失敗|エラー|のみ|だけ|欠|誤|違|拒|異|除|空|まい",
    ),
    "zh": (
        r"不(?:能|是|会|會|可|要|存在|支持|允许|允許|再|得|包[含括])|[没沒]有|[无無]法",
        r"[不没沒无無未非否别別勿莫禁缺拒难難免]|失[败敗]|[错錯][误誤]|[只仅僅才空]",
    ),
    "ko": (
        r"않|없|못[하했합함]|아[니닙닌님]",
        r"[안못불비미무말]|마[십세]|실패|오류|잘못|금지|만\b",
    ),
}  # fmt: skip


class _Patterns(NamedTuple):
    plain: regex.Pattern[str]
    possible: regex.Pattern[str]  # This matches the plain ones too.


def knows_negation(language: str | None) -> bool:
    """Tell whether negation can be checked in this language."""
    return language in _BY_WORDS or language in _BY_CHARACTERS


def plain_negation(language: str | None) -> regex.Pattern[str] | None:
    """Return the pattern of the words that plainly negate in a language, if those are known."""
    return _patterns(str(language)).plain if knows_negation(language) else None


@cache
def _patterns(language: str) -> _Patterns:
    if language in _BY_CHARACTERS:
        plain, implied = _BY_CHARACTERS[language]
        return _Patterns(regex.compile(plain), regex.compile(f"{plain}|{implied}"))
    plain, implied = _BY_WORDS[language]
    # A hyphen or a slash next to a word makes it part of an option or a name, as in --no-cache.
    return _Patterns(
        regex.compile(rf"(?<![\w/-])(?:{plain})(?![\w/-])", regex.IGNORECASE),
        regex.compile(rf"(?<!\w)(?:{plain}|{implied})(?!\w)", regex.IGNORECASE),
    )


def lone_negation(source: str, target: str, languages: Languages) -> tuple[str, str] | None:
    """Return the negating word of each side, if only one side has any.

    It returns None too if the negation of either language is unknown, and for a question, which
    asks much the same with a negation as without. Sides with equally many sentences are compared
    sentence by sentence.
    """
    if not all(map(knows_negation, languages)):
        return None
    of_source, of_target = (_patterns(str(language)) for language in languages)
    source, target = (
        text.replace(" ", "") if language in _UNSPACED else text
        for text, language in zip((source, target), languages, strict=True)
    )
    if not (of_source.plain.search(source) or of_target.plain.search(target)):
        return None
    sources, targets = map(_SENTENCE_BREAK.split, (source, target))
    if len(sources) != len(targets):
        sources, targets = [source], [target]
    found = map(partial(_lone_in_sentence, of_source, of_target), sources, targets, strict=True)
    for words in filter(None, found):
        if not ("ja" in languages and _is_particle(words, (source, target))):
            return words
    return None


def _is_particle(words: tuple[str, str], texts: tuple[str, str]) -> bool:
    """Tell whether "no" may stand in a romanised Japanese name, as in Minamoto no Yoritomo."""
    return any(
        word == "no" and not _NO_AS_DETERMINER.search(text)
        for word, text in zip(words, texts, strict=True)
    )


def _lone_in_sentence(
    of_source: _Patterns, of_target: _Patterns, source: str, target: str
) -> tuple[str, str] | None:
    if source.rstrip().endswith(_QUESTION_MARKS):
        return None
    # Some of the target's possible negations translate the source's, such as "error" or "only".
    lost = _plain_word(source, of_source, target, of_target)
    if lost and _implied(target, of_target) <= _implied(source, of_source):
        return lost, ""
    added = _plain_word(target, of_target, source, of_source)
    return ("", added) if added and not _implied(source, of_source) else None


def _plain_word(text: str, patterns: _Patterns, other_text: str, other: _Patterns) -> str:
    """Return a text's plain negation, unless the other text has one or quotes it."""
    negation = patterns.plain.search(text)
    if not negation or other.plain.search(other_text):
        return ""
    is_quoted = regex.search(rf"\b{regex.escape(negation[0])}\b", other_text)  # as in NOT NULL
    return "" if is_quoted else negation[0]


def _implied(text: str, patterns: _Patterns) -> int:
    """Count the words of a text that may carry a negation, but do not plainly negate."""
    return len(patterns.possible.findall(text)) - len(patterns.plain.findall(text))

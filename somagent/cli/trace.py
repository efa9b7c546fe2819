import shutil
from dataclasses import asdict
from itertools import groupby, islice
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options
from somagent.cli.terminal import say


def trace(
    run: options.RunFolder,
    pair: Annotated[
        int | None, Option(metavar="N", help="What was said about this pair, counted from 1.")
    ] = None,
    word: Annotated[str | None, Option(metavar="W", help="What was said about this word.")] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="Show only what this agent sent.")
    ] = None,
    round: Annotated[int | None, Option(metavar="N", help="Show only this round.")] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="Show only this topic.")] = None,
    performative: Annotated[
        str | None, Option(metavar="NAME", help="inform, propose, query, request or accept.")
    ] = None,
    conversation: Annotated[
        int | None, Option(metavar="N", help="Show only this conversation.")
    ] = None,
    thread: Annotated[
        int | None, Option(metavar="ID", help="This message, what led to it, and the replies.")
    ] = None,
    limit: Annotated[
        int, Option(min=1, max=10**9, metavar="N", help="The most pairs shown for --word.")
    ] = 20,
    as_json: options.Json = False,
) -> None:
    """Search the recorded messages. Without --pair or --word, it lists their envelopes."""
    import orjson

    from somagent.runs import explain, tracing

    found = tracing.search(
        somagent.load(run),
        pair=pair,
        word=word,
        agent=agent,
        round=round,
        topic=topic,
        performative=performative,
        conversation=conversation,
        thread=thread,
    )
    width = shutil.get_terminal_size((100, 24)).columns
    groups = groupby(found, lambda entry: entry.pair)
    for number, entries in islice(groups, limit):
        if number and not as_json:
            print(f"pair {number}")
        for entry in entries:
            said = entry.envelope
            if as_json:
                about_pair = {"pair": number, "items": entry.items} if number else {}
                print(orjson.dumps(asdict(said) | about_pair).decode())
            elif number:
                print(*explain.lines(said, entry.items, width, f"#{said.id:<5}"), sep="\n")
            else:
                reply = "" if said.in_reply_to is None else f", in reply to #{said.in_reply_to}"
                when = f"#{said.id:<5}conversation {said.conversation}"
                print(f"{when} {explain.heading(said)}, shard {said.shard}{reply}")
    if next(groups, None):
        say(f"Note: only the first {limit} pairs are shown. Set --limit.")

"""A document without the secrets that its page echoes."""

from msgspec.structs import replace

from watcher.config.redaction import Redactor
from watcher.content.html.inline import text_of
from watcher.records import Block, BlockKind, Document
from watcher.records.facts import Fact


def redacted(document: Document, redactor: Redactor) -> Document:
    """The addresses that the crawl follows stay as they are."""
    if not redactor:
        return document
    return replace(
        document,
        title=redactor.text(document.title),
        h1=redactor.text(document.h1),
        description=redactor.text(document.description),
        blocks=tuple(_block(block, redactor) for block in document.blocks),
        facts=tuple(_fact(fact, redactor) for fact in document.facts),
    )


def _fact(fact: Fact, redactor: Redactor) -> Fact:
    return replace(
        fact,
        product=redactor.text(fact.product),
        unit=fact.unit and redactor.text(fact.unit),
        key=redactor.address(fact.key),
        url=fact.url and redactor.address(fact.url),
    )


def _block(block: Block, redactor: Redactor) -> Block:
    texts = (block.text, block.markup, block.beside, block.base, block.owner, block.slot)
    everything = "\n".join(
        (*texts, block.classes, *block.links, *block.images, *block.header, *block.path)
    )
    is_only_a_digest = block.kind is BlockKind.BYTES and block.slot != "picture"
    if is_only_a_digest or not redactor.finds(everything):
        return block
    markup = redactor.text(block.markup)
    # Tags may stand in the middle of a secret.
    is_left_in = redactor.text(shown := text_of(markup)) != shown
    return replace(
        block,
        text=redactor.text(block.text),
        markup="" if is_left_in else markup,
        beside=redactor.text(block.beside),
        classes=redactor.text(block.classes),
        struck=redactor.text(block.struck),
        hidden=redactor.text(block.hidden),
        owner=redactor.text(block.owner),
        header=tuple(map(redactor.text, block.header)),
        slot=redactor.address(block.slot),
        path=tuple(map(redactor.address, block.path)),
        base=redactor.address(block.base),
        links=tuple(map(redactor.address, block.links)),
        images=tuple(map(redactor.address, block.images)),
    )

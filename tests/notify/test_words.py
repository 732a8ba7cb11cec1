import pytest

import watcher
from watcher.notify.words import Words
from watcher.records import Change, ChangeKind

ROWS = "<table><tr><th>Product<th>Stock<tr><td>Kettle<td>{}<tr><td>Mug<td>{}</table>"
CARD = "<li><a href=/{0}>{0}</a> <span>{1}</span>"
CARDS = CARD.format("Mug", "In stock") + CARD.format("Pan", "In stock")


@pytest.mark.parametrize(
    ("before", "after", "is_back", "has_come"),
    [
        ("The kettle isn’t in stock.", "The kettle is in stock.", True, True),
        ("Not currently in stock", "In stock", True, True),
        ("0 in stock", "10 in stock", True, True),
        ("Nicht auf Lager", "Auf Lager", True, False),
        ("Agotado", "Disponible", True, False),
        ("Sold out", "Pre-order", False, False),
        ("<button>Sold out</button>", "<button>Add to cart</button>", True, False),
        (ROWS.format("Sold out", "In stock"), ROWS.format("In stock", "Sold out"), True, True),
        ("In stock", "No longer in stock", False, False),
        ("Sold out", "Sold out. Tell me when it is back in stock.", False, False),
        ("Sold out", "Coming soon", False, False),
        ("Size 5.0 in stock", "Size 5.5 in stock", False, False),
        (f"<ul>{CARD.format('Jug', 'Sold out')}{CARDS}</ul>", f"<ul>{CARDS}</ul>", False, False),
        (f"<ul>{CARDS}</ul>", f"<ul>{CARD.format('Jug', 'In stock')}{CARDS}</ul>", False, True),
    ],
)
def test_the_words_for_stock(before, after, is_back, has_come):
    found = watcher.compare(*(f"<h1>Shop</h1><p>Welcome.</p>{x}" for x in (before, after)))
    change = Change(kind=ChangeKind.CHANGED, url="", sections=found.sections, items=found.items)
    words = Words(str, change)
    assert (words.is_back_in_stock, bool(words.came("in stock"))) == (is_back, has_come)

import random
import resource
import subprocess
import sys
import tracemalloc

from watcher.records import Block, BlockKind, Difference, Edit, HeldBack
from watcher.store.spool import BYTES_IN_MEMORY, SpooledDict, SpooledList


def difference(number):
    new = Block(BlockKind.ROW, f"Gebühr {number} " * 500, links=("/fees",), header=("Fee",))
    edit = Edit(("Fees",), None, new, "added", positions=(None, number))
    return Difference((edit,), (HeldBack("counter", "1 view", "2 views"),))


def test_values_come_back_whole_and_take_neither_memory_nor_a_name_on_disk(tmp_path):
    spool = SpooledDict(Difference, tmp_path)
    tracemalloc.start()
    for number in range(300):
        spool[number] = difference(number)
        assert spool[number // 2] == difference(number // 2)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * BYTES_IN_MEMORY
    assert not list(tmp_path.iterdir())

    spool[3] = difference(4)
    del spool[5]
    assert spool[3].edits[0].positions == (None, 4)
    assert list(spool) == [number for number in range(300) if number != 5]


def test_a_list_is_edited_in_place(tmp_path):
    spooled = SpooledList(Difference, tmp_path)
    spooled += map(difference, range(100))
    spooled[1] = difference(200)
    spooled.remove(difference(2))
    assert list(spooled) == list(map(difference, (0, 200, *range(3, 100))))


def test_a_full_disk_is_one_sentence(tmp_path):
    program = f"""
import resource
from watcher.errors import WatcherError
from watcher.store.spool import SpooledDict
spool = SpooledDict(bytes, {str(tmp_path)!r})
resource.setrlimit({resource.RLIMIT_FSIZE}, (2_000_000, 2_000_000))
for work in (lambda: spool.update((n, bytes(1000)) for n in range(3000)), lambda: spool[0]):
    try:
        work()
    except WatcherError as error:
        print(error)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.stdout.count("check the disk's room and try again.\n") == 2
    assert not ended.stderr


def test_values_of_any_size_are_read_in_any_order(tmp_path):
    chance = random.Random(0)
    values = [chance.randbytes(chance.choice([0, 3, 900, 15_996, 40_000])) for _ in range(200)]
    spooled = SpooledList(bytes, tmp_path)
    for count, value in enumerate(values, 1):
        spooled.append(value)
        place = chance.randrange(count)
        assert spooled[place] == values[place]
    assert list(spooled) == values
    assert list(reversed(spooled)) == values[::-1]

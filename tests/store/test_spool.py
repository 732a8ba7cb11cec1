import resource
import subprocess
import sys
import tracemalloc

from watcher.records import Block, BlockKind, Difference, Edit, HeldBack
from watcher.store.spool import BYTES_IN_MEMORY, Spool


def difference(number):
    new = Block(BlockKind.ROW, f"Gebühr {number} " * 500, links=("/fees",), header=("Fee",))
    edit = Edit(("Fees",), None, new, "added", positions=(None, number))
    return Difference((edit,), (HeldBack("counter", "1 view", "2 views"),))


def test_values_come_back_whole_and_take_neither_memory_nor_a_name_on_disk(tmp_path):
    spool = Spool(Difference, tmp_path)
    tracemalloc.start()
    for number in range(300):
        spool[number] = difference(number)
        assert spool[number // 2] == difference(number // 2)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < BYTES_IN_MEMORY
    assert not list(tmp_path.iterdir())

    spool[3] = difference(4)
    del spool[5]
    assert spool[3].edits[0].positions == (None, 4)
    assert list(spool) == [number for number in range(300) if number != 5]


def test_a_full_disk_is_one_sentence(tmp_path):
    program = f"""
import resource
from watcher.errors import WatcherError
from watcher.store.spool import Spool
spool = Spool(bytes, {str(tmp_path)!r})
resource.setrlimit({resource.RLIMIT_FSIZE}, (2_000_000, 2_000_000))
try:
    spool.update((number, bytes(1000)) for number in range(3000))
except WatcherError as error:
    print(error, len(spool))
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.stdout.endswith("check the disk's room and try again. 0\n")
    assert not ended.stderr

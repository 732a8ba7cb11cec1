"""An OpenTimestamps calendar and an Esplora API on loopback, and looks into the services' queue."""

import hashlib
import itertools

from opentimestamps.core.notary import BitcoinBlockHeaderAttestation, PendingAttestation
from opentimestamps.core.op import OpAppend, OpSHA256
from opentimestamps.core.serialize import BytesSerializationContext
from opentimestamps.core.timestamp import Timestamp

from watcher.provenance import services
from watcher.provenance.sealing import proof_of
from watcher.store import versions, watches
from watcher.store.database import Store
from watcher.store.services import best_anchor

EASY_BITS = bytes.fromhex("ffff7f20")
EASY_TARGET = 0x7FFFFF << 232


def serialized(stamp):
    context = BytesSerializationContext()
    stamp.serialize(context)
    return context.getbytes()


def block_hash(header):
    return hashlib.sha256(hashlib.sha256(header).digest()).digest()[::-1]


def mine(merkle_root):
    """A header whose proof of work takes two tries, where Bitcoin's easiest takes billions."""
    for nonce in itertools.count():
        header = bytes(36) + merkle_root + bytes(4) + EASY_BITS + nonce.to_bytes(4, "little")
        if int.from_bytes(block_hash(header), "big") <= EASY_TARGET:
            return header
    return None


def serve_block(esplora, height, header, hash_=None):
    named = (hash_ or block_hash(header)).hex()
    esplora[f"/block-height/{height}"] = named
    esplora[f"/block/{named}/header"] = header.hex()


class Calendar:
    def __init__(self, site):
        self.site, self.url = site, site.origin
        self.calls_itself = site.origin
        self._commitments = []
        site["/digest"] = self.promise

    def promise(self, hit):
        assert (hit.method, len(hit.body)) == ("POST", 32)
        stamp = Timestamp(hit.body)
        tip = stamp.ops.add(OpAppend(self.url.encode())).ops.add(OpSHA256())
        tip.attestations.add(PendingAttestation(self.calls_itself))
        self._commitments.append(tip.msg)
        return serialized(stamp)

    def confirm(self, height):
        """Put the newest commitment into a block, and return the block's Merkle root."""
        stamp = Timestamp(self._commitments[-1])
        tip = stamp.ops.add(OpAppend(b"the other transactions")).ops.add(OpSHA256())
        tip.attestations.add(BitcoinBlockHeaderAttestation(height))
        self.site[f"/timestamp/{stamp.msg.hex()}"] = serialized(stamp)
        return tip.msg


class Queue:
    """The services of the watch "w", called in this process."""

    def __init__(self, watcher):
        self._db = watcher.db

    def _call(self, function, subject="w"):
        with Store(self._db) as store:
            return function(store, subject, watches.get(store, "w").settings)

    def after_run(self):
        return self._call(services.after_run)

    def work(self):
        (progress,) = self._call(services.work)
        return progress

    def waiting(self):
        return self._call(services.waiting)

    def copies(self, version):
        return self._call(services.copies_of, version)

    def state(self):
        with Store(self._db) as store:
            return proof_of(store, next(versions.of_watch(store, "w"))).state

    def anchor(self, position=0):
        with Store(self._db) as store:
            return best_anchor(store, "w", position)

"""The process that the binary starts for a submission."""

from __future__ import annotations

import codecs
import io
import os
import sys
from typing import IO, Any, NoReturn

from ._peer import Peer, host


class _Transcript(io.RawIOBase):
    """Sends what is printed to the binary, in order with everything else."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        if self._peer.pid != os.getpid():
            return os.write(2, data)
        whole = bytes(data)
        for start in range(0, len(whole), 1 << 16):
            self._peer.send({"stream": "transcript", "text": self._decode(whole[start : start + (1 << 16)])})
        return len(whole)


def main(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    def gone() -> NoReturn:
        os._exit(0)  # not even a thread of the submission's may outlive the binary

    peer = Peer(incoming, outgoing, gone)
    peer.print_tracebacks = True
    host(peer)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(_Transcript(peer), "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
        for _ in range(2)
    )
    peer.serve()

"""python_peer.py clickhouse|polars|pyarrow WORK: a peer that is a Python library.

WORK is SQL for ClickHouse, and a Python expression for the others. The time that it prints leaves
out starting Python and loading the library, which a session pays only once. It ends after the
seconds in STOP_AFTER, if that is set.
"""

import importlib
import os
import signal
import sys
import time


def main(peer: str, work: str) -> None:
    modules = {"clickhouse": ["chdb"], "polars": ["polars"]}.get(
        peer, ["pyarrow", "pyarrow.orc", "pyarrow.csv", "pyarrow.acero"]
    )
    library, *_ = [importlib.import_module(name) for name in modules]
    if peer == "clickhouse":
        session = library.connect(":memory:")
        session.query("SELECT 1")
    signal.setitimer(signal.ITIMER_REAL, float(os.environ.get("STOP_AFTER", "0")))
    start = time.perf_counter()
    if peer == "clickhouse":
        session.query(work)
    else:
        eval(work, {"pl": library, "pa": library})
    print(f"seconds: {time.perf_counter() - start}")
    signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    main(*sys.argv[1:])

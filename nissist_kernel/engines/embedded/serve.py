"""The embedded engine's process. It answers the kernel over its standard input and output."""

import gc
import os
import pickle
import queue
import sys
import threading
from functools import lru_cache
from typing import Any

from nissist_kb.errors import NissistError
from nissist_kb.syntax import kql_error
from nissist_kernel.engines.embedded.database import Database
from nissist_kernel.engines.embedded.worker import TYPICAL_QUERY, receive


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's print must not land among the answers
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        receive(sys.stdin.buffer, calls)
        os._exit(0)  # the kernel is gone, perhaps in the middle of a query

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(200_000)  # reading a file makes millions of objects and no cycles
    database = lru_cache(maxsize=2)(Database)
    kql_error(TYPICAL_QUERY)
    answer: object = True
    while True:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        folder, method, *arguments = calls.get()
        try:
            answer = getattr(database(folder), method)(*arguments)
        except NissistError as error:
            answer = NissistError(str(error))
        except Exception as error:
            answer = NissistError(f"The embedded engine failed ({error!r}). This query needs a real cluster.")


if __name__ == "__main__":
    main()

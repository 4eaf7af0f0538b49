"""Changes to an estimator that happen whole or not at all."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

# They are kept outside the estimators, since a lock can be neither pickled nor copied.
_LOCKS: WeakKeyDictionary[object, threading.Lock] = WeakKeyDictionary()

if hasattr(os, "register_at_fork"):
    # A forked child lacks the threads that would release them.
    os.register_at_fork(after_in_child=_LOCKS.clear)


@contextmanager
def draft_of(estimator: T) -> Iterator[T]:
    """A shallow copy to work on. If nothing is raised, `estimator` takes its state in one step.

    Threads that change the same estimator take turns, so none undoes another's work.
    """
    with _LOCKS.setdefault(estimator, threading.Lock()):
        draft = object.__new__(type(estimator))
        draft.__dict__ = vars(estimator).copy()
        yield draft
        estimator.__dict__ = vars(draft)

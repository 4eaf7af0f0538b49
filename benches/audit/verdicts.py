"""The audit's three grades, from the judge's columns."""

from typing import Any

import numpy as np
import pandas as pd
from common.page import digits

RIGHT, EYE, WRONG, NONE = "right", "right to the eye", "visibly off", "no answer"
GRADES = [RIGHT, EYE, WRONG, NONE]
VISIBLE_DEGREES, VISIBLE_SHARE = 1, 0.01


def degrees(sine: Any) -> Any:
    return np.degrees(np.arcsin(np.minimum(sine, 1)))


def verdicts(results: Any) -> Any:
    is_close = degrees(results["axis_error"]) <= VISIBLE_DEGREES
    is_close &= results["value_error"] <= VISIBLE_SHARE
    cases = [results["status"] == "ok", is_close, results["axis_error"].notna()]
    return pd.Series(np.select(cases, GRADES[:3], NONE), results.index)


def miss(row: Any) -> tuple[str, str]:
    """How far off a row's worst axis is, and its worst variance."""

    def brief(value: float) -> str:
        return "<0.01" if value < 0.01 else ">999" if value > 999 else digits(value)

    return f"{brief(degrees(row['axis_error']))}°", f"{brief(100 * row['value_error'])}%"

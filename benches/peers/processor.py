"""Names the processor by its family, since a virtual machine often gives only its brand."""

import re
from pathlib import Path

VENDORS = {"AuthenticAMD": "AMD", "GenuineIntel": "Intel"}
# The flags of the instructions that decide the speed of a product.
EXTENSIONS = {
    "avx2": "AVX2",
    "avx512f": "AVX-512",
    "avx_vnni": "AVX-VNNI",
    "avx512_vnni": "AVX-512 VNNI",
    "amx_int8": "AMX",
}


def processor() -> str:
    """Such as "AMD family 26 (Zen 5)"."""
    about = first_core()
    vendor, family = VENDORS.get(about["vendor_id"], about["vendor_id"]), about["cpu family"]
    # Zen 3 and Zen 4 share a family, and only the second has AVX-512.
    zens = {
        "23": "Zen to Zen 2",
        "25": "Zen 4" if "AVX-512" in extensions() else "Zen 3",
        "26": "Zen 5",
    }
    if vendor == "AMD" and family in zens:
        return f"AMD family {family} ({zens[family]})"
    return f"{vendor} family {family}, model {about['model']}"


def extensions() -> list[str]:
    flags = first_core()["flags"].split()
    return [name for flag, name in EXTENSIONS.items() if flag in flags]


def first_core() -> dict[str, str]:
    text = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    return dict(re.findall(r"^(.+?)\s*: (.*)$", text, re.MULTILINE))

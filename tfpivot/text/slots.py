"""Slots: numbered stand-ins for spans that a translation must carry over unchanged."""

# Private-use characters. A sentence numbers its slots from the first, in the order of the source.
SLOTS = tuple(chr(0xF8E0 + number) for number in range(8))
ANY_SLOT = f"[{''.join(SLOTS)}]"

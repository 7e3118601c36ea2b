"""Writes small Outlook .msg files: properties as in [MS-OXMSG], in a compound file as in [MS-CFB]."""

import struct

END, NONE = 0xFFFFFFFE, 0xFFFFFFFF
SECTOR, MINI_SECTOR = 512, 64


def storage(properties, header, **inner):
    """`properties` maps a property's number to text, bytes or an integer."""
    streams, table = {}, bytes(header)
    for number, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIq", 0x0040 if value > 2**32 else 0x0003, number, 0, value)
            continue
        kind, data = (0x0102, value) if isinstance(value, bytes) else (0x001F, value.encode("utf-16-le"))
        table += struct.pack("<HHIq", kind, number, 0, len(data))
        streams[f"__substg1.0_{number:04X}{kind:04X}"] = data
    return streams | {"__properties_version1.0": table} | inner


def message(properties, recipients=(), attachments=(), header=32):
    inner = {f"__recip_version1.0_#{at:08X}": storage(each, 8) for at, each in enumerate(recipients)}
    inner |= {f"__attach_version1.0_#{at:08X}": each for at, each in enumerate(attachments)}
    return storage(properties, header, **inner)


def compound_file(root):
    """From nested dictionaries of streams, each under 4,096 bytes."""
    entries, small, small_table = [["Root Entry", 5, NONE, NONE, END, 0]], bytearray(), []

    def add(parent, children):
        before = None
        for name, content in children.items():
            entries.append(entry := [name, 1 if isinstance(content, dict) else 2, NONE, NONE, END, 0])
            (before or parent)[2 if before else 3] = len(entries) - 1
            before = entry
            if isinstance(content, dict):
                add(entry, content)
            elif content:
                entry[4:] = chain(small_table, small, content, MINI_SECTOR), len(content)

    add(entries[0], root)
    body, table = bytearray(), []
    entries[0][4:] = chain(table, body, small, SECTOR), len(small)
    small_table_start = chain(table, body, numbers(small_table), SECTOR)
    directory = chain(table, body, b"".join(directory_entry(*each) for each in entries), SECTOR)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    small_table_sectors = len(numbers(small_table)) // SECTOR
    header += struct.pack("<10I", 0, 1, directory, 0, 4096, small_table_start, small_table_sectors, END, 0, len(table))
    return header.ljust(SECTOR, b"\xff") + body + numbers([*table, 0xFFFFFFFD])


def chain(table, body, content, size):
    first, count = len(table), -(-len(content) // size)
    table += [*range(first + 1, first + count), END]
    body += bytes(content).ljust(count * size, b"\0")
    return first


def numbers(values):
    packed = struct.pack(f"<{len(values)}I", *values)
    return packed.ljust(-(-len(packed) // SECTOR) * SECTOR, b"\xff")


def directory_entry(name, kind, sibling, child, start, size):
    encoded = name.encode("utf-16-le")
    return encoded.ljust(64, b"\0") + struct.pack(
        "<HBB3I36xIQ", len(encoded) + 2, kind, 1, NONE, sibling, child, start, size
    )

from hypothesis import example, given, settings
from hypothesis import strategies as st

from thera.v1.match_pb2 import Update
from thera_games.packing import heads, number_key, varint, varints

numbers = st.integers(0, 2**31 - 1)


@settings(derandomize=True)
@given(numbers, st.lists(numbers, min_size=1, max_size=40))
@example(1, [0, 127, 128, 2**14 - 1, 2**14, 2**21 - 1, 2**21, 2**28 - 1, 2**28, 2**31 - 1])
def test_pieces_are_what_protobuf_writes(version, clocks):
    version = max(version, 1)
    packed = varints(clocks)
    pieces = [number_key(Update.VERSION_FIELD_NUMBER), varint(version)]
    pieces += heads(Update.CLOCKS_MS_FIELD_NUMBER)[len(packed)], packed
    assert b"".join(pieces) == Update(version=version, clocks_ms=clocks).SerializeToString()

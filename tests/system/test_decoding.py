import pytest
from hypothesis import given
from hypothesis import strategies as st

from thera_system.decoding import decode_text, decode_unicode, unicode_decoder

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "a=1", 'data="é"', "# Grüße, “€”\r\nweb = 'off'\r\n"])
def test_short_file_reads_as_it_was_written(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=30))
def test_any_utf_8_reads_as_it_was_written(name):
    text = f'data = "{name}"\n'
    assert decode_text(text.encode()) == text


@given(st.text("aé ßü€“”–ñ#=", max_size=30))
def test_any_cp1252_that_is_not_also_utf_8_reads_as_it_was_written(name):
    text = f'# é \ndata = "{name}"\n'
    assert decode_text(text.encode("cp1252")) == text


@pytest.mark.parametrize("data", [b"\x81\x8d\x00\xd8\x90", "owl".encode("utf-16")[:-1]])
def test_bytes_that_are_no_text_are_refused(data):
    with pytest.raises(ValueError, match="not text"):
        decode_text(data)


@pytest.mark.parametrize("encoding", UNICODE)
def test_stream_may_be_cut_inside_a_character(encoding):
    data = "help é\n".encode(encoding)
    for cut in range(4, len(data)):
        decoder = unicode_decoder(data[:cut])
        assert decoder.decode(data[:cut]) + decoder.decode(data[cut:]) == "help é\n"


def test_bad_byte_spoils_only_itself():
    assert decode_unicode(b'{"a": "\x81"}') == '{"a": "\ufffd"}'


@pytest.mark.parametrize("text", ["owl\x1a", "Zoë\x0bB", "\x1b[32mowl\x1b[0m"])
def test_a_control_character_leaves_a_file_readable(text):
    assert decode_text(text.encode()) == text

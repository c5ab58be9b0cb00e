"""Writes reference.md from the comments in protos/. Run it after changing a .proto file."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

DOCS = Path(__file__).resolve().parent
PROTOS = DOCS.parent / "protos"
PACKAGE = ".thera.v1."

# In reading order. A file that is not named here comes last.
ORDER = ["match_service", "match", "game", "player", "lobby", "tournament", "error"]

HEADING = """\
# Protocol reference

Every call, message and field of the package `thera.v1`. [The protocol](protocol.md) explains how
they fit together. `python docs/make_reference.py` writes this page from the comments in
[protos/](../protos/thera/v1), so make changes there.
"""

Address = tuple[int, ...]
"""Where a declaration is in its file's descriptor, as field numbers and indexes."""


class Section:
    """The part of the page for one .proto file."""

    def __init__(self, file: FileDescriptorProto) -> None:
        self._file = file
        self._comments = {
            tuple(location.path): location.leading_comments
            for location in file.source_code_info.location
        }

    def blocks(self) -> Iterator[str]:
        file = self._file
        yield f"## {Path(file.name).name}"
        for index, service in enumerate(file.service):
            yield from self._service(service, (file.SERVICE_FIELD_NUMBER, index))
        for index, message in enumerate(file.message_type):
            yield from self._message(message, (file.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(file.enum_type):
            yield from self._enum(enum, (file.ENUM_TYPE_FIELD_NUMBER, index))

    def _service(self, service: ServiceDescriptorProto, at: Address) -> Iterator[str]:
        yield f"### {service.name}"
        yield self._comment(at)
        for index, method in enumerate(service.method):
            sent = "stream " * method.client_streaming + link(method.input_type)
            returned = "stream " * method.server_streaming + link(method.output_type)
            yield f"#### {method.name}"
            yield f"{sent} → {returned}"
            yield self._comment((*at, service.METHOD_FIELD_NUMBER, index))

    def _message(self, message: DescriptorProto, at: Address) -> Iterator[str]:
        if message.enum_type or not all(each.options.map_entry for each in message.nested_type):
            raise NotImplementedError(f"{message.name} has a nested type.")
        yield f"### {message.name}"
        yield self._comment(at)
        rows = [
            (
                f"`{field.name}`",
                str(field.number),
                field_type(field, message),
                self._comment((*at, message.FIELD_FIELD_NUMBER, index)),
            )
            for index, field in enumerate(message.field)
        ]
        if rows:
            yield table(("Field", "Number", "Type", "Meaning"), rows)
        for index, oneof in enumerate(message.oneof_decl):
            if comment := self._comment((*at, message.ONEOF_DECL_FIELD_NUMBER, index)):
                yield f"Oneof `{oneof.name}`: {comment}"

    def _enum(self, enum: EnumDescriptorProto, at: Address) -> Iterator[str]:
        yield f"### {enum.name}"
        yield self._comment(at)
        rows = [
            (f"`{value.name}`", str(value.number), self._comment((*at, enum.VALUE_FIELD_NUMBER, i)))
            for i, value in enumerate(enum.value)
        ]
        yield table(("Value", "Number", "Meaning"), rows)

    def _comment(self, at: Address) -> str:
        paragraphs = self._comments.get(at, "").split("\n\n")
        text = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        return re.sub(r"([*|<\\])", r"\\\1", text)


def link(type_name: str) -> str:
    name = type_name.removeprefix(PACKAGE)
    return type_name.lstrip(".") if name == type_name else f"[{name}](#{name.lower()})"


def field_type(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for entry in message.nested_type:
        if field.type_name.endswith(f".{message.name}.{entry.name}"):
            return "map of " + " to ".join(field_type(part, entry) for part in entry.field)
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = link(field.type_name) if field.type_name else scalar
    if field.label == field.LABEL_REPEATED:
        return f"repeated {name}"
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, in oneof `{message.oneof_decl[field.oneof_index].name}`"
    return name


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row).replace("\n\n", " ") + " |" for row in (heads, *rows)]
    lines.insert(1, "|---" * len(heads) + "|")
    return "\n".join(lines)


def read_protos() -> list[FileDescriptorProto]:
    names = sorted(path.relative_to(PROTOS).as_posix() for path in PROTOS.rglob("*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "image")
        flags = ["-I.", "--include_source_info", f"--descriptor_set_out={image}"]
        command = [sys.executable, "-m", "grpc_tools.protoc", *flags, *names]
        subprocess.run(command, cwd=PROTOS, check=True)
        files = FileDescriptorSet.FromString(image.read_bytes()).file
    places = {f"thera/v1/{name}.proto": place for place, name in enumerate(ORDER)}
    return sorted(files, key=lambda file: (places.get(file.name, len(places)), file.name))


def render() -> str:
    files = read_protos()
    contents = [
        (
            f"[{(name := Path(file.name).name)}](#{name.replace('.', '')})",
            ", ".join(link(PACKAGE + m.name) for service in file.service for m in service.method),
        )
        for file in files
    ]
    blocks = [block for file in files for block in Section(file).blocks()]
    return "\n\n".join([HEADING.strip(), table(("File", "Calls"), contents), *blocks]) + "\n"


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(render(), encoding="utf-8")

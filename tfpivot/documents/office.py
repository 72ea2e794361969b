"""The zip archive of an Office file. Parts that are not asked for stay as they are."""

import io
import zipfile
import zlib

from tfpivot.documents.limits import MAX_UNZIPPED_BYTES
from tfpivot.documents.xml_trees import Element, XmlFile
from tfpivot.errors import UserError

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class Package:
    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                # zipfile gives no more of an entry than the size that it states.
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNZIPPED_BYTES:
                    raise UserError(
                        f"{name}: it unzips to over {MAX_UNZIPPED_BYTES // 10**6} MB. Split it."
                    )
                self.parts: dict[str, bytes | XmlFile] = {
                    entry.filename: archive.read(entry) for entry in archive.infolist()
                }
        except (*_ZIP_ERRORS, ValueError) as error:
            raise unreadable(name, error) from None

    def root(self, path: str) -> Element:
        """Changes to it are written."""
        part = self.parts[path]
        if isinstance(part, bytes):
            part = self.parts[path] = XmlFile(f"{self._name} ({path})", part)
        return part.root

    def __bytes__(self) -> bytes:
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for path, part in self.parts.items():
                # With no date, as Office writes them, so that equal drafts are equal files.
                archive.writestr(zipfile.ZipInfo(path), bytes(part), zipfile.ZIP_DEFLATED)
        return output.getvalue()


def unreadable(name: str, reason: object) -> UserError:
    return UserError(
        f"{name}: not a readable Office file ({reason}). Save it again as .docx or .xlsx, without "
        "a password."
    )

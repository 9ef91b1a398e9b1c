"""The one way to load templates, so that all of them escape client text."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket


class _CompiledTemplates(FileSystemBytecodeCache):
    """Jinja's private folder for this user. A compiled template holds nothing of a client's."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full or cleared folder only costs time
            super().dump_bytecode(bucket)


@cache
def templates_of(package: str) -> Environment:
    """Give the templates in a package's folder `templates`."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # there is no folder that is safe to write in
        templates.bytecode_cache = _CompiledTemplates(pattern=f"ledgertrace-{version('ledgertrace')}-%s")
    return templates

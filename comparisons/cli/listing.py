"""`exactzoo list`."""

import argparse
import json

from ..cases.catalogue import ENTRIES, cases
from ..lessons.engine.course import LESSONS
from ..samplers.gallery import FAULTS
from ..samplers.registry import GALLERY, NAMED, sampler_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--tag", action="append", default=[], help="only cases with this tag")


def run(args: argparse.Namespace) -> int:
    entries, installed = (
        [ENTRIES[name] for name in cases(*args.tag)],
        sampler_names(installed=True, gallery=True),
    )
    if args.json:
        listing = {
            "cases": [
                {"name": e.name, "family": e.family, "tags": e.tags, "why": e.why} for e in entries
            ],
            "samplers": [
                {"name": name, "summary": adapter.summary, "installed": name in installed}
                for name, adapter in (NAMED | GALLERY).items()
            ],
            "lessons": [{"name": name, "question": question} for name, question in LESSONS.items()],
        }
        print(json.dumps(listing, indent=1))
        return 0
    tags = sorted({tag for entry in ENTRIES.values() for tag in entry.tags})
    sections = {"Cases": {entry.name: entry.why for entry in entries}}
    if not args.tag:
        sections |= {
            "Samplers": {
                name: adapter.summary
                + ("" if name in installed else f" (needs `pip install {adapter.package}`)")
                for name, adapter in NAMED.items()
            },
            "Faulty samplers (each has a twin, correct-NAME)": {
                f"faulty-{name}": f"{fault.summary}; try {fault.case}"
                for name, fault in FAULTS.items()
            },
            "Lessons": LESSONS,
        }
    for title, rows in sections.items():
        print(title, *(f"  {name:<33}{text}" for name, text in rows.items()), "", sep="\n")
    print(f"Select cases with --tag: {', '.join(tags)}")
    return 0

"""Errors beside the peers, on single inputs and on streams, and how far confidence can be trusted.

It builds a suite of real legacy files from Debian's packages, which takes apt-get and over 1 GB of
downloads the first time. `--data` adds the suites that docs/accuracy.md describes.
"""

import argparse
import base64
import statistics
from pathlib import Path

from peers import PEERS, glue_line
from suites import (
    debian_suites,
    is_right,
    is_same_text,
    read_jsonl,
    read_suites,
    read_whole,
    read_wild,
)
from workloads import print_table

import stream_detect as sd
from training import streams

PACKET = 1460
#: High bytes.
AMPLE_EVIDENCE = 100
BANDS = (0, 0.5), (0.5, 0.9), (0.9, 0.99), (0.99, 1.01)


def decoded(data, **hints):
    decoder = sd.Decoder(**hints)
    try:
        pieces = [decoder.feed(data[at : at + PACKET]) for at in range(0, len(data), PACKET)]
        return "".join(pieces) + decoder.close()
    except sd.BinaryDataError:
        return None


def report_errors(title, suites, results, peers, total=None):
    """The Decoder is judged on its text, with no allowances."""
    rows = [
        [
            name,
            len(cases),
            sum(not is_right(case, results[case].encoding) for case in cases),
            sum(decoded(case.data) != case.text_without_bom for case in cases),
            *(
                sum(not is_right(case, peer(case.data)) for case in cases)
                for peer in peers.values()
            ),
        ]
        for name, cases in suites.items()
    ]
    if total:
        rows.append([total, *map(sum, list(zip(*rows, strict=True))[1:])])
    print_table(title, ["Suite", "Cases", "detect", "Decoder", *peers], rows)


def report_whole_files(suites):
    """Each file is in one encoding. Only those with plenty of evidence are expected to be sure."""

    def row(name, cases):
        read = [(case, sd.read(case.data)) for case in cases]
        split = sum(len(document.encodings) > 1 for _, document in read)
        wrong = sum(not is_same_text(case, document.text) for case, document in read)
        ample = [document for case, document in read if high_bytes(case.data) >= AMPLE_EVIDENCE]
        doubted = sum(document.result.confidence < 0.99 for document in ample)
        return name, f"{len(cases):,}", wrong, split, f"{doubted} of {len(ample):,}"

    header = ["Suite", "Files", "Wrong", "Split", "Under 0.99"]
    print_table("Whole files in one encoding", header, [row(*suite) for suite in suites.items()])


def high_bytes(data):
    return len(data.translate(None, bytes(range(128))))


def stream_rows(cases):
    for name, suite in streams.assemble((case.data, case.encoding) for case in cases).items():
        lines = [line for stream in suite for line in stream.lines]
        wrong = [len(streams.wrong_lines(stream)) for stream in suite]
        by_glue = sum(glue_line(data) != text for data, text in lines)
        shares = (f"{count:,} ({count / len(lines):.2%})" for count in (sum(wrong), by_glue))
        yield name, len(suite), f"{len(lines):,}", *shares, max(wrong)


def report_streams(real):
    header = ["Suite", "Streams", "Lines", "Decoder", "Glue", "Our most in a stream"]
    for name in "wild", "Debian held out":
        if name in real:
            print_table(f"Wrong lines in streams made of {name}", header, stream_rows(real[name]))


def is_fault_mended(fault):
    """The text is exact, or has each part that must be kept; for some, doubt will do instead."""
    decoder = sd.Decoder(content_type=fault["content_type"])
    try:
        text = decoder.feed(base64.b64decode(fault["b64"])) + decoder.close()
    except sd.BinaryDataError:
        return False
    if fault.get("or_unsure") and decoder.result.confidence < 0.9:
        return True
    if decoder.result.confidence < fault.get("least_confidence", 0):
        return False
    if "text" in fault:
        return text == fault["text"]
    return all(part in text for part in fault["keeps"])


def report_confidence(suites, results):
    def band(cases, low, high):
        inside = [case for case in cases if low <= results[case].confidence < high]
        wrong = sum(not is_right(case, results[case].encoding) for case in inside)
        return f"{wrong} of {len(inside):,} ({len(inside) / len(cases):.1%})"

    print_table(
        "Wrong answers by confidence, with each band's share of the answers",
        ["Suite", *(f"{low} to {min(high, 1)}" for low, high in BANDS)],
        [[name, *(band(cases, *ends) for ends in BANDS)] for name, cases in suites.items()],
    )


def early_answer(case, step=8):
    """If a Prober stops early: after how many high bytes, and whether it read those rightly."""
    prober = sd.Prober()
    for end in range(step, len(case.data) + step, step):
        if prober.feed(case.data[end - step : end]) is sd.ProbingState.ITS_ME:
            seen = case.data[:end]
            text, truth = (
                seen.decode(name, "ignore").removeprefix("\ufeff")
                for name in (prober.result.encoding, case.encoding or "ascii")
            )
            is_kin = is_right(case, prober.result.encoding)
            return high_bytes(seen), text == truth or is_kin
    return None


def report_others(folder, suites, results):
    early = {name: [*filter(None, map(early_answer, cases))] for name, cases in suites.items()}
    everywhere = [right for answers in early.values() for _, right in answers]
    misread = f"{everywhere.count(False)} of {len(everywhere):,}"
    median = statistics.median(count for count, _ in early["files"])
    web = suites["web-256"]
    languages = sum(results[case].language == case.language for case in web) / len(web)
    reports = read_jsonl(folder / "reports.jsonl")
    exact = 0
    for report in reports:
        size = report["prefix_ascii_bytes"]
        prefix = ("2027-01-01 09:00:00 INFO worker idle\n" * size)[-size:] if size else ""
        data = prefix.encode() + base64.b64decode(report["b64"])
        exact += decoded(data, content_type=report["content_type"]) == prefix + report["text"]
    faults = read_jsonl(folder / "faults.jsonl")
    failed = [fault["id"] for fault in faults if not is_fault_mended(fault)]
    rows = [
        ["`ITS_ME` answers that misread the bytes so far", misread],
        ["High bytes before `ITS_ME` on `files`, median", f"{median:.0f}"],
        ["`language` right on `web-256`", f"{languages:.1%}"],
        ["`reports` that a `Decoder` reads exactly", f"{exact} of {len(reports)}"],
        ["`faults` that a `Decoder` passes", f"{len(faults) - len(failed)} of {len(faults)}"],
        ["The kinds of `faults` that it fails", ", ".join(dict.fromkeys(failed)) or "none"],
    ]
    print_table("Other measures", ["Measure", "Result"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the other suites")
    parser.add_argument("--no-debian", action="store_true", help="download nothing")
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    args = parser.parse_args()
    if args.no_debian and not args.data:
        parser.error("--no-debian leaves nothing to measure without --data")
    peers = {} if args.no_peers else PEERS
    snippets = read_suites(args.data) if args.data else {}
    real = {**read_wild(args.data), "files": snippets.pop("files")} if args.data else {}
    real |= {} if args.no_debian else debian_suites()
    everything = real | snippets
    results = {case: sd.detect(case.data) for cases in everything.values() for case in cases}

    report_errors("Errors on real files", real, results, peers)
    short = {name: cases for name, cases in real.items() if "lines" in name}
    if args.data:
        report_errors("Errors on snippets", snippets, results, peers, total="all snippets")
        short["all snippets"] = [case for cases in snippets.values() for case in cases]
    whole = {name: real[name] for name in ("wild", "Debian held out") if name in real}
    report_whole_files(read_whole(args.data) | whole if args.data else whole)
    report_streams(real)
    report_confidence(short, results)
    if args.data:
        report_others(args.data, {"files": real["files"], **snippets}, results)


if __name__ == "__main__":
    main()

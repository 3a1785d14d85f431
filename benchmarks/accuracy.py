"""Errors on the test suites, beside the peers, and the other measures of being right."""

import argparse
import base64
import statistics
from pathlib import Path

from peers import PEERS
from suites import is_right, read_jsonl, read_suites
from workloads import print_table

import stream_detect as sd

PACKET = 1460
LENGTHS = (16, 64, 256, 1024)


def decoded(data, **hints):
    decoder = sd.Decoder(**hints)
    try:
        pieces = [decoder.feed(data[at : at + PACKET]) for at in range(0, len(data), PACKET)]
        return "".join(pieces) + decoder.close()
    except sd.BinaryDataError:
        return None


def count_errors(suites, results):
    """By suite, then by column. The Decoder is judged on its text, with no allowances."""
    errors = {}
    for name, cases in suites.items():
        wrong = [case for case in cases if not is_right(case, results[case].encoding)]
        errors[name] = {
            "Cases": len(cases),
            "detect": len(wrong),
            "held out": sum(case.is_held_out for case in wrong),
            "Decoder": sum(
                decoded(case.data) != (case.text and case.text.removeprefix("\ufeff"))
                for case in cases
            ),
        }
        peers = {
            peer: sum(not is_right(case, detect(case.data)) for case in cases)
            for peer, detect in PEERS.items()
        }
        errors[name] |= {"best peer": min(peers.values()), **peers}
    snippets = [row for name, row in errors.items() if name != "files"]
    errors["all snippets"] = {key: sum(row[key] for row in snippets) for key in snippets[0]}
    return errors


def report_confidence(snippets, results):
    rows = []
    for low, high in (0, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1.01):
        cases = [case for case in snippets if low <= results[case].confidence < high]
        wrong = sum(not is_right(case, results[case].encoding) for case in cases)
        expected = sum(1 - results[case].confidence for case in cases)
        share = f"{len(cases) / len(snippets):.1%}"
        rows.append([f"{low} to {min(high, 1)}", len(cases), share, wrong, f"{expected:.0f}"])
    print_table("Confidence", ["Confidence", "Answers", "Share", "Wrong", "Expected wrong"], rows)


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
            return sum(byte > 127 for byte in seen), text == truth or is_kin
    return None


def report_others(folder, suites, results):
    early = {name: [*filter(None, map(early_answer, cases))] for name, cases in suites.items()}
    everywhere = [right for answers in early.values() for _, right in answers]
    misread = f"{everywhere.count(False)} of {len(everywhere):,}"
    median = statistics.median(high_bytes for high_bytes, _ in early["files"])
    web = suites["web-256"]
    languages = sum(results[case].language == case.language for case in web) / len(web)
    reports = read_jsonl(folder / "reports.jsonl")
    exact = 0
    for report in reports:
        size = report["prefix_ascii_bytes"]
        prefix = ("2027-01-01 09:00:00 INFO worker idle\n" * size)[-size:] if size else ""
        data = prefix.encode() + base64.b64decode(report["b64"])
        exact += decoded(data, content_type=report["content_type"]) == prefix + report["text"]
    rows = [
        ["`ITS_ME` answers that misread the bytes so far", misread],
        ["High bytes before `ITS_ME` on `files`, median", f"{median:.0f}"],
        ["`language` right on `web-256`", f"{languages:.1%}"],
        ["Reported kinds of input exact through `Decoder`", f"{exact} of {len(reports)}"],
    ]
    print_table("Other measures", ["Measure", "Result"], rows)


def plot(errors, path):
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for panel, kind in zip(panels, ("web", "rare"), strict=True):
        rows = [errors[f"{kind}-{length}"] for length in LENGTHS]
        for tool in "detect", *PEERS:
            rates = [100 * row[tool] / row["Cases"] for row in rows]
            panel.plot(LENGTHS, rates, "o-", label="stream_detect" if tool == "detect" else tool)
        panel.set(title=f"{kind} encodings", xlabel="bytes", xscale="log")
        panel.set_yscale("symlog", linthresh=0.1)
        panel.set_xticks(LENGTHS, LENGTHS)
    panels[0].set(ylabel="errors (%)", ylim=(-0.01, 120))
    panels[0].set_yticks([0, 0.1, 1, 10, 100], ["0", "0.1", "1", "10", "100"])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the suites")
    parser.add_argument("--plot", type=Path, help="draw errors against length into this file")
    parser.add_argument("--errors", action="store_true", help="list our errors, but the held out")
    args = parser.parse_args()
    suites = read_suites(args.data)
    results = {case: sd.detect(case.data) for cases in suites.values() for case in cases}
    if args.errors:
        for case, result in results.items():
            if not (case.is_held_out or is_right(case, result.encoding)):
                print(case.encoding, result[:3], case.origin or repr(case.text))
        return
    errors = count_errors(suites, results)
    print_table(
        "Errors",
        ["Suite", *errors["files"]],
        [[name, *row.values()] for name, row in errors.items()],
    )
    snippets = [case for name, cases in suites.items() if name != "files" for case in cases]
    report_confidence(snippets, results)
    report_others(args.data, suites, results)
    if args.plot:
        plot(errors, args.plot)


if __name__ == "__main__":
    main()

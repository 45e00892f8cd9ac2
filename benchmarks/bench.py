"""What the tables share."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import passerby


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    tools: Path
    peer_python: str | None
    csrt_python: str | None

    def sequences(self, name):
        return sorted(path.parent for path in (self.data / name).glob("*/seqinfo.ini"))

    def track(self, name, detections="det", **options):
        """Track a set, with re-entry only on dance. Gives the scores, and each sequence's run.json."""
        out, records = self.work / f"{name}-{detections}-{options.get('method', 'auto')}", []
        options = {"reentry": name == "dance", "format": "mot", "overwrite": True, "report": False} | options
        for sequence in self.sequences(name):
            passerby.track(sequence, out / sequence.name, detections=detections, **options)
            (out / sequence.name / f"{sequence.name}.txt").replace(out / f"{sequence.name}.txt")
            records.append(json.loads((out / sequence.name / "run.json").read_text()))
        return passerby.eval(self.data / name, out)["ALL"] | {"folder": out}, records

    def tool(self, python, script, *arguments):
        return subprocess.check_output([python, self.tools / script, *arguments], text=True, stderr=subprocess.DEVNULL)


def columns(scores, *names):
    return {name: scores[name] for name in names or ("HOTA", "IDF1", "IDSW")}


def seconds(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def command(*arguments):
    """Run the passerby command in a process of its own. Gives its seconds, and its peak memory in MB."""
    report = "atexit.register(lambda: print(open('/proc/self/status').read()))"
    script = f"import atexit, passerby.cli; {report}; passerby.cli.main()"
    began = time.perf_counter()
    status = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True)
    return time.perf_counter() - began, int(status.split("VmHWM:")[1].split()[0]) / 1024

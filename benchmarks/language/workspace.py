"""A split's files, and the questions put to its maps."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter

from splits import Split
from truth import load_truth

from mavscout.runs import open_search


@dataclass
class Workspace:
    split: Split
    folder: Path
    """For the maps and the results."""
    scenes: Path
    low_threshold: float
    """For the curves and the calibration; 0 leaves them out, and halves the questions."""
    resume: bool
    """Whether the answers of an earlier run stand. Without it, each question is asked afresh."""

    def scene(self, flight):
        return self.scenes / f"{flight.name}.glb"

    def truth(self, flight):
        return load_truth(self.scene(flight))

    def ask(self, name, text):
        """A row with the map's `findings` by default, and its `weak` ones too, down to the low threshold."""
        answer = self._answer(name, text, None)
        weak = self._answer(name, text, self.low_threshold)["findings"] if self.low_threshold else []
        return {"map": name, "text": text, "seconds": answer["seconds"], "findings": answer["findings"], "weak": weak}

    def save(self, step, rows):
        """As a JSON list, a row a line."""
        lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
        (self.folder / f"{step}.json").write_text(f"[\n{lines}\n]\n", "utf-8")

    def saved(self, step):
        path = self.folder / f"{step}.json"
        return json.loads(path.read_text("utf-8")) if path.exists() else []

    def _answer(self, name, text, threshold):
        key = name, text, threshold
        if key not in self._answers:
            self._answers[key] = _search(self.folder / name, text, threshold)
            with (self.folder / "answers.jsonl").open("a") as log:
                print(json.dumps([key, self._answers[key]]), file=log)
        return self._answers[key]

    @cached_property
    def _answers(self):
        path = self.folder / "answers.jsonl"
        if not self.resume:
            path.unlink(missing_ok=True)
        lines = path.read_text().splitlines() if path.exists() else []
        return {tuple(key): answer for key, answer in map(json.loads, lines)}


def _search(folder, text, threshold):
    settings = {"perception": {"threshold": threshold}} if threshold else None
    started = perf_counter()
    findings = open_search(folder, text, settings).findings()
    seconds = perf_counter() - started
    return {"seconds": round(seconds, 3), "findings": [_entry(finding) for finding in findings]}


def _entry(finding):
    return {"position": [round(float(x), 3) for x in finding.position], "score": round(float(finding.score), 4)}

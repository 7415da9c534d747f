import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def test_the_tutorials_commands_run(tmp_path):
    script = "".join(re.findall(r"^```sh\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.DOTALL | re.MULTILINE))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    process = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    accuracies = re.findall(r"^(?:cross-validated )?accuracy +([\d.]+)%", process.stdout, re.MULTILINE)
    assert (len(accuracies), min(map(float, accuracies)) > 85) == (3, True)
    (label,) = re.findall(r"^new/unknown.png +(\w+)", process.stdout, re.MULTILINE)
    assert label in process.stdout.splitlines()  # from onnxruntime
    assert re.findall(r"^checked/(\w+)/0.png +(\w+)", process.stdout, re.MULTILINE) == [
        ("hole", "anomalous"),
        ("good", "good"),
    ]
    assert float(re.search(r"^AUROC +([\d.]+)", process.stdout, re.MULTILINE)[1]) > 0.95
    assert process.stdout.splitlines()[-1] == "reject"
    assert {"digits.archc", "digits.onnx", "out.csv", "report.html"} <= {path.name for path in tmp_path.iterdir()}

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
    fitted, evaluated = re.findall(r"^(?:cross-validated )?accuracy +([\d.]+)%", process.stdout, re.MULTILINE)
    assert min(float(fitted), float(evaluated)) > 85
    (label,) = re.findall(r"^new/unknown.png +(\w+)", process.stdout, re.MULTILINE)
    assert process.stdout.splitlines()[-1] == label  # from onnxruntime
    assert {"digits.archc", "digits.onnx", "out.csv", "report.html"} <= {path.name for path in tmp_path.iterdir()}

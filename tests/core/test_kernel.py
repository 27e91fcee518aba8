import subprocess
import sys


def test_a_cached_kernel_follows_an_edit_to_a_helper_in_another_file(tmp_path):
    header = "from mavscout.core.kernel import inline, kernel\n"
    (tmp_path / "user.py").write_text(f"{header}from helper import value\n@kernel\ndef use():\n    return value()\n")
    for value in 1, 22:
        (tmp_path / "helper.py").write_text(f"{header}@inline\ndef value():\n    return {value}\n")
        script = f"import sys; sys.path.append({str(tmp_path)!r}); import user; print(user.use())"
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{value}\n"
    assert list(tmp_path.glob("__pycache__/user.*.nbi"))

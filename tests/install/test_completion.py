"""The installed bash completion, called as bash calls it."""

import pytest

from support.cli import BUILD_DIR
from support.installing import output_of

DRIVER = """
source "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
function=$(complete -p "${1##*/}" | sed -E 's/.* -F ([^ ]+) .*/\\1/')
"$function" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


@pytest.fixture
def offers(stage):
    def complete(line):
        program, *words = line.replace("=", " = ").split(" ")
        script = next(stage.rglob(f"bash-completion/completions/{program}"))
        return output_of("bash", "-c", DRIVER, script, BUILD_DIR / program, *words).split()

    return complete


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("weft de", ["decode"]),
        ("weft help ins", ["inspect"]),
        ("weft --v", ["--version"]),
        ("weft decode model --be", ["--beams"]),
        ("weft run model --be", []),
        ("weft run model --format ", ["npy", "pb"]),
        ("weft run model --format=p", ["pb"]),
        ("weft edit e", ["externalize", "embed"]),
        ("weft edit embed e", []),
        ("weft run ", []),
        ("weft nonsense --", []),
        ("weftd --c", ["--config", "--check"]),
    ],
)
def test_commands_flags_and_choices(offers, line, expected):
    assert offers(line) == expected


def test_sections_come_from_the_named_file(offers, tmp_path):
    file = tmp_path / "weft.ini"
    file.write_text("[session vad]\n;[session old]\n [Session asr]\r\n[decoder translate]\n")
    assert offers(f"weft run --config {file} --session ") == ["vad", "asr"]
    assert offers(f"weft decode --config={file} --decoder t") == ["translate"]

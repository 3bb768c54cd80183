"""The man page and the completions hold every command and option that --help does."""

import shutil
import unittest

from program import WARPSIGHT, ProgramTest


class Reference(ProgramTest):
    def generated(self, what: str) -> str:
        text = self.output_of(WARPSIGHT, "--generate", what)
        (self.folder / what).write_text(text)
        return text

    def bash_offers(self, *words: str) -> list[str]:
        script = """source ./bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _warpsight "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        return self.output_of("bash", "-c", script, "bash", "warpsight", *words).split()

    def test_the_man_page_has_a_section_for_each_command(self) -> None:
        page = self.generated("man").replace("\\&", "").replace("\\-", "-")
        sections = {part.split()[0]: part for part in page.split("\n.SS ")[1:]}
        for command, flags in self.flags_by_command().items():
            for flag in flags - {"--help"}:
                self.assertIn(flag, sections[command])
        if shutil.which("groff"):
            self.assertEqual(self.execute("groff", "-k", "-man", "-ww", "-z", "man").stderr, "")

    def test_bash(self) -> None:
        self.generated("bash")
        for command, flags in self.flags_by_command().items():
            self.assertIn(command, self.bash_offers(""))
            self.assertEqual(set(self.bash_offers(command, "--")), flags)
        self.assertEqual(self.bash_offers("table", "trace", "--format", "t"), ["text", "torch"])
        self.assertEqual(self.bash_offers("--generate", "z"), ["zsh"])
        self.assertEqual(self.bash_offers("table", "t"), [], "bash then offers files")

    @unittest.skipUnless(shutil.which("fish"), "fish is not installed")
    def test_fish(self) -> None:
        self.generated("fish")
        script = "source ./fish; complete -C 'warpsight table --format to'"
        self.assertEqual(self.output_of("fish", "--no-config", "-c", script).split()[0], "torch")

    @unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
    def test_zsh(self) -> None:
        self.assertIn("--fail-if-slower[", self.generated("zsh"))
        self.output_of("zsh", "-n", "./zsh")


if __name__ == "__main__":
    unittest.main()

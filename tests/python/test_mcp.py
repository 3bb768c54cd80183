"""The MCP server, as the official SDK's client sees it."""

import asyncio
import os
import shutil
import unittest
from collections.abc import Awaitable, Callable
from pathlib import Path

from installed import AFTER, BEFORE, COMMANDS, GPU, Case, write_trace
from mcp import Client, StdioServerParameters


class Asker:
    """Counts all that the server sends."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.bytes = 0

    async def __call__(self, tool: str, *, fails: bool = False, **arguments: object) -> str:
        result = await self.client.call_tool(tool, arguments)
        self.bytes += len(result.model_dump_json(exclude_none=True).encode())
        (content,) = result.content
        assert bool(result.is_error) == fails, f"{tool} {arguments}: {content.text}"
        return content.text


class Server(Case):
    def setUp(self) -> None:
        super().setUp()
        self.inside = self.folder / "profiles"
        self.inside.mkdir()

    def talk(self, conversation: Callable[[Asker], Awaitable[None]]) -> None:
        async def connect() -> None:
            server = StdioServerParameters(
                command=str(COMMANDS / "warpsight-mcp"), args=["profiles"], env=self.environment
            )
            async with Client(server) as client:
                await conversation(Asker(client))

        asyncio.run(connect())

    def test_a_slow_loader_is_found_in_under_20_kb(self) -> None:
        program = "from loop import train; train(15, padding=600_000)"
        output = self.inside / "run.warpsight"
        self.execute(
            COMMANDS / "warpsight", "record", "-o", output, "--", COMMANDS / "python", "-c", program
        )

        async def conversation(ask: Asker) -> None:
            tools = await ask.client.list_tools()
            ask.bytes += len(tools.model_dump_json(exclude_none=True).encode())
            self.assertTrue(all(tool.annotations.read_only_hint for tool in tools.tools))
            self.assertIn("run.warpsight", await ask("list_files"))
            self.assertRegex(
                await ask("analyze", file="run.warpsight"), r"(?is)data.?load.*pad_rows"
            )
            self.assertIn("pad_rows", await ask("tree", file="run.warpsight", filter="pad_rows"))
            self.assertLess(ask.bytes, 20_000)

        self.talk(conversation)

    def test_every_tool_answers_briefly(self) -> None:
        for sample in (GPU, BEFORE):
            shutil.copy(sample, self.inside)

        async def conversation(ask: Asker) -> None:
            for tool, arguments in {
                **dict.fromkeys(
                    ("info", "analyze", "tree", "layers", "roofline", "memory", "path"), {}
                ),
                "table": {"by": "shape", "limit": 10**6},
                "kernel": {"pattern": "gemm"},
                "what_if": {"graphs": True},
                "sql": {"query": "select * from events", "limit": 10**6},
            }.items():
                answer = await ask(tool, file=GPU.name, **arguments)
                self.assertTrue(20 < len(answer.encode()) < 6200, f"{tool}: {answer}")
                self.assertEqual("[Cut: " in answer, "limit" in arguments, tool)
            misspelt = await ask("what_if", fails=True, file=GPU.name, graphs=True, speedup="a=2")
            self.assertIn("no 'speedup'", misspelt)
            # A file that has changed is read again.
            for sample, verdict in ((AFTER, "faster"), (BEFORE, "No ")):
                shutil.copy(sample, self.inside / "new.json.gz")
                self.assertIn(verdict, await ask("diff", before=BEFORE.name, after="new.json.gz"))

        self.talk(conversation)

    def test_it_reads_only_inside_its_folders_and_writes_nothing(self) -> None:
        secret = self.folder / "profiles-private" / "secret.json"
        secret.parent.mkdir()
        write_trace(secret, "classified")
        for name in ("own.json", "--help", "host:trace.json", "job/0.json", "ranks.warpsight"):
            (self.inside / name).parent.mkdir(exist_ok=True)
            write_trace(self.inside / name, "public")
        for name in ("link.json", "job/1.json", "ranks.rank1.warpsight"):
            (self.inside / name).symlink_to(secret)
        (self.inside / "door").symlink_to(secret.parent)
        os.mkfifo(self.inside / "pipe")
        # It stands in for ssh, to show that nothing starts it.
        Path("ssh").write_text(f"#!/bin/sh\n: >{self.folder}/ssh-was-run\n")
        Path("ssh").chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{os.environ['PATH']}"
        files = set(self.folder.rglob("*"))

        async def conversation(ask: Asker) -> None:
            for name in (
                *(str(secret), "../profiles-private/secret.json", "..", "link.json"),
                *("door", "door/secret.json", "door/../profiles-private", "job", "ranks.warpsight"),
                *("-", "--captured=" + str(secret), "host:" + str(secret), "pipe", "a\0b"),
            ):
                await ask("table", file=name, fails=True)
                await ask("diff", before="own.json", after=name, fails=True)
            await ask("list_files", folder="door", fails=True)
            self.assertNotRegex(await ask("list_files"), "secret|link")
            for name in ("--help", "host:trace.json", "job/0.json", "job/../own.json"):
                self.assertIn("public", await ask("table", file=name))
            for option in ("--report=new.md", f"--captured={secret}"):
                answer = await ask("kernel", file="own.json", pattern=option, fails=True)
                self.assertIn("it holds no kernels", answer)
                await ask("table", file="own.json", run=option, fails=True)
            for query in (
                f"attach '{self.inside}/new.db' as other",
                f"vacuum into '{self.inside}/new.db'",
                "select writefile('new.txt', 'x')",
                f"select readfile('{secret}')",
                "select load_extension('libm.so.6')",
                "select 1; delete from events",
            ):
                await ask("sql", file="own.json", query=query, fails=True)

        self.talk(conversation)
        self.assertEqual(set(self.folder.rglob("*")), files)


if __name__ == "__main__":
    unittest.main()

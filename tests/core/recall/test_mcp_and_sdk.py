"""The real clients: MCP over stdio, and the SDK's tool runner over a mock transport."""

import json
import os
import signal
import subprocess

import anthropic
import httpx2
from mcp import Client, StdioServerParameters

from saidonce.core.recall.sdk_tool import MemoryTool
from support.programs import SAIDONCE


async def test_an_mcp_client_recalls_and_proposes(recall, review, project):
    server = StdioServerParameters(command=SAIDONCE, args=["mcp"], env=dict(os.environ), cwd=project)
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return "error: " * result.is_error + result.content[0].text

        assert len((await client.list_tools()).tools) == 5
        assert "/memories/testing.md" in await call("list_memory")
        assert "Run the relevant tests" in await call("read_memory", path="/memories/testing.md")
        assert await call("search_memory", query="npm") == "- Use pnpm, not npm. (Only for web/**.)"
        refusal = await call("read_memory", path="/memories/../state/ledger.jsonl")
        assert refusal.startswith("error: ")
        assert "outside /memories" in refusal
        assert "review queue" in await call("propose_rule", text="Sign each tag.")
        assert await call("search_memory", query="sign a tag") == "No approved rule fits."
        review.accept(review.queue()[0].proposal)
        assert await call("search_memory", query="sign a tag") == "- Sign each tag."
        assert "review queue" in await call("report_critique", critique="Never leave debug prints in the code.")
    assert "debug prints" in review.queue()[0].proposal.evidence[0].quote


def test_the_sdks_tool_runner_drives_all_six_commands(recall, review):
    testing = "/memories/testing.md"
    commands = [
        {"command": "view", "path": "/memories"},
        {"command": "view", "path": testing, "view_range": [3, -1]},
        {"command": "create", "path": "/memories/tone.md", "file_text": "- Be brief.\n"},
        {"command": "str_replace", "path": testing, "old_str": "relevant", "new_str": "affected"},
        {"command": "insert", "path": testing, "insert_line": 3, "insert_text": "- Mock the clock.\n"},
        {"command": "delete", "path": "/memories/git.md"},
        {"command": "rename", "old_path": "/memories/dependencies.md", "new_path": "/memories/tools.md"},
        {"command": "create", "path": "/etc/cron.d/x", "file_text": "x"},
        {"command": "create", "path": "/memories/x.md"},
        {"command": "insert", "path": testing, "insert_line": "top", "insert_text": "x"},
    ]
    script, results = iter(commands), []

    def answer(request):
        last = json.loads(request.content)["messages"][-1]["content"]
        results.extend(last if isinstance(last, list) else [])
        command = next(script, None)
        use = {"type": "tool_use", "id": f"t{len(results)}", "name": "memory", "input": command}
        content, reason = ([use], "tool_use") if command else ([{"type": "text", "text": "Done."}], "end_turn")
        message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content}
        return httpx2.Response(
            200, json=message | {"stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}
        )

    mock = httpx2.Client(transport=httpx2.MockTransport(answer))
    client = anthropic.Anthropic(api_key="dummy", base_url="http://127.0.0.1:9", http_client=mock)
    before = review.rules()
    client.beta.messages.tool_runner(
        model="m", max_tokens=100, tools=[MemoryTool(recall)], messages=[{"role": "user", "content": "Go."}]
    ).until_done()

    replies = [str(result["content"]) for result in results]
    assert testing in replies[0]
    assert replies[1].endswith("     3\t- Run the relevant tests before calling a change done.")
    assert all("review queue" in reply for reply in replies[2:7])
    assert [bool(result.get("is_error")) for result in results] == [False] * 7 + [True] * 3
    assert "`insert_line`" in replies[-1]
    assert sorted(entry.proposal.action for entry in review.queue()) == ["add", "add", "replace", "replace", "retire"]
    assert review.rules() == before


def test_the_mcp_server_ends_on_a_signal_while_its_client_is_silent():
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipe = subprocess.PIPE
    with subprocess.Popen([SAIDONCE, "mcp"], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "saidonce" in server.stdout.readline()
        server.terminate()
        assert (server.wait(30), server.stderr.read()) == (-signal.SIGTERM, "")


async def test_the_mcp_server_starts_despite_a_bad_config_and_names_it(config):
    config.places.state.mkdir()
    config.places.config_file.write_text("distiller =")
    async with Client(StdioServerParameters(command=SAIDONCE, args=["mcp"], env=dict(os.environ))) as client:
        assert "not valid TOML" in (await client.call_tool("list_memory", {})).content[0].text
        config.places.config_file.unlink()
        assert not (await client.call_tool("list_memory", {})).is_error

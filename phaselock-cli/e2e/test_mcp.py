"""`phaselock mcp`, through the official Python SDK."""

import asyncio
import json

import pytest
from conftest import FILES
from harness import BINARY, plan_text
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

RULE = (
    "---\nid: SHOP-001\n---\n# Round a discount once\nWhen you add a discount, round it last.\n## Why\nCents add up.\n"
)
SHOP = {**FILES, ".phaselock/rules/discount.md": RULE, "ruff.toml": '[lint]\nselect = ["S307"]\n'}


@pytest.fixture
def shop(blank):
    return blank.create(SHOP)


def connected(project, talk):
    """Runs `talk(session, call)` against one server. `call` gives (failed, text)."""

    async def main():
        server = StdioServerParameters(command=str(BINARY), args=["mcp"], env=project.env, cwd=project.root)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def call(name, /, **arguments):
                result = await session.call_tool(name, arguments)
                return bool(result.is_error), result.content[0].text

            return await talk(session, call)

    return asyncio.run(main())


def call_once(project, name, /, **arguments):
    return connected(project, lambda _, call: call(name, **arguments))


def test_the_eight_tools_are_described_and_none_approves(shop):
    tools = connected(shop, lambda session, _: session.list_tools()).tools
    assert {tool.name for tool in tools} == {
        "rules_search",
        "status",
        "plan_check",
        "lint",
        "slice_done",
        "rules_propose",
        "wait",
        "magento_find",
    }
    assert all(tool.description and tool.input_schema["type"] == "object" for tool in tools)


def test_search_gives_rules_in_full(shop):
    failed, text = call_once(shop, "rules_search", query="add a discount", language="python", limit=1)
    (hit,) = json.loads(text)["hits"]
    assert not failed and hit["id"] == "SHOP-001" and "Cents add up." in hit["text"]


def test_one_server_follows_a_slice_from_plan_to_review(shop):
    async def talk(_, call):
        async def state():
            return json.loads((await call("status"))[1])["state"]

        assert await state() == "locked"
        shop.put(".phaselock/plans/cart.md", plan_text({"rate": ["src/discount.py"]}, body=""))
        assert "Call path" in (await call("plan_check"))[1]
        shop.put(".phaselock/plans/cart.md", plan_text({"rate": ["src/discount.py"]}))
        assert json.loads((await call("plan_check", plan="cart"))[1])["problems"] == []
        assert (await call("slice_done"))[0]
        assert await state() == "waiting"

        shop.approve()
        shop.write("src/discount.py", "rate = eval('0.1')\n")
        for arguments in ({}, {"paths": ["src"]}):
            (finding,) = json.loads((await call("lint", **arguments))[1])["findings"]
            assert (finding["rule"], finding["path"]) == ("S307", "src/discount.py")
        failed, text = await call("slice_done")
        assert failed and "S307" in text and await state() == "open"

        shop.write("src/discount.py", "rate = 0.1\n")
        assert not (await call("slice_done"))[0]
        await call("slice_done")
        assert await state() == "in_review" and shop.denial("src/discount.py")

    connected(shop, talk)


def test_a_proposed_rule_is_not_in_force(shop):
    failed, text = call_once(
        shop, "rules_propose", markdown=RULE.replace("SHOP-001", "SHOP-002").replace("disc", "rec")
    )
    assert not failed and "SHOP-002" in shop.read(json.loads(text)["proposal"])
    assert [rule["id"] for rule in shop.json("rules", "list")["rules"]] == ["SHOP-001"]


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("plan_check", {"plan": "absent"}, "absent"),
        ("lint", {"paths": ["absent.py"]}, "absent.py"),
        (
            "rules_propose",
            {"markdown": RULE},
            "SHOP-001",
        ),
        ("rules_search", {}, "query"),
    ],
)
def test_a_bad_call_names_its_cause_and_the_server_goes_on(shop, name, arguments, named):
    async def talk(_, call):
        return await call(name, **arguments), await call("status")

    (failed, text), (failed_after, _) = connected(shop, talk)
    assert failed and named in text and not failed_after
    assert shop.git("status", "--porcelain") == ""


def test_an_unguarded_folder_is_told_to_run_init(blank):
    blank.root.mkdir()
    failed, text = call_once(blank, "status")
    assert failed and "phaselock init" in text

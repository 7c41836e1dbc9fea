"""The capabilities that real editors send. pytest-lsp warns of anything that they cannot take."""

import os
import subprocess

import pytest
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from support import EXECUTABLE
from support.lsp import Editor

EDITORS = ["visual_studio_code", "neovim@v0.6.1", "neovim@v0.11.0", "emacs"]


@pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")
@pytest.mark.parametrize("name", EDITORS)
async def test_the_main_loop(anchored, name):
    client = await ClientServerConfig([EXECUTABLE, "lsp"], server_env=dict(os.environ)).start()
    edits = []
    # lsprotocol would read a code action that has a command as a bare command.
    client.protocol._converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda value, _: client.protocol._converter.structure(value, types.CodeAction),
    )

    @client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply_edit(params):
        edits.append(params.edit)
        return types.ApplyWorkspaceEditResult(applied=True)

    capabilities, uri = client_capabilities(name), (anchored.root / "a.py").as_uri()
    await client.initialize_session(
        types.InitializeParams(capabilities, root_uri=anchored.root.as_uri())
    )
    try:
        item = types.TextDocumentItem(uri, "python", 1, "import requests\n")
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        while not client.diagnostics.get(uri):
            await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        [diagnostic] = client.diagnostics[uri]
        document = types.TextDocumentIdentifier(uri)
        hover = await client.text_document_hover_async(
            types.HoverParams(document, diagnostic.range.start)
        )
        assert "HTTP goes through httpx" in hover.contents.value

        params = types.CodeActionParams(
            document, diagnostic.range, types.CodeActionContext([diagnostic])
        )
        actions = await client.text_document_code_action_async(params)
        first = {action.title.split()[0]: action.command for action in reversed(actions)}
        assert {"Fix:", "Acknowledge", "Dismiss", "Supersede"} <= set(first)
        for command in (first["Fix:"], first["Dismiss"]):
            await client.workspace_execute_command_async(
                types.ExecuteCommandParams(command.command, command.arguments)
            )
        [edit] = edits
        assert (edit.changes[uri] if edit.changes else edit.document_changes[0].edits)[
            0
        ].new_text == "httpx"
        while client.diagnostics[uri]:
            await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    finally:
        await client.shutdown_session()
        await client.stop()


def test_a_bare_client_gets_commands_and_plain_text(anchored):
    text_document = {
        "codeAction": {},
        "publishDiagnostics": {},
        "hover": {"contentFormat": ["plaintext"]},
    }
    with Editor(anchored.root, capabilities={"textDocument": text_document}) as editor:
        editor.open("a.py", "import pickle\n")
        assert "relatedInformation" not in editor.diagnostics("a.py")[0]
        assert editor.hover("a.py", 0, 8).startswith("🔴 Never unpickle\n")
        assert editor.action("a.py", 0, 8, "Fix")["command"] == "anchorwatch.fix"


def test_it_exits_cleanly_after_shutdown(editor):
    editor.request("shutdown")
    editor.notify("exit")
    assert editor.process.wait(10) == 0


def test_it_exits_when_its_client_dies_with_the_pipe_still_open(anchored):
    client = subprocess.Popen(["sleep", "60"])
    with Editor(anchored.root, process_id=client.pid) as editor:
        editor.command("status")
        client.kill()
        client.wait()
        assert editor.process.wait(10) == 1


@pytest.mark.parametrize("version", [{"version": None}, {}, {"version": 2**40}])
def test_text_without_a_usable_version_or_range_is_followed(editor, version):
    document = {"uri": editor.uri("a.py")} | version
    text = {"languageId": "python", "text": "import pickle\n"}
    editor.notify("textDocument/didOpen", textDocument=document | text)
    editor.codes("a.py", ["no-pickle"])
    change = {"range": None, "rangeLength": None, "text": "import requests\n"}
    editor.notify("textDocument/didChange", textDocument=document, contentChanges=[change])
    editor.codes("a.py", ["http-client"])
    assert editor.run(editor.action("a.py", 0, 8, "Dismiss"))["state"] == "aligned"

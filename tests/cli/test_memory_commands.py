def test_remember_pin_recall_and_count(repo):
    memory_id = repo.json("remember", "Deploys", "need the \x1b[2JVPN", "-l", "dont")["memory_id"]
    assert (
        "Already"
        in repo.run("remember", "-", "-l", "caveat", stdin="Deploys need the \x1b[2JVPN\n").stdout
    )
    repo.run("pin", memory_id)
    shown = repo.run("recall", "deploy", "--from", "test")
    assert "pinned" in shown.stdout and "\x1b" not in shown.stdout
    assert "words only" in shown.stderr
    stats = repo.json("stats")
    assert (stats["layers"], stats["pinned"]) == ({"caveat": 1}, 1)
    assert repo.json("forget", memory_id) == {"forgotten": 1}


def test_reading_creates_no_store(repo, home):
    assert repo.json("recall", "anything")["memories"] == []
    assert "0 memories" in repo.run("stats").stdout
    assert not (home / ".anchorwatch" / "memory.db").exists()


def test_a_listing_imports_no_model(repo, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for arguments in (["remember", "A note"], ["recall"], ["stats"]):
        imports = repo.run(*arguments).stderr
        assert "apsw" in imports and "numpy" not in imports


def test_simple_commands_load_no_heavy_library(repo, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for command in (["remember", "--entity", "Acme", "needle"], ["recall"], ["stats"]):
        imported = set(repo.run(*command).stderr.split())
        assert "apsw" in imported and not imported & {"peewee", "numpy", "rich", "subprocess"}


def test_a_mistyped_command_gets_the_closest_name(repo):
    assert "Did you mean 'recall'?" in repo.run("recal", status=2).stderr
    assert "Did you mean 'status'?" in repo.run("model", "staus", status=2).stderr


def test_backups_are_listed_without_taking_one(repo):
    repo.run("remember", "Deploys need the VPN")
    path = repo.run("backup").stdout.split()[-1]
    for _ in range(2):
        assert repo.run("backup", "--list").stdout.split()[1:] == ["manual", path]

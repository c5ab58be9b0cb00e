"""An app's token plays, and does nothing else."""

import secrets

import pytest

from tests.rig import thera
from tests.server.sites import METHODS, Person, refused, start

NOT_FOR_APPS = ["ReplaceToken", "CreateAppToken", "ListAppTokens", "RevokeAppToken", "RedoForfeits"]
NOT_FOR_APPS += [
    f"{verb}Tournament" for verb in ("Create", "Join", "Leave", "Start", "Pause", "Cancel")
]


def app_of(person, name="chat"):
    return Person(person.channel, person.name, person.CreateAppToken(app=name).token)


def apps(person):
    return [each.app for each in person.ListAppTokens().app_tokens]


def test_an_app_plays_as_its_player(ann, bob):
    app = app_of(ann)
    match_id = start(app, bob)
    assert app.act(match_id) == ann.update(match_id).version == 3
    assert app.GetPlayer().player.name == ann.name


def test_an_app_neither_manages_the_account_nor_organises(ann):
    app = app_of(ann)
    for name in NOT_FOR_APPS:
        assert name in METHODS
        with refused("PERMISSION_DENIED", "APP_TOKEN"):
            getattr(app, name)()
    with refused("PERMISSION_DENIED", "APP_TOKEN"):
        next(app.call("RunMatches", iter([])))
    with refused("PERMISSION_DENIED", "APP_TOKEN"):
        app.Register(name=f"{ann.name}-bot", owner_token=app.token)


def test_one_app_is_revoked_alone_on_every_node(ann, other_site):
    chat, phone = app_of(ann, "chat"), app_of(ann, "my téléphone")
    stream = chat.at(other_site).WatchLobby(updates=True)
    next(stream)
    assert apps(ann) == ["chat", "my téléphone"]
    for _ in range(2):
        ann.RevokeAppToken(app="chat")
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        chat.GetPlayer()
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        next(stream)
    assert apps(ann) == ["my téléphone"]
    assert phone.GetPlayer().player.name == ann.name
    ann.RevokeAppToken(app="my téléphone")
    assert apps(ann) == []


@pytest.mark.parametrize("by_host", [False, True])
def test_apps_end_with_the_players_own_token(site, ann, by_host):
    app = app_of(ann)
    app.GetPlayer()
    if by_host:
        ann.token = site.run(site.node.accounts.reissue_token(ann.name))
    else:
        ann.token = ann.ReplaceToken().token
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        app.GetPlayer()
    assert apps(ann) == []


def test_making_a_token_is_safe_to_repeat_and_has_limits(new_site, store):
    site = new_site(store, new_tokens_per_minute=100)
    ann, token = site.person(), secrets.token_hex(24)
    assert [ann.CreateAppToken(app="chat", token=token).token for _ in range(2)] == [token] * 2
    with refused("ALREADY_EXISTS", "NAME_TAKEN"):
        ann.CreateAppToken(app="chat")
    with refused("ALREADY_EXISTS", "TOKEN_TAKEN"):
        ann.CreateAppToken(app="other", token=ann.token)
    for name in (" ", "x" * 41, "a\x1b[2J"):
        with refused("INVALID_ARGUMENT", "BAD_REQUEST", "An app's name"):
            ann.CreateAppToken(app=name)
    for number in range(19):
        app_of(ann, str(number))
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED"):
        app_of(ann, "one more")


@pytest.mark.slow
def test_the_command_makes_lists_and_revokes_tokens_that_survive_a_backup(start_server, tmp_path):
    old, new = start_server(), start_server()
    own = thera("token", "--server", old.address, "--name", "ann").stdout.strip()

    def run(server, *words, token=own):
        return thera(*words, "--server", server.address, env={"THERA_TOKEN": token})

    token = run(old, "apps", "--add", "chat room").stdout.strip()
    thera("admin", "backup", tmp_path / "backup.gz", "--data", old.data)
    thera("admin", "restore", tmp_path / "backup.gz", "--data", new.data)
    assert "chat room" in run(new, "apps").stdout
    assert "can only play" in run(new, "apps", token=token).stderr
    assert "no app named 'chat'" in run(new, "apps", "--revoke", "chat").stderr
    run(new, "apps", "--revoke", "chat room")
    assert "does not know this token" in run(new, "apps", token=token).stderr

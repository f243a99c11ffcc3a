"""Who may do what: tokens, sessions and one-time sign-in codes."""

import hashlib
import math
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.limits import MAX_LIFETIME_S, MAX_ORIGINS
from nextstop.core.local_time import DAY_S
from nextstop.core.records.accounts import Kind, ReportProblem, Token
from nextstop.store.accounts import notifications, tokens, users
from nextstop.store.accounts.tokens import StoredToken
from nextstop.store.sql.database import Connection, Database

LIFETIME_S = {"session": 180 * DAY_S, "link": DAY_S}
KEYS = "operator", "monitor", "public"  # the kinds that have no user
MAX_TOKENS_PER_USER = 1000
MAX_REMEMBERED = 20_000  # look-ups of tokens
OPERATOR = "the operator"  # how users are shown an operator key, whose label is not for them
_SECRET_BYTES = 24
_LINK_CODE = re.compile(r"ns_[0-9a-f]{48}([0-9a-f]{8})?")


class TokenEndedError(InputError):
    """The caller's token ended while their request was on its way."""


class Access:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The revision, and by hash what was found at it, with the time until which that holds.
        # Any write drops it all, so a revocation by any process holds at once.
        self._remembered: tuple[int, dict[str, tuple[Token | None, float]]] = -1, {}
        self._public_keys: tuple[int, list[Token]] = -1, []

    def issue(
        self,
        kind: Kind,
        user: str | None = None,
        label: str = "",
        by: Token | None = None,
        expires_in_s: int | None = None,
        origins: Sequence[str] = (),
    ) -> tuple[Token, str]:
        """A new token and its secret. The user is added if they are new.

        What a user's token makes ends within its `expires_in_s` too, or it could renew itself.
        """
        if (kind in KEYS) != (user is None):
            raise InputError("A key has no user, and other tokens need one.")
        if expires_in_s is not None and not 0 < expires_in_s <= MAX_LIFETIME_S:
            raise InputError("A token can expire in a second to ten years.", "expires_in_s")
        limit_s = expires_in_s and int(time.time()) + expires_in_s
        user = None if user is None else checks.identifier("user", user)
        label = checks.text("label", label, 100)
        origins = [
            checks.origin("origins", x) for x in checks.texts("origins", origins, MAX_ORIGINS)
        ]
        if (kind == "public") != bool(origins):
            raise InputError("A public key needs origins, and other tokens take none.", "origins")
        with self._database.write() as connection:
            tokens.remove_expired(connection, int(time.time()))
            if by is None:
                return _issue(connection, kind, user, label, limit_s=limit_s, origins=origins)
            maker = still_valid(connection, by)
            name = OPERATOR if by.user is None else by.label
            # A link ends with its maker, also when that expires.
            until_s = maker.expires_s if kind == "link" else None
            if by.user is not None:
                limit_s = _earliest(limit_s, maker.limit_s)
            return _issue(
                connection, kind, user, label, by.id, name, by.id, until_s, limit_s, origins=origins
            )

    def check(self, secret: str) -> Token | None:
        """The token that a secret stands for. A sign-in code is good only for `sign_in`."""
        return self.check_many([secret])[0]

    def check_many(self, given: Sequence[str]) -> list[Token | None]:
        """As `check` for each secret, with at most one query for them all."""
        revision, (as_of, known) = self._database.revision(), self._remembered
        if as_of != revision or len(known) > MAX_REMEMBERED:
            self._remembered = revision, (known := {})
        hashes, now_s = list(map(_hashed, given)), time.time()
        if missing := {x for x in hashes if x not in known or known[x][1] <= now_s}:
            with self._database.single_read() as connection:
                found = tokens.with_hashes(connection, missing)
            known.update({hashed: _for_access(found.get(hashed), now_s) for hashed in missing})
        return [known[hashed][0] for hashed in hashes]

    def link(self, code: str) -> Token | None:
        """The sign-in link with that code, if it can still be used."""
        with self._database.single_read() as connection:  # strangers must not queue for the lock
            found = _unexpired(tokens.with_hash(connection, _hashed(code)))
        return found if found and found.kind == "link" else None

    def sign_in(
        self, code: str, label: str = "", client_id: str | None = None
    ) -> tuple[Token, str] | None:
        """Trade a sign-in code, once, for a session.

        The session's secret follows from the code and a random `client_id`, so the one browser
        that knows both can ask again for a reply that was lost.
        """
        secret = client_id and f"ns_{_hashed(f'{code} {client_id}')[: 2 * _SECRET_BYTES]}"
        if link := self.link(code):
            label = checks.text("label", label, 100)
            with self._database.write() as connection:
                tokens.remove_expired(connection, int(time.time()))
                if used := tokens.with_id(connection, link.id):
                    tokens.remove(connection, link.id)
                    origin = used.made_by, used.maker_label or "", used.ancestor
                    return _issue(
                        connection, "session", link.user, label, *origin, None, used.limit_s, secret
                    )
        return (session, secret) if secret and (session := self.check(secret)) else None

    def tokens(
        self, user: str | None = None, made_by: str | None = None, by: Token | None = None
    ) -> list[Token]:
        """One user's, or all. With `made_by`, those which that token made, directly or not.

        Those leave out the caller `by` and what it has made, as `revoke` does.
        """
        with self._database.read() as connection:
            found = tokens.listed(connection, user)
        return _valid(found if made_by is None else _made_by(found, made_by, by.id if by else None))

    def signed_in_last(self, sessions: int) -> set[str]:
        """The users of so many of the latest sessions."""
        with self._database.single_read() as connection:
            return {x.user for x in _valid(tokens.latest_sessions(connection, sessions)) if x.user}

    def keys(self) -> list[Token]:
        """The operator, monitor and public keys."""
        with self._database.read() as connection:
            return _valid(tokens.of_no_user(connection))

    def is_public_origin(self, origin: str) -> bool:
        """Whether any public key names it."""
        if (revision := self._database.revision()) != self._public_keys[0]:
            self._public_keys = revision, [key for key in self.keys() if key.origins]
        live = (x for x in self._public_keys[1] if not x.expires or x.expires > datetime.now(UTC))
        return any(origin in key.origins for key in live)

    def revoke(
        self,
        token_id: str,
        user: str | None = None,
        with_made: bool = False,
        by: Token | None = None,
    ) -> list[Token]:
        """End a token, with its subscriptions and unused links. Returns what else it made.

        With `user`, only if the token is theirs. `with_made` ends the rest too, but for the
        caller `by` and what that has made.
        """
        with self._database.write() as connection:
            spared = still_valid(connection, by).id if by else None
            token = tokens.with_id(connection, checks.identifier("token_id", token_id))
            if token is None or user not in (None, token.user):
                raise NotFoundError(f"There is no token {token_id!r}.", "token_id")
            made = _made_by(tokens.listed(connection, token.user), token.id, spared)
            _end(connection, [token, *made] if with_made else [token])
            ids = {one.id for one in made}
            return _valid([one for one in tokens.listed(connection, token.user) if one.id in ids])

    def sign_out(self, user: str, with_made: bool = False, by: Token | None = None) -> list[Token]:
        """End the user's sessions and subscriptions, but for the caller's, and all unused links.

        Their ntfy topic changes too. `with_made` also revokes the tokens that were made by any
        token but the caller. Returns the other tokens that still work.
        """
        with self._database.write() as connection:
            spared = still_valid(connection, by).id if by else None
            if (key := users.key_of(connection, checks.identifier("user", user))) is None:
                raise NotFoundError(f"There is no user {user!r}.", "user")
            ending = [
                one
                for one in tokens.listed(connection, user)
                if one.kind in ("session", "link")
                or (with_made and one.made_by not in (None, spared))
            ]
            for one in ending:
                if one.id != spared:
                    tokens.remove(connection, one.id)
            notifications.unsubscribe_all_but(connection, key, spared)
            notifications.change_topic(connection, key)
            return _valid([one for one in tokens.listed(connection, user) if one.id != spared])

    def note_problem(self, token_id: str, message: str) -> None:
        with self._database.write() as connection:
            tokens.note_problem(connection, token_id, message, int(time.time()))

    def users(self, limit: int | None = None, offset: int = 0) -> list[str]:
        with self._database.read() as connection:
            return users.listed(connection, limit, offset)


def sign_in_link(url: str, code: str) -> str:
    """The code is in the fragment, which browsers keep out of requests and so out of logs."""
    return f"{url.rstrip('/')}/#sign-in={code}"


def why_unusable(code: str) -> str:
    """A link that has ended is no longer stored, so its code carries its time of expiry."""
    if not (parts := _LINK_CODE.fullmatch(code)):
        return "This is not a whole sign-in link. Part of it may have been lost in copying."
    if not parts[1]:
        return "This sign-in link has been used already, or has expired."
    if _is_past(int(parts[1], 16)):
        return "This sign-in link has expired. A link lasts for a day at most."
    return "This sign-in link has been used already, or was withdrawn. A link works once."


def still_valid(connection: Connection, token: Token) -> StoredToken:
    """Ask under the write lock, or a request in flight could outlive its token's revocation."""
    stored = tokens.with_id(connection, token.id)
    if stored is None or _is_past(stored.expires_s):
        raise TokenEndedError("The token is unknown, revoked or expired.")
    return stored


def _end(connection: Connection, ending: list[StoredToken]) -> None:
    for token in ending:
        tokens.remove(connection, token.id)
    # A token from before makers were noted may have made any link or subscription of that time.
    for user in {t.user for t in ending if t.maker_label is None and t.kind in ("session", "user")}:
        for link in tokens.listed(connection, user):
            if link.kind == "link" and link.maker_label is None:
                tokens.remove(connection, link.id)
        if user is not None and (key := users.key_of(connection, user)) is not None:
            notifications.unsubscribe_unclaimed(connection, key)


def _made_by(held: list[StoredToken], maker: str, spared: str | None = None) -> list[StoredToken]:
    children = defaultdict(list)
    for token in held:
        if token.id != spared:
            children[token.ancestor].append(token.id)
    found, pending = set(), [maker]
    while pending:
        made = children.pop(pending.pop(), [])
        found.update(made)
        pending += made
    return [token for token in held if token.id in found]


def _issue(
    connection: Connection,
    kind: Kind,
    user: str | None,
    label: str,
    made_by: str | None = None,
    maker_label: str = "",
    ancestor: str | None = None,
    until_s: int | None = None,
    limit_s: int | None = None,
    secret: str | None = None,
    origins: Sequence[str] = (),
) -> tuple[Token, str]:
    prefix = "ns_public_" if kind == "public" else "ns_"  # so that no other key is taken for one
    now_s, secret = int(time.time()), secret or f"{prefix}{secrets.token_hex(_SECRET_BYTES)}"
    expires_s = now_s + LIFETIME_S[kind] if kind in LIFETIME_S else None
    expires_s = _earliest(expires_s, until_s, limit_s)
    secret += f"{expires_s:08x}" if kind == "link" else ""
    if user is not None:
        held = sum(_unexpired(token) is not None for token in tokens.listed(connection, user))
        if held >= MAX_TOKENS_PER_USER:
            raise InputError(f"A user can hold {MAX_TOKENS_PER_USER} tokens. Revoke some first.")
    tokens.add(
        connection,
        id=secrets.token_hex(6),
        hash=_hashed(secret),
        user_key=None if user is None else users.ensure(connection, [user])[user],
        kind=kind,
        label=label,
        created_s=now_s,
        expires_s=expires_s,
        made_by=made_by,
        maker_label=maker_label,
        ancestor=ancestor,
        limit_s=limit_s,
        origins=" ".join(dict.fromkeys(origins)) or None,
    )
    stored = tokens.with_hash(connection, _hashed(secret))
    assert stored is not None
    return _shown(stored), secret


def _earliest(*times_s: int | None) -> int | None:
    return min(filter(None, times_s), default=None)


def _hashed(secret: str) -> str:
    """A fast hash is enough: secrets are random, so there is nothing to guess from."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _for_access(stored: StoredToken | None, now_s: float) -> tuple[Token | None, float]:
    """The token if it gives access, and the next time at which it or its maker expires."""
    if stored is None or stored.kind == "link":
        return None, math.inf
    ends_s = [x for x in (stored.expires_s, stored.maker_expires_s) if x and x > now_s]
    return _unexpired(stored), min(ends_s, default=math.inf)


def _is_past(expires_s: int | None) -> bool:
    return expires_s is not None and expires_s <= time.time()


def _valid(stored: list[StoredToken]) -> list[Token]:
    return list(filter(None, map(_unexpired, stored)))


def _unexpired(stored: StoredToken | None) -> Token | None:
    return None if stored is None or _is_past(stored.expires_s) else _shown(stored)


def _shown(stored: StoredToken) -> Token:
    problem = None
    if stored.problem and stored.problem_s:
        problem = ReportProblem(datetime.fromtimestamp(stored.problem_s, UTC), stored.problem)
    return Token(
        id=stored.id,
        user=stored.user,
        kind=cast(Kind, stored.kind),
        label=stored.label,
        created=datetime.fromtimestamp(stored.created_s, UTC),
        expires=_moment(stored.expires_s),
        last_report=_moment(stored.reported_s),
        last_problem=problem,
        made_by=stored.made_by,
        maker_label=stored.maker_label or None,
        maker_ended=stored.made_by is not None
        and (stored.maker_kind is None or _is_past(stored.maker_expires_s)),
        origins=tuple((stored.origins or "").split()),
    )


def _moment(time_s: int | None) -> datetime | None:
    return datetime.fromtimestamp(time_s, UTC) if time_s else None

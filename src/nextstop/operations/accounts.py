"""Users, their tokens and notification settings, export and erasure."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from nextstop.core import limits
from nextstop.core.records.accounts import Issued, NotificationSettings, Subscribed, Token
from nextstop.operations.arguments import (
    MAX_DAILY_CAP,
    Clock,
    Flag,
    Id,
    Label,
    Text,
    between,
    list_of,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own


class AccountOperations(Door):
    @operation("operator", "reads", Route("GET /v1/users", "list_users"), is_windowed=True)
    def users(self) -> list[str]:
        """List the users. One exists as soon as they have a visit, a fix or a token.

        Returns:
            Their ids, oldest first.

        Example:
            >>> "ann" in engine.users()
            True
        """
        return self._ask(AccountOperations.users, locals())

    def export(self, user: str) -> Iterator[bytes]:
        """Give all of a user's data as a GeoJSON file, which can be imported again.

        Args:
            user: The user's id.

        Returns:
            The file's bytes, a piece at a time.

        Example:
            >>> import json
            >>> json.loads(b"".join(engine.export("ann")))["type"]
            'FeatureCollection'
        """
        raise NotImplementedError

    @operation("user", "once", Route("DELETE ~", "erase_user"))
    def forget(self, user: Id) -> None:
        """Erase a user, leaving nothing readable in the database or the model.

        They are taken out of the automatic backups too. Those made with `backup` are not touched.

        Args:
            user: The user's id.

        Raises:
            NotFoundError: There is no such user. An interrupted erasure is still finished.
            StoreError: The user is erased, but another program's long read keeps traces in the
                files. A running server, or the next `open`, removes them afterwards.

        Example:
            >>> engine.forget("ben")
            >>> engine.stays("ben")
            []
        """
        self._ask(AccountOperations.forget, locals())

    @operation("user", "once", Route("POST ~/tokens", status=201, required=("kind",)))
    def add_token(
        self,
        user: Id,
        kind: Literal["user", "device", "link"] = "user",
        label: Label = "",
        expires_in_s: Annotated[int, between(1, limits.MAX_LIFETIME_S)] | None = None,
    ) -> Issued:
        """Make a token for a user, who is added if they are new.

        Args:
            user: The user's id.
            kind: `user` acts as them, `device` can only send fixes, and `link` signs a browser in
                once, within a day.
            label: What it is for. For a device, its name.
            expires_in_s: How long it lasts. All that it makes ends by then too.

        Returns:
            The token with its secret, which is shown this once.

        Example:
            >>> engine.add_token("ann", "device", "phone").token.label
            'phone'
        """
        return self._ask(AccountOperations.add_token, locals())

    @operation("operator", "once", Route("POST /v1/public-keys", status=201))
    def add_public_key(
        self,
        origins: Annotated[Sequence[str], list_of(Text, limits.MAX_ORIGINS, 1)],
        label: Label = "",
        expires_in_s: Annotated[int, between(1, limits.MAX_LIFETIME_S)] | None = None,
    ) -> Issued:
        """Make a key for a web page. It can only read a visitor's lists and public places.

        Args:
            origins: Up to 20 origins whose pages may use it, such as `https://app.example.org`.
            label: What it is for.
            expires_in_s: How long it lasts. The default is until it is revoked.

        Returns:
            The key with its secret, which is shown this once.

        Example:
            >>> engine.add_public_key(["https://App.example.org/"]).token.origins
            ('https://app.example.org',)
        """
        return self._ask(AccountOperations.add_public_key, locals())

    @operation("operator", "reads", Route("GET /v1/public-keys", "list_public_keys"))
    def public_keys(self) -> list[Token]:
        """List the public keys.

        Returns:
            The keys, without their secrets.

        Example:
            >>> [engine.add_public_key(["http://localhost:5173"]).token] == engine.public_keys()
            True
        """
        return self._ask(AccountOperations.public_keys, locals())

    @operation("operator", "once", "DELETE /v1/public-keys/{token_id}")
    def revoke_public_key(self, token_id: Id) -> None:
        """End a public key at once.

        Args:
            token_id: The `id` of its `Token`.

        Raises:
            NotFoundError: There is no such public key.

        Example:
            >>> engine.revoke_public_key(engine.add_public_key(["http://localhost:5173"]).token.id)
            >>> engine.public_keys()
            []
        """
        self._ask(AccountOperations.revoke_public_key, locals())

    @operation("user", "reads", Route("GET ~/tokens", "list_tokens"))
    def tokens(self, user: Id, made_by: Label | None = None) -> list[Token]:
        """List a user's tokens, sessions and unused sign-in links.

        Args:
            user: The user's id.
            made_by: Give only what the token with this id made, directly or not.

        Returns:
            The tokens, without their secrets.

        Example:
            >>> [engine.add_token("ann").token] == engine.tokens("ann")
            True
        """
        return self._ask(AccountOperations.tokens, locals())

    @operation("user", "once", "DELETE ~/tokens/{token_id}")
    def revoke_token(self, user: Id, token_id: Id, *, with_made: Flag = False) -> None:
        """End a token at once, with its push subscriptions and unused sign-in links.

        Args:
            user: The user's id.
            token_id: The `id` of a `Token`.
            with_made: Also revoke the tokens and sessions that it made.

        Raises:
            NotFoundError: The user has no such token.

        Example:
            >>> engine.revoke_token("ann", engine.add_token("ann").token.id)
            >>> engine.tokens("ann")
            []
        """
        self._ask(AccountOperations.revoke_token, locals())

    @operation(
        "user", "repeatable", Route("DELETE ~/sessions", "sign_out_elsewhere", envelope="page")
    )
    def sign_out_everywhere(self, user: Id, *, with_made: Flag = False) -> list[Token]:
        """End the user's sessions, push subscriptions and unused links, but for the caller's own.

        Their ntfy topic changes too.

        Args:
            user: The user's id.
            with_made: Also revoke the tokens and sessions that those made.

        Returns:
            The user's other tokens, which still work.

        Example:
            >>> engine.sign_out_everywhere("ann")
            []
        """
        return self._ask(AccountOperations.sign_out_everywhere, locals())

    @operation("user", "reads", Route("GET ~/notifications", "get_notifications"))
    def notification_settings(self, user: Id) -> NotificationSettings:
        """Say whether and when the user gets pushes.

        Args:
            user: The user's id.

        Returns:
            The settings.

        Example:
            >>> engine.notification_settings("ann").enabled
            False
        """
        return self._ask(AccountOperations.notification_settings, locals())

    @operation(
        "user",
        "repeatable",
        "PATCH ~/notifications",
        Route(
            "PUT ~/notifications",
            "set_notifications",
            required=("enabled", "quiet_from", "quiet_until", "daily_cap"),
        ),
    )
    def change_notifications(
        self,
        user: Id,
        *,
        enabled: Flag | None = None,
        quiet_from: Clock | None = None,
        quiet_until: Clock | None = None,
        daily_cap: Annotated[int, between(1, MAX_DAILY_CAP)] | None = None,
        time_to_leave: Flag | None = None,
        every_arrival: Flag | None = None,
    ) -> NotificationSettings:
        """Change the settings that are given.

        Args:
            user: The user's id.
            enabled: Nothing is sent, on any channel, until this is set.
            quiet_from: When quiet hours begin, such as `22:00`, in local time where the user is.
            quiet_until: When they end. The same as `quiet_from` means no quiet hours.
            daily_cap: The most pushes in a day.
            time_to_leave: Also say when it is time to leave for a likely arrival.
            every_arrival: Also announce every likely arrival, at Home and Work too, whether or
                not there is a good place to suggest.

        Returns:
            The settings as they are now.

        Example:
            >>> engine.change_notifications("ann", daily_cap=2).daily_cap
            2
        """
        return self._ask(AccountOperations.change_notifications, locals())

    @operation("user", "once", "POST ~/notifications/ntfy-topic")
    def change_ntfy_topic(self, user: Id) -> NotificationSettings:
        """Move the user to a new ntfy topic. Whoever knows the old one gets nothing more.

        The links in earlier pushes stop working.

        Args:
            user: The user's id.

        Returns:
            The settings as they are now.

        Example:
            >>> engine.change_ntfy_topic("ann").ntfy_url is None  # only a server has one
            True
        """
        return self._ask(AccountOperations.change_ntfy_topic, locals())

    @operation("user", "reads", Route("GET ~/push-subscriptions", "list_push_subscriptions"))
    def push_subscriptions(self, user: Id) -> list[Subscribed]:
        """List the browsers that get the user's pushes.

        Args:
            user: The user's id.

        Returns:
            The subscriptions, without their secret addresses.

        Example:
            >>> engine.push_subscriptions("ann")
            []
        """
        return self._ask(AccountOperations.push_subscriptions, locals())

    @operation("user", "once", "DELETE ~/push-subscriptions/{subscription_id}")
    def end_push_subscription(self, user: Id, subscription_id: Id) -> None:
        """Stop sending pushes to one browser.

        Args:
            user: The user's id.
            subscription_id: The `id` of a `Subscribed`.

        Raises:
            NotFoundError: The user has no such subscription.

        Example:
            >>> for each in engine.push_subscriptions("ann"):
            ...     engine.end_push_subscription("ann", each.id)
        """
        self._ask(AccountOperations.end_push_subscription, locals())


class OwnAccount(UserDoor):
    export = own(AccountOperations.export)
    forget = own(AccountOperations.forget)
    add_token = own(AccountOperations.add_token)
    tokens = own(AccountOperations.tokens)
    revoke_token = own(AccountOperations.revoke_token)
    sign_out_everywhere = own(AccountOperations.sign_out_everywhere)
    notification_settings = own(AccountOperations.notification_settings)
    change_notifications = own(AccountOperations.change_notifications)
    change_ntfy_topic = own(AccountOperations.change_ntfy_topic)
    push_subscriptions = own(AccountOperations.push_subscriptions)
    end_push_subscription = own(AccountOperations.end_push_subscription)

"""Secured listeners for a Kafka cluster, with their users and ACLs."""

import base64
import json
import os
import time
from pathlib import Path
from typing import Any

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from labkit.kafka_client import TIMEOUT, KafkaClient, results
from labkit.kafka_node import Node
from labkit.pki import Authority
from labkit.ports import free_port

# Name and protocol. Without a client certificate or SASL, a client is the super user ANONYMOUS.
LISTENERS = {
    "SSL": "SSL",
    "MTLS": "SSL",  # the user is the certificate's CN
    "WRONG_HOST": "SSL",  # its certificate is for another host
    "SASL_PLAINTEXT": "SASL_PLAINTEXT",
    "SASL_SSL": "SASL_SSL",
}
PLAIN_USERS = {"alice": "alice-secret", "bob": "bob-secret"}

_PACKAGE = "org.apache.kafka.common.security"
_PLAIN_OPTIONS = " ".join(f'user_{user}="{password}"' for user, password in PLAIN_USERS.items())
_LOGIN_MODULES = {
    "PLAIN": f"{_PACKAGE}.plain.PlainLoginModule required {_PLAIN_OPTIONS};",
    "SCRAM-SHA-256": f"{_PACKAGE}.scram.ScramLoginModule required;",
    "SCRAM-SHA-512": f"{_PACKAGE}.scram.ScramLoginModule required;",
    "OAUTHBEARER": f"{_PACKAGE}.oauthbearer.OAuthBearerLoginModule required"
    ' unsecuredLoginStringClaim_sub="broker";',
}


def unsecured_jwt(user: str, lifetime_seconds: int = 3600) -> str:
    """An unsigned token that the OAUTHBEARER listeners accept."""
    now = int(time.time())
    claims = {"sub": user, "iat": now + min(lifetime_seconds, 0) - 1, "exp": now + lifetime_seconds}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


class Security:
    """Users start with no rights. `authority.issue(user)` makes a client certificate."""

    def __init__(self, directory: Path, client: KafkaClient, brokers: list[Node]) -> None:
        self._client = client
        self.authority = Authority(directory)
        self.ca = self.authority.cert
        self.ports = {node.id: {name: free_port() for name in LISTENERS} for node in brokers}

    def bootstrap(self, listener: str) -> str:
        return ",".join(f"127.0.0.1:{ports[listener]}" for ports in self.ports.values())

    def node_properties(self) -> dict[str, object]:
        own = self.authority.issue("broker", ["127.0.0.1", "localhost"])
        other = self.authority.issue("elsewhere", ["elsewhere.invalid"])
        properties: dict[str, object] = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": own.bundle,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca,
            "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/,DEFAULT",
            "listener.name.mtls.ssl.client.auth": "required",
            "listener.name.wrong_host.ssl.keystore.location": other.bundle,
            "sasl.enabled.mechanisms": ",".join(_LOGIN_MODULES),
        }
        for listener in ("sasl_plaintext", "sasl_ssl"):
            for mechanism, module in _LOGIN_MODULES.items():
                prefix = f"listener.name.{listener}.{mechanism.lower()}"
                properties[f"{prefix}.sasl.jaas.config"] = module
        return properties

    def set_scram_user(self, user: str, password: str) -> None:
        """Adds the user for both SCRAM mechanisms, or changes its password."""
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            info = ScramCredentialInfo(mechanism, 4096)
            change = UserScramCredentialUpsertion(user, info, password.encode(), os.urandom(16))
            results(self._client.admin.alter_user_scram_credentials([change]))
        self._settle()

    def allow(
        self, user: str, kind: str, name: str, *operations: str, prefixed: bool = False
    ) -> None:
        """As in allow("alice", "topic", "*", "Describe"). The kinds: topic, group and cluster."""
        self._create(AclPermissionType.ALLOW, user, kind, name, operations, prefixed)

    def deny(
        self, user: str, kind: str, name: str, *operations: str, prefixed: bool = False
    ) -> None:
        self._create(AclPermissionType.DENY, user, kind, name, operations, prefixed)

    def _create(
        self,
        permission: Any,
        user: str,
        kind: str,
        name: str,
        operations: tuple[str, ...],
        prefixed: bool,
    ) -> None:
        # librdkafka calls the cluster resource BROKER.
        resource = ResourceType["BROKER" if kind == "cluster" else kind.upper()]
        name = "kafka-cluster" if kind == "cluster" else name
        pattern = ResourcePatternType.PREFIXED if prefixed else ResourcePatternType.LITERAL
        known = {operation.name.replace("_", ""): operation for operation in AclOperation}
        bindings = [
            AclBinding(resource, name, pattern, f"User:{user}", "*", known[o.upper()], permission)
            for o in operations
        ]
        results(self._client.admin.create_acls(bindings))
        self._settle()

    def revoke(self, user: str | None = None) -> None:
        """Removes every ACL of the user, or of everyone."""
        matching = AclBindingFilter(
            ResourceType.ANY,
            None,
            ResourcePatternType.ANY,
            user and f"User:{user}",
            None,
            AclOperation.ANY,
            AclPermissionType.ANY,
        )
        if self._client.admin.describe_acls(matching).result(TIMEOUT):
            results(self._client.admin.delete_acls([matching]))
            self._settle()

    def _settle(self) -> None:
        """Waits until every broker has applied what was written so far.

        Brokers apply the metadata log in order, but publish credentials and ACLs after configs
        within one batch. So a marker that each has shown twice is surely behind them.
        """
        key = "log.cleaner.backoff.ms"
        for broker in self._client.live_brokers():
            before = self._client.overrides(broker).get(key)
            self._client.alter(broker, {key: int(before or 15000) + 1})
            self._client.alter(broker, {key: before})

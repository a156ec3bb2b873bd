"""Failures that a job explains in one message. The exit status tells Airflow whether a retry can help."""


class JobError(Exception):
    kind = "internal"
    exit_status = 70


class UsageError(JobError):
    kind = "usage"
    exit_status = 2


class BadDataError(JobError):
    kind = "bad-data"
    exit_status = 65


class TemporaryError(JobError):
    kind = "temporary"
    exit_status = 75


class SourceDownError(TemporaryError):
    kind = "source-down"


class WarehouseDownError(TemporaryError):
    kind = "warehouse-down"


class ConfigurationError(JobError):
    kind = "configuration"
    exit_status = 78


class CredentialsError(ConfigurationError):
    kind = "credentials"


class MissingSecretError(ConfigurationError):
    kind = "missing-secret"

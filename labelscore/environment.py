"""Groups of settings that come from `LABELSCORE_*` environment variables."""

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from labelscore.errors import InputError

PREFIX = "LABELSCORE_"


class Environment(BaseSettings):
    """A group of settings."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    def __init__(self, **values: object) -> None:
        try:
            super().__init__(**values)  # type: ignore[arg-type]
        except ValidationError as error:
            # Without the value, which may be a secret.
            problem = error.errors()[0]
            variable = PREFIX + "_".join(map(str, problem["loc"][:1])).upper()
            raise InputError(f"The setting {variable} is wrong: {problem['msg']}.") from None

    def as_variables(self) -> dict[str, str]:
        """The environment that gives another process these settings."""
        variables = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, SecretStr):
                value = value.get_secret_value()
            variable = str(field.validation_alias or PREFIX + name.upper())
            variables[variable] = "" if value is None else str(value)
        return variables

"""Who labelled: the ids and names of a project's people and models."""

from collections.abc import Iterable

from labelscore.errors import InputError, quote_some
from labelscore.labels.names import Names
from labelscore.sources.label_studio.records import ACCEPTED, Annotation, Prediction, User

_NO_AUTHOR = "unnamed-person"
_NO_VERSION = "unnamed-model"


class People:
    """One file may give a person by number in one place and by address in another."""

    def __init__(self, known: Iterable[User]) -> None:
        self._by_number = {user.id: user for user in known}
        self._seen: set[User] = set()

    def add(self, annotation: Annotation) -> None:
        """Note an annotation's author, and whoever changed or accepted it."""
        for user in filter(None, [_user(annotation.completed_by), _last_to_review(annotation)]):
            self._seen.add(user)
            if user.email and user.id is not None:
                self._by_number[user.id] = user

    def id_of(self, annotation: Annotation) -> str:
        """Return the author's e-mail address if it is known, and else their user number."""
        return _id(self._with_details(_user(annotation.completed_by)))

    def reviewer_of(self, annotation: Annotation) -> str | None:
        """Return who last changed or accepted it, if that is known. This may be its author."""
        user = _last_to_review(annotation)
        if user is None:
            return None
        author = _user(annotation.completed_by)
        # An author who is given by address alone cannot be told from a user number.
        if author.id is None and not self._with_details(user).email:
            return None
        return _id(self._with_details(user))

    def names(self) -> dict[str, str]:
        """Return the people's names by id. A name is blank where the person gave none."""
        users = map(self._with_details, self._seen)
        return dict(sorted((_id(user), user.name) for user in users))

    def find(self, typed: str) -> str:
        """Find the id of the person with this e-mail address, user number or name."""
        names = self.names()
        if "@" in typed and not any("@" in id_ for id_ in names):
            raise InputError(
                f"it gives people by user number ({quote_some(names)}) and holds no addresses. "
                "Give the reviewer's number."
            )
        numbers = {_id(user): str(number) for number, user in self._by_number.items()}
        people = Names("reviewer", list(names), names.values(), map(numbers.get, names))
        return people.ids[people.require(typed)]

    def _with_details(self, user: User) -> User:
        return self._by_number.get(user.id, user)


def model_id(prediction: Prediction, people: dict[str, str]) -> str:
    """Make a labeler's id from a prediction's model version."""
    given = prediction.model_version
    version = ("" if given is None else str(given).strip()) or _NO_VERSION
    # Version 2 of a model is not user number 2.
    return f"model {version}" if version in people else version


def _last_to_review(annotation: Annotation) -> User | None:
    given = annotation.last_created_by or annotation.updated_by
    is_reviewed = annotation.was_changed() or annotation.last_action == ACCEPTED
    return _user(given) if given is not None and is_reviewed else None


def _user(given: int | str | User | None) -> User:
    if isinstance(given, User):
        return given
    return User(email=given) if isinstance(given, str) else User(id=given)


def _id(user: User) -> str:
    return user.email or (_NO_AUTHOR if user.id is None else str(user.id))

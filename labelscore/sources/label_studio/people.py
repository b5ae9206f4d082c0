"""Who labelled: the ids and names of a project's people and models."""

from collections.abc import Iterable

from labelscore.errors import InputError, quote_some
from labelscore.labels.names import Names
from labelscore.sources.label_studio.records import Annotation, Prediction, User

_NO_AUTHOR = "unnamed-person"
_NO_VERSION = "unnamed-model"


class People:
    """One file may give a person by number in one place and by address in another."""

    def __init__(self, known: Iterable[User]) -> None:
        self._by_number = {user.id: user for user in known}
        self._authors: set[User] = set()

    def meet(self, annotation: Annotation) -> None:
        """Note an annotation's author."""
        author = _author(annotation)
        self._authors.add(author)
        if author.email and author.id is not None:
            self._by_number[author.id] = author

    def id_of(self, annotation: Annotation) -> str:
        """The author's address if it is known, and else their user number."""
        return _id(self._in_full(_author(annotation)))

    def names(self) -> dict[str, str]:
        """The authors' names by id. A name is blank where the person gave none."""
        users = map(self._in_full, self._authors)
        return dict(sorted((_id(user), user.name) for user in users))

    def find(self, typed: str) -> str:
        """The id of the author with this address, user number or name."""
        names = self.names()
        if "@" in typed and not any("@" in id_ for id_ in names):
            raise InputError(
                f"it gives people by user number ({quote_some(names)}) and holds no addresses. "
                "Give the reviewer's number."
            )
        numbers = {_id(user): str(number) for number, user in self._by_number.items()}
        people = Names("reviewer", list(names), names.values(), map(numbers.get, names))
        return people.ids[people.require(typed)]

    def _in_full(self, user: User) -> User:
        return self._by_number.get(user.id, user)


def model_id(prediction: Prediction, people: dict[str, str]) -> str:
    """The labeler id of a prediction's model version."""
    given = prediction.model_version
    version = ("" if given is None else str(given).strip()) or _NO_VERSION
    # Version 2 of a model is not user number 2.
    return f"model {version}" if version in people else version


def _author(annotation: Annotation) -> User:
    author = annotation.completed_by
    if isinstance(author, User):
        return author
    return User(email=author) if isinstance(author, str) else User(id=author)


def _id(user: User) -> str:
    return user.email or (_NO_AUTHOR if user.id is None else str(user.id))

"""Page sizes and page tokens."""

from thera_server.errors import BadRequest

_DEFAULT, _LARGEST = 50, 200


def page_size(asked: int) -> int:
    if asked < 0:
        raise BadRequest("The page_size cannot be negative.")
    return min(asked or _DEFAULT, _LARGEST)


def offset(token: str) -> int:
    if token and not (token.isascii() and token.isdigit() and len(token) < 10):
        raise BadRequest("That page_token is not from this list: start again without one.")
    return int(token or 0)

"""Sending a folder to the Hub, with the user's own login."""

from __future__ import annotations

import glob
import json
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import HfApi, RepoCard, errors, get_token
from huggingface_hub.utils import validate_repo_id
from yaml import YAMLError

from mr_forms import MrkitError
from mr_forms.errors import listing, shorten
from mr_forms.version import VERSION

logger = logging.getLogger("mrkit")

# The files that a publish wrote, one a line, so that the next can tell them from the owner's.
MANIFEST = ".mrkit-files"

_LOG_IN = "Run `hf auth login` with a token that may write, or set HF_TOKEN"


def check_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
        has_owner = "/" in repo_id
    except errors.HFValidationError:
        has_owner = False
    if not has_owner:
        raise MrkitError(
            f"'{shorten(repo_id, 100)}' is no repository's id. Write OWNER/NAME, in letters, digits, - and _."
        )


def check_login() -> None:
    if not get_token():
        raise MrkitError(f"You are not logged in to the Hub. {_LOG_IN}. To only assemble, add --dry-run --output DIR.")


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def write_manifest(folder: Path) -> None:
    names = files_in(folder)
    (folder / MANIFEST).write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def upload(folder: Path, repo_id: str, repo_type: str, private: bool | None, sdk: str | None = None) -> str:
    """Create the repository if it is new, put the folder's files in place of the last ones, and return its address.

    If `private` is None, a new repository is as visible as its owner's are by default.
    """
    api = HfApi()
    with _explaining(repo_id, repo_type):
        _check_card(folder / "README.md", repo_type)
        address = api.create_repo(repo_id, repo_type=repo_type, private=private, space_sdk=sdk, exist_ok=True)
        is_private = None if private is None else api.repo_info(repo_id, repo_type=repo_type).private
        if private and not is_private:
            raise MrkitError(
                f"{repo_id} exists and is public, so nothing was uploaded. Make it private, or choose another id. "
                "To upload to it all the same, give --public."
            )
        if is_private and not private:
            logger.warning("%s exists and is private. It stays so until you change its settings on the Hub.", repo_id)
    with _explaining(repo_id, repo_type, f" {repo_id} exists, but may lack files until the same command succeeds."):
        dropped, foreign = _left_over(api, folder, repo_id, repo_type)
        api.upload_folder(
            repo_id=repo_id,
            repo_type=repo_type,
            folder_path=folder,
            commit_message=f"Upload with mrkit {VERSION}",
            delete_patterns=list(map(glob.escape, dropped)) or None,
        )
    if dropped:
        logger.info("Deleted what is no longer published: %s.", listing(dropped))
    if foreign:
        logger.warning("These files stay online, as mrkit has no record of publishing them: %s.", listing(foreign))
    return str(address)


def _check_card(card: Path, repo_type: str) -> None:
    """Before the repository is made."""
    if not card.is_file():
        return
    try:
        RepoCard(card.read_text(encoding="utf-8")).validate(repo_type)
    except errors.HfHubHTTPError:
        raise
    except (ValueError, YAMLError) as error:
        raise MrkitError(
            f"The Hub would refuse the card, so nothing was published: {_one_line(error)}. "
            "Correct the front matter of README.md. --dry-run --output DIR shows the card."
        ) from None


def _left_over(api: HfApi, folder: Path, repo_id: str, repo_type: str) -> tuple[list[str], list[str]]:
    """The files online that the folder lacks: those of the last publish, and the others."""
    online = api.list_repo_files(repo_id, repo_type=repo_type)
    left = set(online) - {*files_in(folder), ".gitattributes", MANIFEST}
    if not left or MANIFEST not in online:
        return [], sorted(left)
    with tempfile.TemporaryDirectory() as scratch:
        manifest = api.hf_hub_download(repo_id, MANIFEST, repo_type=repo_type, local_dir=scratch)
        published = set(Path(str(manifest)).read_text(encoding="utf-8").split("\n"))
    return sorted(left & published), sorted(left - published)


def _one_line(reason: object) -> str:
    return shorten(" ".join(str(reason).split()), 300).rstrip(".")


@contextmanager
def _explaining(repo_id: str, repo_type: str, state: str = "") -> Iterator[None]:
    try:
        yield
    except MrkitError:
        raise
    except errors.HfHubHTTPError as error:
        raise MrkitError(_explain(error, repo_id, repo_type) + state) from None
    except (errors.HTTPError, errors.OfflineModeIsEnabled) as error:
        reason = f"Cannot reach the Hub ({type(error).__name__}). Check the network and HF_HUB_OFFLINE."
        raise MrkitError(reason + state) from None
    except json.JSONDecodeError:
        raise MrkitError(f"The Hub, or a proxy before it, answered with no JSON. Try again later.{state}") from None
    except (OSError, RuntimeError, ValueError) as error:  # as Xet, which takes the large files, raises them
        raise MrkitError(f"The upload failed: {_one_line(error)}. Try again later.{state}") from None


def _explain(error: errors.HfHubHTTPError, repo_id: str, repo_type: str) -> str:
    status = error.response.status_code
    if status == HTTPStatus.UNAUTHORIZED:
        return f"The Hub refused your token. {_LOG_IN}."
    if status == HTTPStatus.FORBIDDEN:
        return f"Your token may not write to {repo_id}. {_LOG_IN}, and check the owner's name."
    if status == HTTPStatus.PAYMENT_REQUIRED and repo_type == "space":
        return (
            "This account cannot create such a Space: the Hub asks for a paid plan. Publish under an account that can, "
            "or assemble it with --dry-run --output DIR and run its app.py on a machine of your own."
        )
    is_a_page = error.response.text.lstrip().startswith("<")
    reason = error.response.reason_phrase if is_a_page else error.server_message
    return f"The Hub answered {status}: {_one_line(reason or 'no reason given')}. Try again later."

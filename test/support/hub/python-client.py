"""Drives a Hub through huggingface_hub, and prints what it saw as JSON. Its argument is a folder to upload."""

import json
import sys
import time
from pathlib import Path
from typing import Callable

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError

api = HfApi()
SPACE = {"repo_id": "author/from-python", "repo_type": "space"}
name = SPACE["repo_id"]


def refusal(call: Callable[[], object]) -> object:
    try:
        call()
    except HfHubHTTPError as error:
        return error.response.status_code
    except ValueError as error:
        return str(error)
    return None


def upload(path: str, content: bytes, **options: object) -> object:
    return api.upload_file(path_or_fileobj=content, path_in_repo=path, **SPACE, **options)


for _ in range(2):
    api.create_repo(**SPACE, space_sdk="docker", exist_ok=True)
first = api.space_info(name).sha
api.add_space_variable(name, "MODE", "easy")
api.add_space_secret(name, "KEY", "value")
api.update_repo_settings(**SPACE, private=True)
api.request_space_hardware(name, "t4-small")
api.upload_folder(folder_path=sys.argv[1], **SPACE)
api.create_repo("episodes", repo_type="dataset")
api.upload_file(path_or_fileobj=b"{}\n", path_in_repo="a.jsonl", repo_id="author/episodes", repo_type="dataset")

# Just after a change, the stage is still the one before it.
while api.get_space_runtime(name).stage == "NO_APP_FILE":
    time.sleep(0.01)

seen = {
    "user": api.whoami()["name"],
    "stage": api.wait_for_space(name, poll_interval=0.01).stage,
    "log": list(api.fetch_space_logs(name, build=True))[-1],
    "variable": api.get_space_variables(name)["MODE"].value,
    "files": sorted(api.list_repo_files(**SPACE)),
    "download": Path(api.hf_hub_download(filename="logo.png", **SPACE)).read_bytes().hex(),
    "stale": refusal(lambda: upload("late.txt", b"late", parent_commit=first)),
    "card": refusal(lambda: upload("README.md", b"---\ncolorTo: orange\n---\n")),
    "pull_request": upload("new.txt", b"new", create_pr=True).pr_num,
    "fork": api.duplicate_repo(name, "lab/copy", repo_type="space").repo_id,
}
print(json.dumps(seen))

"""Where networks run, and what happens when one cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub import constants as hub
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from mavscout.core.errors import ModelError

# A timeout of years, set to mean none, overflows where the hub's client waits for a new connection.
hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, 86_400)


def prepare_torch() -> tuple[str, torch.dtype]:
    """The device, with half precision where the hardware has it; emulated, it is slower than full precision.

    A pass gets one thread, and passes run side by side, so that results do not depend on the number of cores.
    """
    torch.set_num_threads(1)
    if torch.cuda.is_available():
        return "cuda", torch.float16
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def downloaded(repository: str, name: str) -> Path | None:
    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def hub_file(repository: str, name: str) -> Path:
    """One that was downloaded is read without asking the hub."""
    return downloaded(repository, name) or Path(hf_hub_download(repository, name))


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # the libraries and the hub raise many kinds
        cause = " ".join(str(error).split())[:400]
        raise ModelError(f"cannot load the model {name!r}, which is downloaded on first use: {cause}") from error
